#include <csetjmp>
#include <cstdio>  // jpeglib.h uses FILE without declaring it.
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/media/codecs.h"
#include "core/media/convert.h"
#include "core/media/header.h"
#include "jerror.h"
#include "jpeglib.h"

namespace tilewire::media {
namespace {

constexpr int kQuality = 95;
constexpr int kExifMarker = JPEG_APP0 + 1;

// Each scan of a progressive file passes over the whole picture. Real files have about ten.
constexpr int kMaxScans = 500;

class Errors : public jpeg_error_mgr {
 public:
  Errors() {
    jpeg_std_error(this);
    error_exit = OnError;
    emit_message = OnMessage;
  }

  // libjpeg's errors end in a long jump, so `step` must hold nothing that has a destructor.
  template <typename Step>
  bool Succeeds(Step step) {
    if (setjmp(jump_) != 0) return false;
    step();
    return true;
  }

  [[noreturn]] static void Fail(j_common_ptr codec, const char* reason) {
    auto& errors = *static_cast<Errors*>(codec->err);
    errors.reason_ = reason;
    std::longjmp(errors.jump_, 1);
  }

  const std::string& reason() const { return reason_; }

 private:
  static void OnError(j_common_ptr codec) {
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    Fail(codec, message);
  }

  // After these warnings libjpeg would go on, and invent the pixels that it lacks.
  static void OnMessage(j_common_ptr codec, int /*level*/) {
    const int code = codec->err->msg_code;
    if (code == JWRN_JPEG_EOF) Fail(codec, "it is cut short");
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) OnError(codec);
  }

  std::jmp_buf jump_;
  std::string reason_;
};

void LimitScans(j_common_ptr codec) {
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > kMaxScans) {
    Errors::Fail(codec, "it has too many scans");
  }
}

int OrientationOf(const jpeg_decompress_struct& codec) {
  for (jpeg_saved_marker_ptr marker = codec.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifPrefix)) return ExifOrientation(data);
  }
  return 1;
}

void ReadPixels(jpeg_decompress_struct& codec, const ImageView& to) {
  jpeg_start_decompress(&codec);
  while (codec.output_scanline < codec.output_height) {
    auto* row = reinterpret_cast<JSAMPROW>(to.Row(0, static_cast<int>(codec.output_scanline)));
    jpeg_read_scanlines(&codec, &row, 1);
  }
  jpeg_finish_decompress(&codec);
}

// Files store each ink inverted, so 255 means none.
void CmykToRgbx(std::span<std::byte> pixels) {
  for (size_t i = 0; i < pixels.size(); i += 4) {
    const int white = static_cast<int>(std::exchange(pixels[i + 3], std::byte{255}));
    for (std::byte& ink : pixels.subspan(i, 3)) {
      ink = static_cast<std::byte>((static_cast<int>(ink) * white + 127) / 255);
    }
  }
}

void WritePixels(jpeg_compress_struct& codec, const ConstImageView& image) {
  const bool grey = image.spec.format == Format::kU8;
  codec.image_width = image.spec.width;
  codec.image_height = image.spec.height;
  codec.input_components = grey ? 1 : 3;
  codec.in_color_space = grey ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, kQuality, TRUE);
  jpeg_start_compress(&codec, TRUE);
  for (int y = 0; y < image.spec.height; ++y) {
    auto* row = reinterpret_cast<JSAMPROW>(const_cast<std::byte*>(image.Row(0, y)));
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
}

}  // namespace

absl::StatusOr<Image> DecodeJpeg(std::string_view bytes, const SizeCheck& check) {
  Errors errors;
  jpeg_progress_mgr progress{.progress_monitor = LimitScans};
  jpeg_decompress_struct codec{.err = &errors};
  const absl::Cleanup destroy = [&] { jpeg_destroy_decompress(&codec); };
  const auto damaged = [&] { return absl::InvalidArgumentError("the JPEG is damaged: " + errors.reason()); };

  const bool has_header = errors.Succeeds([&] {
    jpeg_create_decompress(&codec);
    codec.progress = &progress;
    jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&codec, kExifMarker, 0xffff);
    jpeg_read_header(&codec, TRUE);
  });
  // The library has a size limit of its own, but ours is the one to name.
  if (!has_header && errors.msg_code != JERR_IMAGE_TOO_BIG) return damaged();
  const Format format = codec.num_components == 1   ? Format::kU8
                        : codec.num_components == 3 ? Format::kRgb
                                                    : Format::kRgbx;
  TW_ASSIGN_OR_RETURN(const ImageSpec spec, MakeImageSpec(format, codec.image_width, codec.image_height));
  if (codec.out_color_space == JCS_UNKNOWN) {
    return absl::InvalidArgumentError(
        absl::StrFormat("expected a grey, RGB or CMYK JPEG, got one of %d channels", codec.num_components));
  }
  const int orientation = OrientationOf(codec);
  TW_RETURN_IF_ERROR(check(spec));
  Image image(spec);
  if (!errors.Succeeds([&] { ReadPixels(codec, image.view()); })) return damaged();
  if (format == Format::kRgbx) CmykToRgbx(image.bytes());
  return TurnUpright(std::move(image), orientation);
}

absl::StatusOr<std::string> EncodeJpeg(const ConstImageView& image) {
  Errors errors;
  jpeg_compress_struct codec{.err = &errors};
  const absl::Cleanup destroy = [&] { jpeg_destroy_compress(&codec); };
  unsigned char* data = nullptr;
  unsigned long size = 0;
  const bool written = errors.Succeeds([&] {
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &data, &size);
    WritePixels(codec, image);
  });
  // `data` is up to date, and so safe to free, only once the library has finished.
  if (!written) return absl::InternalError("cannot encode a JPEG: " + errors.reason());
  std::string bytes(reinterpret_cast<const char*>(data), size);
  std::free(data);
  return bytes;
}

}  // namespace tilewire::media
