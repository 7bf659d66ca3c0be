// How a picture is fitted into a frame of another shape, such as a model's input. The ops that fit a picture
// and the ops that map results back to it share this one rule.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base/limits.h"
#include "kernels/ops/contract.h"

namespace tilewire::ops {

enum class Fit { kStretch, kLetterbox, kLetterboxTopLeft, kCrop };

// Along one axis: the picture's `source` pixels become `scaled`, the first of which lies at `offset` in the
// frame. The offset is positive after padding and negative after cropping.
struct AxisFit {
  int64_t source = 1;
  int64_t scaled = 1;
  int64_t offset = 0;

  // Both count from the outer edge of the first pixel. Padding maps to outside the picture.
  double ToSource(double in_frame) const { return (in_frame - offset) * source / scaled; }
};

struct Placement {
  AxisFit x;
  AxisFit y;
};

// With kCrop, the picture's shorter side becomes `shorter_side`, or more if the frame would not be covered.
// Sizes and offsets round as in Ultralytics (kLetterbox), YOLOX (kLetterboxTopLeft) and torchvision (kCrop).
inline Placement Place(Fit fit, int64_t source_width, int64_t source_height, int64_t width, int64_t height,
                       int64_t shorter_side = 0) {
  if (fit == Fit::kStretch) return {{source_width, width, 0}, {source_height, height, 0}};
  const auto half_to_even = [](int64_t n, int64_t d) { return (2 * n + d - (n / d + 1) % 2) / (2 * d); };
  // The scale is to / from.
  const bool by_width = (width * source_height <= height * source_width) != (fit == Fit::kCrop);
  int64_t to = by_width ? width : height;
  int64_t from = by_width ? source_width : source_height;
  const int64_t shorter = std::min(source_width, source_height);
  if (fit == Fit::kCrop && shorter_side * from > to * shorter) {
    to = shorter_side;
    from = shorter;
  }
  const auto axis = [&](int64_t source, int64_t frame) -> AxisFit {
    const int64_t scaled =
        std::max<int64_t>(1, fit == Fit::kLetterbox ? half_to_even(source * to, from) : source * to / from);
    if (fit == Fit::kCrop) return {source, scaled, -half_to_even(scaled - frame, 2)};
    return {source, scaled, fit == Fit::kLetterbox ? (frame - scaled) / 2 : 0};
  };
  return {axis(source_width, width), axis(source_height, height)};
}

// In the order of `Fit`.
inline std::vector<std::string> FitNames() { return {"stretch", "letterbox", "letterbox_top_left", "crop"}; }

inline ParamDef FitParam() {
  return ChoiceParam("fit", FitNames(),
                     "`stretch` fills the frame and ignores the aspect ratio. `letterbox` keeps it and pads "
                     "both sides, `letterbox_top_left` pads only right and below, and `crop` cuts out the "
                     "centre.");
}

inline ParamDef ShorterSideParam() {
  return IntParam("shorter_side", 0, {0, kMaxImageSide},
                  "With `fit: crop`, the picture's shorter side after resizing. 0 just covers the frame.");
}

// For an op with `FitParam`, and perhaps `ShorterSideParam`.
inline Placement Place(const Params& params, const ImageSpec& source, int width, int height) {
  const std::vector<std::string> names = FitNames();
  const auto fit = std::ranges::find(names, std::get<std::string>(params.at("fit"))) - names.begin();
  const auto side = params.find("shorter_side");
  return Place(static_cast<Fit>(fit), source.width, source.height, width, height,
               side == params.end() ? 0 : std::get<int64_t>(side->second));
}

}  // namespace tilewire::ops
