#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/openvx/kernels/built_in.h"

namespace tilewire::openvx {
namespace {

std::vector<std::vector<int>> OuterProduct(const std::vector<int>& down, const std::vector<int>& across) {
  std::vector<std::vector<int>> rows(down.size(), across);
  for (size_t y = 0; y < rows.size(); ++y) {
    for (int& weight : rows[y]) weight *= down[y];
  }
  return rows;
}

Meta Halved(const Meta& size, int64_t format) {
  return ImageMeta(format, (size.width + 1) / 2, (size.height + 1) / 2);
}

Meta PyramidOver(const Meta& image, const Meta& declared, vx_df_image format) {
  return {.type = VX_TYPE_PYRAMID,
          .format = format,
          .width = image.width,
          .height = image.height,
          .count = declared.count,
          .scale_bits = declared.scale_bits};
}

Value LevelOf(Call& call, Value pyramid, int level) {
  return call.Add("pyramid_level", {pyramid}, {{"level", MakeLiteral(level)}});
}

void HalfScaleGaussian(Call& call) {
  const Value source = call.Pixels(0, {kU8});
  const int64_t side = call.Has(2) ? call.Integer(2, VX_TYPE_INT32, 1, 5) : 3;
  call.Require(side % 2 == 1, 2, VX_ERROR_INVALID_VALUE, "must be 1, 3 or 5");
  const Meta size = Halved(call.size(), kU8);
  call.Write(1, call.Add("halfscale_gaussian", {source}, {{"kernel_size", MakeLiteral(side)}}), size,
             Rescaled(call.Shrunk(call.valid(), call.size(), Reach::Around(side / 2)), call.size(), size));
}

// The op of the same name, level by level, which allows any scale.
Value NextLevel(Call& call, Value level, const Meta& size) {
  const std::vector<int> binomial = {1, 4, 6, 4, 1};
  const Value blurred = call.Add("custom_convolution", {level},
                                 {{"coefficients", MakeLiteral(OuterProduct(binomial, binomial))},
                                  {"scale", MakeLiteral(256)},
                                  {"output_format", MakeLiteral("u8")}});
  return call.Add("scale_image", {blurred},
                  {{"width", MakeLiteral(size.width)},
                   {"height", MakeLiteral(size.height)},
                   {"interpolation", MakeLiteral("nearest")}});
}

void GaussianPyramid(Call& call) {
  const Value source = call.Pixels(0, {kU8});
  const Meta meta = PyramidOver(call.size(), call.Declared(1), kU8);
  const bool packed = FitsOneValue(meta);
  const Value pyramid = packed ? call.Add("gaussian_pyramid", {source}, {{"levels", MakeLiteral(meta.count)}})
                               : call.Add("copy", {source});
  call.Expect(1, meta);
  if (packed) call.WritePyramid(1, pyramid);
  Value level = pyramid;
  vx_rectangle_t valid = call.valid();
  for (int index = 0; index < meta.count; ++index) {
    if (index > 0) {
      const Meta above = LevelMeta(meta, index - 1);
      valid = Rescaled(call.Shrunk(valid, above, Reach::Around(2)), above, LevelMeta(meta, index));
    }
    if (packed) {
      level = LevelOf(call, pyramid, index);
    } else if (index > 0) {
      level = NextLevel(call, level, LevelMeta(meta, index));
    }
    call.WriteLevel(1, index, level, valid);
  }
}

// The Laplacian ops take only U8 pictures. These are their formulas for S16, in the window language.

std::string Weights(const std::vector<int>& down, const std::vector<int>& across) {
  const auto row = [](std::string* text, const auto& weights) {
    *text += "{" + absl::StrJoin(weights, ", ") + "}";
  };
  return absl::StrFormat("uint8 weights[:, :] = {%s};", absl::StrJoin(OuterProduct(down, across), ", ", row));
}

Value HalveS16(Call& call, Value image, const Meta& size) {
  const auto taps = [](int64_t side) {
    return side % 2 == 0 ? std::vector{0, 1, 4, 6, 4, 1} : std::vector{1, 4, 6, 4, 1, 0};
  };
  return call.Add("window", {image}, {{"source", {Weights(taps(size.height), taps(size.width)) + R"(
    int16[:, :] main(int16 image[:, :]) {
      return for window w[6, 6] in image step(2) {
        auto total = for p in w dot k in weights return sum(p * k);
      } return array(int16(total >> 8));
    })"}}});
}

Value CombineS16(Call& call, Value fine, char sign, Value coarse) {
  return call.Add("window", {fine, coarse},
                  {{"source",
                    {Weights({1, 3, 3, 1}, {1, 3, 3, 1}) + absl::StrFormat(R"(
    int16[:, :] main(int16 fine[:, :], int16 coarse[:, :]) {
      return for p in fine at(y, x) {
        auto total = for k in weights at(j, i) return sum(k * coarse[(y + j - 1) >> 1, (x + i - 1) >> 1]);
      } return array(saturate<int16>(p %c ((total >> 8) << 2)));
    })",
                                                                           sign)}}});
}

Value ConvertedTo(Call& call, Value image, int64_t from, int64_t to) {
  return from == to ? image : call.Add("convertdepth", {image});
}

void LaplacianPyramid(Call& call) {
  call.ReplicateBorder();
  Value image = call.Pixels(0, {kU8, kS16});
  const auto format = static_cast<vx_df_image>(call.size().format);
  const Meta meta = PyramidOver(call.size(), call.Declared(1), kS16);
  call.Require(meta.scale() == VX_SCALE_PYRAMID_HALF, 1, VX_ERROR_INVALID_VALUE,
               "must be a half-scale pyramid");
  if (!call.Require(meta.count < kMaxPyramidLevels, 1, VX_ERROR_NOT_SUPPORTED, "must have at most 15 levels"))
    return;
  call.Expect(1, meta);
  std::vector<Value> details;
  if (format == kU8) {
    const std::vector<Value> results =
        call.Add(2, "laplacian_pyramid", {image}, {{"levels", MakeLiteral(meta.count)}});
    call.WritePyramid(1, results[0]);
    for (int level = 0; level < meta.count; ++level) details.push_back(LevelOf(call, results[0], level));
    image = results[1];
  } else {
    for (int level = 0; level < meta.count; ++level) {
      const Value coarse = HalveS16(call, image, LevelMeta(meta, level));
      details.push_back(CombineS16(call, std::exchange(image, coarse), '-', coarse));
    }
  }
  for (int level = 0; level < meta.count; ++level) {
    call.WriteLevel(1, level, details[level], Rescaled(call.valid(), call.size(), LevelMeta(meta, level)));
  }
  // OpenVX 1.1 gave the lowest level of a U8 picture as S16.
  const Meta lowest = Halved(LevelMeta(meta, meta.count - 1), call.OutputFormat(2, {format, kS16}));
  call.Write(2, ConvertedTo(call, image, format, lowest.format), lowest,
             Rescaled(call.valid(), call.size(), lowest));
}

void LaplacianReconstruct(Call& call) {
  call.ReplicateBorder();
  const Value pyramid = call.Levels(0, kS16);
  const Meta& meta = call.MetaOf(0);
  const Meta lowest = Halved(LevelMeta(meta, meta.count - 1), call.MetaOf(1).format);
  Value image = call.Pixels(1, {kU8, kS16}, &lowest);
  if (lowest.format == kU8) {
    image = call.Add("laplacian_reconstruct", {pyramid, image});
  } else {
    for (int level = meta.count - 1; level >= 0; --level)
      image = CombineS16(call, LevelOf(call, pyramid, level), '+', image);
  }
  const Meta size = ImageMeta(call.OutputFormat(2, {static_cast<vx_df_image>(lowest.format), kU8}),
                              meta.width, meta.height);
  call.Write(2, ConvertedTo(call, image, lowest.format, size.format), size, BoundsOf(size));
}

}  // namespace

std::vector<Signature> PyramidKernels() {
  return {
      Standard(VX_KERNEL_HALFSCALE_GAUSSIAN, "halfscale_gaussian", {kImageIn, kImageOut, Optional(kScalarIn)},
               HalfScaleGaussian),
      Standard(VX_KERNEL_GAUSSIAN_PYRAMID, "gaussian_pyramid", {kImageIn, Out(VX_TYPE_PYRAMID)},
               GaussianPyramid),
      Standard(VX_KERNEL_LAPLACIAN_PYRAMID, "laplacian_pyramid", {kImageIn, Out(VX_TYPE_PYRAMID), kImageOut},
               LaplacianPyramid),
      Standard(VX_KERNEL_LAPLACIAN_RECONSTRUCT, "laplacian_reconstruct",
               {In(VX_TYPE_PYRAMID), kImageIn, kImageOut}, LaplacianReconstruct),
  };
}

}  // namespace tilewire::openvx
