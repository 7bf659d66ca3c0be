#include "graph/input_spec.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/data/detections.h"
#include "graph/settings.h"
#include "graph/wiring.h"

namespace tilewire::graph {
namespace {

constexpr int kDefaultKeypoints = 10'000;
constexpr int kDefaultDetections = 100;

Place KeyPlace(const Input& input, std::string_view key) {
  return AtKey(PlaceOf(input), input.key_lines, key);
}

std::optional<Kind> CheckKind(const Input& input, FaultList& faults) {
  if (input.type.empty()) return Kind::kImage;
  std::vector<std::string> names;
  for (Kind kind :
       {Kind::kImage, Kind::kScalar, Kind::kTensor, Kind::kKeypoints, Kind::kPyramid, Kind::kDetections}) {
    names.push_back(Name(kind));
  }
  const std::string name = CheckChoice(input.type, names, "UNKNOWN_TYPE", KeyPlace(input, "type"), faults);
  if (name.empty()) return std::nullopt;
  return static_cast<Kind>(std::ranges::find(names, name) - names.begin());
}

void CheckKeysSuit(const Input& input, Kind kind, FaultList& faults) {
  const bool has_size = kind == Kind::kImage || kind == Kind::kPyramid;
  const std::pair<const char*, bool> strays[] = {
      {"format", !input.format.empty() && IsList(kind)},
      {"width", input.width && !has_size},
      {"height", input.height && !has_size},
      {"shape", !input.shape.empty() && kind != Kind::kTensor},
      {"capacity", input.capacity && !IsList(kind)},
      {"levels", input.levels && kind != Kind::kPyramid},
      {"scale", !input.scale.empty() && kind != Kind::kPyramid},
      {"color_matrix", !input.color_matrix.empty() && kind != Kind::kImage},
      {"color_range", !input.color_range.empty() && kind != Kind::kImage}};
  for (const auto& [key, stray] : strays) {
    if (!stray) continue;
    faults.Add(KeyPlace(input, key), "UNKNOWN_KEY", "only the keys of type " + Name(kind), Quoted(key),
               "remove it, or change the input's `type`");
  }
}

std::optional<int> CheckCount(const Input& input, const char* key, std::optional<int64_t> count, int most,
                              FaultList& faults) {
  if (count && *count >= 1 && *count <= most) return static_cast<int>(*count);
  faults.Add(KeyPlace(input, key), "INVALID_SIZE", absl::StrCat("`", key, "` from 1 to ", most),
             count ? absl::StrCat(*count) : "nothing", "give a number in that range");
  return std::nullopt;
}

std::optional<Format> CheckFormat(const Input& input, Kind kind, FaultList& faults) {
  const auto suits = [&](Format format) { return kind == Kind::kImage || Info(format).channels.size() == 1; };
  if (const std::optional<Format> format = ParseFormat(input.format); format && suits(*format)) return format;
  std::vector<std::string> names;
  for (Format format : AllFormats()) {
    if (suits(format)) names.push_back(Name(format));
  }
  faults.Add(AtKey(PlaceOf(input), input.key_lines, "format"), "UNKNOWN_FORMAT", OneOf(names),
             input.format.empty() ? "nothing" : Quoted(input.format),
             Suggestion(input.format, names, "set the input's `format` to one of those"));
  return std::nullopt;
}

std::string SizeText(const Size& size) { return absl::StrCat(size.width, "x", size.height); }

// The size that the input declares or the caller gives.
std::optional<Size> FindSize(const Input& input, const VerifyOptions& options, const Place& place,
                             FaultList& faults) {
  if (input.width.has_value() != input.height.has_value()) {
    faults.Add(place, "INVALID_SIZE", "both `width` and `height`",
               input.width ? "only a width" : "only a height", "give both, or neither to accept any size");
    return std::nullopt;
  }
  const auto given = options.sizes.find(input.name);
  if (!input.width) {
    if (given != options.sizes.end()) return given->second;
    if (options.require_sizes) {
      faults.Add(place, "MISSING_SIZE", "a size", "none",
                 "declare its `width` and `height`, or give its size with the request");
    }
    return std::nullopt;
  }
  const Size declared = {*input.width, *input.height};
  if (given != options.sizes.end() && SizeText(given->second) != SizeText(declared)) {
    faults.Add(place, "WRONG_SIZE", SizeText(declared) + ", as the graph declares", SizeText(given->second),
               "resize the image, or remove `width` and `height` from the input");
  }
  return declared;
}

std::string SizeRule(Format format) {
  const FormatInfo& info = Info(format);
  const char* even = info.height_multiple > 1 ? "an even width and height" : "an even width";
  return absl::StrCat(info.width_multiple > 1 ? absl::StrCat(even, " for ", info.name, ", ") : "",
                      "sides from 1 to ", kMaxImageSide, " and at most ", kMaxImagePixels, " pixels");
}

ImageSpec CheckSize(const Input& input, Format format, const VerifyOptions& options, FaultList& faults) {
  const Place place = KeyPlace(input, "width");
  const std::optional<Size> size = FindSize(input, options, place, faults);
  if (!size) return {format};
  const absl::StatusOr<ImageSpec> spec = MakeImageSpec(format, size->width, size->height);
  if (!spec.ok()) {
    faults.Add(place, "INVALID_SIZE", SizeRule(format), SizeText(*size), "use a size within these limits");
  }
  return spec.value_or(ImageSpec{format});
}

// The tags that the input declares, or else those that the caller gives.
ColourTags CheckTags(const Input& input, Format format, const VerifyOptions& options, FaultList& faults) {
  const Place place = KeyPlace(input, input.color_matrix.empty() ? "color_range" : "color_matrix");
  const absl::StatusOr<ColourTags> declared = ParseColourTags(format, input.color_matrix, input.color_range);
  if (!declared.ok()) {
    faults.Add(
        place, "UNKNOWN_CHOICE", "bt709 or bt601, and full or limited, on a YUV image",
        Quoted(input.color_matrix + (input.color_matrix.empty() || input.color_range.empty() ? "" : " ") +
               input.color_range) +
            " on " + Name(format),
        "correct the tags, or leave them out");
    return {};
  }
  const auto size = options.sizes.find(input.name);
  if (size == options.sizes.end() || size->second.colour == ColourTags{}) return *declared;
  const ColourTags given = size->second.colour;
  const ColourTags tags = {input.color_matrix.empty() ? given.matrix : declared->matrix,
                           input.color_range.empty() ? given.range : declared->range};
  if (IsYuv(format) && tags == given) return tags;
  faults.Add(place, "WRONG_FORMAT",
             (IsYuv(format) ? ToString(tags) : Name(format)) + ", as the graph declares", ToString(given),
             "convert the image, or change the input");
  return *declared;
}

std::optional<ValueSpec> CheckTensor(const Input& input, Format format, FaultList& faults) {
  double elements = 1;
  for (int64_t side : input.shape) elements *= side > 0 ? static_cast<double>(side) : kMaxImagePixels + 1.0;
  if (!input.shape.empty() && input.shape.size() <= kMaxTensorDimensions && elements <= kMaxImagePixels) {
    return TensorSpec(format, {input.shape.begin(), input.shape.end()});
  }
  faults.Add(KeyPlace(input, "shape"), "INVALID_SIZE",
             absl::StrCat("a `shape` of 1 to ", kMaxTensorDimensions, " positive lengths, with at most ",
                          kMaxImagePixels, " elements"),
             input.shape.empty() ? "nothing" : Quoted(absl::StrJoin(input.shape, "x")),
             "write it as [3, 256]");
  return std::nullopt;
}

std::optional<ValueSpec> CheckPyramid(const Input& input, const ImageSpec& base, FaultList& faults) {
  const std::string scale = CheckChoice(input.scale, {Name(PyramidScale::kHalf), Name(PyramidScale::kOrb)},
                                        "UNKNOWN_CHOICE", KeyPlace(input, "scale"), faults);
  const std::optional<int> levels = CheckCount(input, "levels", input.levels, kMaxPyramidLevels, faults);
  if (!levels) return std::nullopt;
  ValueSpec spec = PyramidSpec(base, *levels,
                               scale == Name(PyramidScale::kOrb) ? PyramidScale::kOrb : PyramidScale::kHalf);
  if (!spec.sized() || MakeImageSpec(spec.format, spec.width, spec.height).ok()) return spec;
  faults.Add(KeyPlace(input, "levels"), "INVALID_SIZE", SizeRule(spec.format) + " for all levels together",
             SizeText({spec.width, spec.height}), "use fewer levels or a smaller size");
  return std::nullopt;
}

}  // namespace

std::optional<ValueSpec> CheckInput(const Input& input, const VerifyOptions& options, FaultList& faults) {
  const std::optional<Kind> kind = CheckKind(input, faults);
  if (!kind) return std::nullopt;
  CheckKeysSuit(input, *kind, faults);
  if (kind == Kind::kKeypoints) {
    const std::optional<int> capacity =
        CheckCount(input, "capacity", input.capacity.value_or(kDefaultKeypoints), kMaxKeypoints, faults);
    return KeypointsSpec(capacity.value_or(1));
  }
  if (kind == Kind::kDetections) {
    const std::optional<int> capacity =
        CheckCount(input, "capacity", input.capacity.value_or(kDefaultDetections), kMaxDetections, faults);
    return DetectionsSpec(capacity.value_or(1));
  }
  const std::optional<Format> format = CheckFormat(input, *kind, faults);
  std::optional<ValueSpec> spec;
  if (kind == Kind::kScalar) {
    spec = ScalarSpec(format.value_or(Format::kU8));
  } else if (kind == Kind::kTensor) {
    spec = CheckTensor(input, format.value_or(Format::kU8), faults);
  } else {
    ImageSpec image = CheckSize(input, format.value_or(Format::kU8), options, faults);
    if (format && kind == Kind::kImage) image.colour = CheckTags(input, *format, options, faults);
    spec = kind == Kind::kPyramid ? CheckPyramid(input, image, faults) : ValueSpec(image);
  }
  return format ? spec : std::nullopt;
}

}  // namespace tilewire::graph
