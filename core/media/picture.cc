#include "core/media/picture.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/media/codecs.h"
#include "core/media/convert.h"
#include "core/media/file.h"
#include "core/media/header.h"
#include "core/media/modules.h"
#include "core/media/npy.h"

namespace tilewire::media {
namespace {

// The largest image stored raw, with room for a header.
constexpr size_t kMaxFileBytes = 4 * kMaxImagePixels + 16 * kMiB;

struct Encoding {
  std::vector<std::string> extensions;
  std::vector<Format> formats;  // Stored as they are. Other 8-bit formats go through rgb, if that is listed.

  bool Stores(Format format) const { return std::ranges::count(formats, format) > 0; }
  bool Accepts(Format format) const {
    return Stores(format) || (Stores(Format::kRgb) && Info(format).sample == SampleType::kU8);
  }
};

const std::vector<Encoding>& Encodings() {
  using enum Format;
  static const auto& encodings = *new std::vector<Encoding>{
      {{"npy"}, {AllFormats().begin(), AllFormats().end()}},
      {{"png"}, {kU8, kU16, kRgb, kRgbx}},
      {{"jpg", "jpeg"}, {kU8, kRgb}},
      {{"tiff", "tif"}, {kU8, kS16, kU16, kS32, kF32, kRgb, kRgbx}},
      {{"bmp"}, {kU8, kRgb}},
      {{"webp"}, {kRgb}},
      {{"pgm"}, {kU8, kU16}},
      {{"ppm"}, {kRgb}},
  };
  return encodings;
}

const Encoding* FindEncoding(std::string_view name) {
  const std::string extension = absl::AsciiStrToLower(std::string(name));
  for (const Encoding& encoding : Encodings()) {
    if (std::ranges::count(encoding.extensions, extension) > 0) return &encoding;
  }
  return nullptr;
}

std::string EncodingsFor(Format format) {
  std::vector<std::string> names;
  for (const Encoding& encoding : Encodings()) {
    if (encoding.Accepts(format)) names.push_back("." + encoding.extensions[0]);
  }
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : absl::StrJoin(names, ", ") + " or " + last;
}

absl::StatusOr<Image> DecodeWithOpenCv(std::string_view bytes, const PictureHeader& header,
                                       const SizeCheck& check) {
  if (header.width == 0 || header.height == 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the %s is damaged or cut short: its header gives no size", header.kind));
  }
  // Its format is not known yet, and none is wider than this.
  TW_ASSIGN_OR_RETURN(const ImageSpec widest, MakeImageSpec(Format::kRgbx, header.width, header.height));
  TW_RETURN_IF_ERROR(check(widest));
  std::string patched;
  if (header.straight_alpha_flag != 0) {
    // OpenCV would multiply the colours by alpha, unless the file says that this has been done.
    patched = bytes;
    patched[header.straight_alpha_flag] = 1;
    bytes = patched;
  }
  TW_ASSIGN_OR_RETURN(const PictureModule* module, LoadPictureModule());
  TW_ASSIGN_OR_RETURN(Image picture, module->Decode(bytes, header.kind));
  if (header.bits > 8 * SampleBytes(Info(picture.spec().format).sample)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "this variety of %d-bit %s cannot be read without narrowing it; save it as plain grey", header.bits,
        header.kind));
  }
  return TurnUpright(std::move(picture), header.orientation);
}

absl::StatusOr<Image> DecodeAsStored(std::string_view bytes, const SizeCheck& check) {
  if (bytes.empty()) return absl::InvalidArgumentError("the file is empty");
  if (bytes.starts_with(kPngSignature)) return DecodePng(bytes, check);
  if (bytes.starts_with(kJpegSignature)) return DecodeJpeg(bytes, check);
  const std::optional<PictureHeader> header = ReadHeader(bytes);
  if (!header) {
    return absl::InvalidArgumentError(
        "not a picture of a known kind; expected PNG, JPEG, TIFF, BMP, WebP, PGM, PPM, JPEG 2000, Sun raster "
        "or .npy");
  }
  return DecodeWithOpenCv(bytes, *header, check);
}

}  // namespace

absl::StatusOr<Image> DecodePicture(std::string_view bytes, PixelFormat format) {
  return DecodePicture(bytes, format, [](const ImageSpec&) { return absl::OkStatus(); });
}

absl::StatusOr<Image> DecodePicture(std::string_view bytes, PixelFormat format, const SizeCheck& check) {
  TW_ASSIGN_OR_RETURN(Image picture, bytes.starts_with(kNpySignature) ? DecodeNpy(bytes, format.format)
                                                                      : DecodeAsStored(bytes, check));
  return ConvertPicture(std::move(picture), format);
}

absl::StatusOr<Image> ReadPicture(const std::filesystem::path& path, PixelFormat format) {
  TW_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxFileBytes));
  absl::StatusOr<Image> image = DecodePicture(bytes, format);
  if (!image.ok()) return WithContext(image.status(), QuotedPath(path));
  return image;
}

bool IsPicturePath(const std::filesystem::path& path) {
  constexpr std::string_view kOnlyRead[] = {"jpe", "jfif", "pbm", "pnm", "pfm", "jp2", "j2k", "ras"};
  const std::string extension = ExtensionOf(path);
  return FindEncoding(extension) != nullptr || std::ranges::count(kOnlyRead, extension) > 0;
}

absl::Status CheckEncoding(std::string_view encoding, Format format) {
  const Encoding* found = FindEncoding(encoding);
  if (found != nullptr && found->Accepts(format)) return absl::OkStatus();
  const std::string problem =
      found == nullptr ? absl::StrFormat("%s is not a kind of picture that can be written", Quoted(encoding))
                       : absl::StrFormat(".%s cannot hold %s values", encoding, Name(format));
  return absl::InvalidArgumentError(absl::StrFormat("%s; use %s", problem, EncodingsFor(format)));
}

absl::StatusOr<std::string> EncodePicture(const ConstImageView& image, std::string_view encoding) {
  TW_RETURN_IF_ERROR(CheckEncoding(encoding, image.spec.format));
  const Encoding& found = *FindEncoding(encoding);
  if (!found.Stores(image.spec.format)) return EncodePicture(ToRgb(image).view(), encoding);
  const std::string& extension = found.extensions[0];
  if (extension == "npy") return EncodeNpy(image);
  if (extension == "png") return EncodePng(image);
  if (extension == "jpg") return EncodeJpeg(image);
  TW_ASSIGN_OR_RETURN(const PictureModule* module, LoadPictureModule());
  return module->Encode(image, extension);
}

absl::Status WritePicture(const std::filesystem::path& path, const ConstImageView& image) {
  const absl::StatusOr<std::string> bytes = EncodePicture(image, ExtensionOf(path));
  if (!bytes.ok()) return WithContext(bytes.status(), QuotedPath(path));
  return WriteFile(path, *bytes);
}

}  // namespace tilewire::media
