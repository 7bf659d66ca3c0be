#include <png.h>

#include <csetjmp>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/media/codecs.h"
#include "core/media/convert.h"
#include "core/media/header.h"

namespace tilewire::media {
namespace {

[[noreturn]] void OnError(png_structp png, png_const_charp message) {
  *static_cast<std::string*>(png_get_error_ptr(png)) = message;
  png_longjmp(png, 1);
}

void IgnoreWarning(png_structp, png_const_charp) {}

// libpng reports an error by a long jump, so `step` must hold nothing that has a destructor.
template <typename Step>
bool Succeeds(png_structp png, Step step) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  step();
  return true;
}

void TakeBytes(png_structp png, png_bytep to, size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "it is cut short");
  std::memcpy(to, rest.data(), count);
  rest.remove_prefix(count);
}

void AppendBytes(png_structp png, png_bytep from, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(from), count);
}

absl::StatusOr<Format> NearestFormat(png_structp png, png_infop info) {
  const int type = png_get_color_type(png, info);
  const bool colour = (type & PNG_COLOR_MASK_COLOR) != 0;
  if (png_get_bit_depth(png, info) == 16) {
    if (colour) return DeepColourError(16);
    return Format::kU16;
  }
  if ((type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0)
    return Format::kRgbx;
  return colour ? Format::kRgb : Format::kU8;
}

void ReadPixels(png_structp png, png_infop info, const ImageView& to) {
  png_set_expand(png);
  if (to.spec.format == Format::kRgbx) png_set_gray_to_rgb(png);
  if (to.spec.format == Format::kU16) {
    png_set_strip_alpha(png);
    png_set_swap(png);
  }
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != to.spec.RowBytes(0)) png_error(png, "its rows have an unknown layout");
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < to.spec.height; ++y)
      png_read_row(png, reinterpret_cast<png_bytep>(to.Row(0, y)), nullptr);
  }
  png_read_end(png, info);
}

void WritePixels(png_structp png, png_infop info, const ConstImageView& image) {
  const Format format = image.spec.format;
  const int type = format == Format::kRgb    ? PNG_COLOR_TYPE_RGB
                   : format == Format::kRgbx ? PNG_COLOR_TYPE_RGB_ALPHA
                                             : PNG_COLOR_TYPE_GRAY;
  png_set_IHDR(png, info, image.spec.width, image.spec.height, format == Format::kU16 ? 16 : 8, type,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // With the library's defaults, writing a frame takes far longer than computing it.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  png_set_compression_level(png, 1);
  png_write_info(png, info);
  png_set_swap(png);
  for (int y = 0; y < image.spec.height; ++y) {
    png_write_row(png, reinterpret_cast<png_const_bytep>(image.Row(0, y)));
  }
  png_write_end(png, info);
}

}  // namespace

absl::StatusOr<Image> DecodePng(std::string_view bytes, const SizeCheck& check) {
  std::string error;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &error, OnError, IgnoreWarning);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  TW_CHECK(info != nullptr);
  const auto damaged = [&] { return absl::InvalidArgumentError("the PNG is damaged: " + Printable(error)); };

  if (bytes.size() >= 24 && bytes.substr(12, 4) == "IHDR") {
    TW_RETURN_IF_ERROR(MakeImageSpec(Format::kU8, BigEndian(bytes, 16, 4), BigEndian(bytes, 20, 4)).status());
  }
  png_set_read_fn(png, &bytes, TakeBytes);
  // Text and profiles are never used, and can expand enormously.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER,
                              reinterpret_cast<png_const_bytep>("zTXt\0iTXt\0iCCP"), 3);
  if (!Succeeds(png, [&] { png_read_info(png, info); })) return damaged();
  TW_ASSIGN_OR_RETURN(const Format format, NearestFormat(png, info));
  TW_ASSIGN_OR_RETURN(const ImageSpec spec,
                      MakeImageSpec(format, png_get_image_width(png, info), png_get_image_height(png, info)));
  TW_RETURN_IF_ERROR(check(spec));
  Image image(spec);
  if (!Succeeds(png, [&] { ReadPixels(png, info, image.view()); })) return damaged();

  png_uint_32 exif_bytes = 0;
  png_bytep exif = nullptr;
  png_get_eXIf_1(png, info, &exif_bytes, &exif);
  return TurnUpright(std::move(image), ExifOrientation({reinterpret_cast<const char*>(exif), exif_bytes}));
}

absl::StatusOr<std::string> EncodePng(const ConstImageView& image) {
  std::string error;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &error, OnError, IgnoreWarning);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
  TW_CHECK(info != nullptr);
  std::string bytes;
  png_set_write_fn(png, &bytes, AppendBytes, [](png_structp) {});
  if (!Succeeds(png, [&] { WritePixels(png, info, image); })) {
    return absl::InternalError("cannot encode a PNG: " + error);
  }
  return bytes;
}

}  // namespace tilewire::media
