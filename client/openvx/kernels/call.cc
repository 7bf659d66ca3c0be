#include "client/openvx/kernels/call.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cpp/graph_builder.h"
#include "client/openvx/objects/rectangle.h"
#include "core/base/arithmetic.h"

namespace tilewire::openvx {
namespace {

using client::MakeLiteral;

std::string FormatFault(Call::Formats formats, int64_t got) {
  const auto name = [](std::string* text, vx_df_image format) { *text += FormatName(format); };
  return absl::StrFormat("must have format %s, not %s", absl::StrJoin(formats, " or ", name),
                         FormatName(got));
}

const char* TypeName(vx_enum type) {
  switch (type) {
    case VX_TYPE_INT32: return "VX_TYPE_INT32";
    case VX_TYPE_UINT32: return "VX_TYPE_UINT32";
    case VX_TYPE_FLOAT32: return "VX_TYPE_FLOAT32";
    case VX_TYPE_SIZE: return "VX_TYPE_SIZE";
    case VX_TYPE_BOOL: return "VX_TYPE_BOOL";
    default: return "VX_TYPE_ENUM";
  }
}

void SetNumber(Scalar& scalar, double number) {
  switch (scalar.meta().element) {
    case VX_TYPE_UINT8: return scalar.Set(0, static_cast<vx_uint8>(number));
    case VX_TYPE_INT16: return scalar.Set(0, static_cast<vx_int16>(number));
    case VX_TYPE_UINT32: return scalar.Set(0, static_cast<vx_uint32>(number));
    case VX_TYPE_SIZE: return scalar.Set(0, static_cast<vx_size>(number));
    default: return scalar.Set(0, static_cast<vx_float32>(number));
  }
}

}  // namespace

bool Call::Require(bool holds, int port, vx_status otherwise, std::string_view fault) {
  if (!holds && ok()) {
    recipe_.status = otherwise;
    recipe_.faulty_port = port;
    recipe_.fault = fault;
  }
  return ok();
}

bool Call::HasType(int port, vx_enum type) {
  if (MetaOf(port).element == type) return true;
  return Require(false, port, VX_ERROR_INVALID_TYPE,
                 absl::StrFormat("must be a scalar of %s", TypeName(type)));
}

int64_t Call::Integer(int port, vx_enum type, int64_t low, int64_t high) {
  if (!HasType(port, type)) return low;
  const Scalar& scalar = At<Scalar>(port);
  const int64_t value = type == VX_TYPE_SIZE     ? static_cast<int64_t>(scalar.Get<vx_size>())
                        : type == VX_TYPE_UINT32 ? int64_t{scalar.Get<vx_uint32>()}
                                                 : int64_t{scalar.Get<vx_int32>()};
  if (low <= value && value <= high) return value;
  Require(false, port, VX_ERROR_INVALID_VALUE,
          absl::StrFormat("must be from %d to %d, not %d", low, high, value));
  return low;
}

double Call::Real(int port, double low, double high) {
  if (!HasType(port, VX_TYPE_FLOAT32)) return low;
  const double value = At<Scalar>(port).Get<vx_float32>();
  if (low <= value && value <= high) return value;
  Require(false, port, VX_ERROR_INVALID_VALUE,
          absl::StrFormat("must be from %g to %g, not %g", low, high, value));
  return low;
}

std::string Call::Choice(int port, Choices choices) {
  const int64_t value = Integer(port, VX_TYPE_ENUM, INT32_MIN, INT32_MAX);
  for (const auto& [number, name] : choices) {
    if (number == value) return name;
  }
  const auto name = [](std::string* text, const auto& choice) { *text += choice.second; };
  Require(
      false, port, VX_ERROR_INVALID_VALUE,
      absl::StrFormat("must be the constant for %s, not %#x", absl::StrJoin(choices, " or ", name), value));
  return choices.begin()->second;
}

Value Call::Read(int port, Recipe::Part part, const ValueSpec& spec) {
  recipe_.sources.push_back({objects_[port].get(), part, spec, recipe_.values});
  return recipe_.values++;
}

Value Call::Pixels(int port, Formats formats, const Meta* size, Recipe::Part part) {
  const Image& image = At<Image>(port);
  const Meta& meta = image.meta();
  if (size_.type == VX_TYPE_INVALID) {
    size_ = meta;
    valid_ = image.valid();
    if (border_.mode == VX_BORDER_CONSTANT) {
      recipe_.border_value =
          meta.format == VX_DF_IMAGE_S16 ? border_.constant_value.S16 : border_.constant_value.U8;
    }
  }
  if (size == nullptr) size = &size_;
  if (std::ranges::count(formats, meta.format) == 0) {
    Require(false, port, VX_ERROR_INVALID_FORMAT, FormatFault(formats, meta.format));
  } else if (meta.width != size->width || meta.height != size->height || meta.width * meta.height == 0) {
    Require(false, port, VX_ERROR_INVALID_DIMENSION,
            absl::StrFormat("must be %dx%d, not %dx%d", size->width, size->height, meta.width, meta.height));
  }
  if (!ok()) return 0;
  valid_ = Intersection(valid_, Rescaled(image.valid(), meta, size_));
  ImageSpec spec = image.spec();
  if (part == Recipe::Part::kAsBt601) spec.colour.matrix = ColourMatrix::kBt601;
  return Read(port, part, ValueSpec(spec));
}

Value Call::ValidPixels(int port, Formats formats) {
  const Value pixels = Pixels(port, formats);
  if (IsEmpty(valid_)) valid_ = BoundsOf(size_);
  if (Same(valid_, BoundsOf(size_))) return pixels;
  return Add("crop", {pixels},
             {{"x", MakeLiteral(valid_.start_x)},
              {"y", MakeLiteral(valid_.start_y)},
              {"width", MakeLiteral(valid_.end_x - valid_.start_x)},
              {"height", MakeLiteral(valid_.end_y - valid_.start_y)}});
}

bool Call::HasLevels(int port, vx_df_image format) {
  const Meta& meta = MetaOf(port);
  if (meta.format != format)
    Require(false, port, VX_ERROR_INVALID_FORMAT, FormatFault({format}, meta.format));
  for (int level = 0; level < meta.count; ++level) {
    Require(At<Pyramid>(port).items[level]->meta() == LevelMeta(meta, level) && meta.width * meta.height > 0,
            port, VX_ERROR_INVALID_DIMENSION, "has a level of another size or format than its own");
  }
  return ok();
}

Value Call::FirstLevel(int port, vx_df_image format) {
  if (!HasLevels(port, format)) return 0;
  auto& level = static_cast<Image&>(*At<Pyramid>(port).items[0]);
  recipe_.sources.push_back({&level, Recipe::Part::kWhole, ValueSpec(level.spec()), recipe_.values});
  return recipe_.values++;
}

Value Call::Levels(int port, vx_df_image format) {
  const Meta& meta = MetaOf(port);
  if (!HasLevels(port, format) || !Require(FitsOneValue(meta), port, VX_ERROR_NOT_SUPPORTED,
                                           "must be a half-scale pyramid of at most 16 levels"))
    return 0;
  const ImageSpec base = static_cast<Image&>(*At<Pyramid>(port).items[0]).spec();
  return Read(port, Recipe::Part::kWhole,
              PyramidSpec(base, static_cast<int>(meta.count), PyramidScale::kHalf));
}

Value Call::Points(int port) {
  const Meta& meta = MetaOf(port);
  Require(meta.element == VX_TYPE_KEYPOINT, port, VX_ERROR_INVALID_TYPE, "must be an array of keypoints");
  Require(At<Array>(port).size <= kMaxKeypoints, port, VX_ERROR_NOT_SUPPORTED, "has over 500,000 keypoints");
  return Read(port, Recipe::Part::kWhole,
              KeypointsSpec(static_cast<int>(std::clamp<int64_t>(meta.count, 1, kMaxKeypoints))));
}

vx_rectangle_t Call::Shrunk(const vx_rectangle_t& valid, const Meta& size, const Reach& reach) const {
  const bool undefined = border_.mode == VX_BORDER_UNDEFINED;
  const auto start = [&](int64_t at, int64_t by) {
    return static_cast<vx_uint32>(undefined || at > 0 ? at + by : at);
  };
  const auto end = [&](int64_t at, int64_t by, int64_t side) {
    return static_cast<vx_uint32>(undefined || at < side ? std::max<int64_t>(at - by, 0) : at);
  };
  return Intersection(
      valid, {start(valid.start_x, reach.left), start(valid.start_y, reach.top),
              end(valid.end_x, reach.right, size.width), end(valid.end_y, reach.bottom, size.height)});
}

void Call::ReplicateBorder() {
  border_.mode = VX_BORDER_REPLICATE;
  recipe_.border_value.reset();
}

Value Call::Add(std::string op, std::vector<Value> inputs, Params params, Tunables tunables) {
  return Add(1, std::move(op), std::move(inputs), std::move(params), std::move(tunables))[0];
}

std::vector<Value> Call::Add(int outputs, std::string op, std::vector<Value> inputs, Params params,
                             Tunables tunables) {
  std::vector<Value> results(outputs);
  for (Value& result : results) result = recipe_.values++;
  recipe_.ops.push_back({std::move(op), std::move(inputs), results, std::move(params), std::move(tunables)});
  return results;
}

vx_df_image Call::OutputFormat(int port, Formats formats) {
  const int64_t given = Declared(port).format;
  if (std::ranges::count(formats, given) > 0) return given;
  if (given != 0) Require(false, port, VX_ERROR_INVALID_FORMAT, FormatFault(formats, given));
  return *formats.begin();
}

void Call::WriteImage(int port, Image& image, Value value, const vx_rectangle_t& valid) {
  const auto store = [&image](const client::Buffer& result) { return image.Store(result); };
  recipe_.sinks.push_back({port, &image, value, /*whole=*/true, store});
  recipe_.valid_regions.emplace_back(&image, valid);
}

void Call::Write(int port, Value value, vx_df_image format, const Reach& reach) {
  Write(port, value, ImageMeta(format, size_.width, size_.height), Shrunk(valid_, size_, reach));
}

void Call::Write(int port, Value value, const Meta& meta, const vx_rectangle_t& valid) {
  if (!Has(port)) return;
  recipe_.outputs[port] = meta;
  WriteImage(port, At<Image>(port), value, valid);
}

void Call::WriteValidPixels(int port, Value value, vx_df_image format, const Reach& reach) {
  Write(port, value, format, reach);
  if (Same(valid_, BoundsOf(size_))) return;
  recipe_.sinks.back().whole = false;
  recipe_.sinks.back().store = [&image = At<Image>(port), at = valid_](const client::Buffer& result) {
    return image.Store(result, at.start_x, at.start_y);
  };
}

void Call::WritePyramid(int port, Value value) {
  recipe_.sinks.push_back({port, objects_[port].get(), value, /*whole=*/true, nullptr});
}

void Call::WriteLevel(int port, int level, Value value, const vx_rectangle_t& valid) {
  WriteImage(port, static_cast<Image&>(*At<Pyramid>(port).items[level]), value, valid);
}

void Call::WriteNumber(int port, Value value, vx_enum type) {
  if (!Has(port)) return;
  // Counts had 32 bits before OpenVX 1.2.
  if (type == VX_TYPE_SIZE && MetaOf(port).element == VX_TYPE_UINT32) type = VX_TYPE_UINT32;
  WriteOther(port, value, {.type = VX_TYPE_SCALAR, .element = type},
             [&scalar = At<Scalar>(port)](const client::Buffer& result) {
               SetNumber(scalar, result.typed().Number());
               return VX_SUCCESS;
             });
}

void Call::WriteOther(int port, Value value, const Meta& meta, Store store) {
  recipe_.outputs[port] = meta;
  recipe_.sinks.push_back({port, objects_[port].get(), value, /*whole=*/false, std::move(store)});
}

void Call::WriteOnHost(int port, const Meta& meta, std::function<vx_status()> write) {
  recipe_.outputs[port] = meta;
  recipe_.on_host = std::move(write);
}

bool FitsOneValue(const Meta& pyramid) {
  return pyramid.scale() == VX_SCALE_PYRAMID_HALF && pyramid.count <= kMaxPyramidLevels;
}

vx_rectangle_t Rescaled(const vx_rectangle_t& rect, const Meta& from, const Meta& to) {
  if (from.width * from.height == 0) return BoundsOf(to);
  return Intersection(BoundsOf(to), {static_cast<vx_uint32>(CeilDiv(rect.start_x * to.width, from.width)),
                                     static_cast<vx_uint32>(CeilDiv(rect.start_y * to.height, from.height)),
                                     static_cast<vx_uint32>(rect.end_x * to.width / from.width),
                                     static_cast<vx_uint32>(rect.end_y * to.height / from.height)});
}

}  // namespace tilewire::openvx
