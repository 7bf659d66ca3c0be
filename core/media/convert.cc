#include "core/media/convert.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"

namespace tilewire::media {
namespace {

// One channel of an 8-bit image, addressed by its own samples.
template <typename Byte>
struct Channel {
  Channel(const BasicImageView<Byte>& image, size_t index)
      : layout(Info(image.spec.format).channels[index]), plane(image.planes[layout.plane]) {}

  Byte& At(int x, int y) const { return plane.data[y * plane.stride + layout.first + x * layout.stride]; }
  int Covering(int x, int y) const {
    return static_cast<int>(At(x >> (layout.x_step - 1), y >> (layout.y_step - 1)));
  }

  ChannelLayout layout;
  BasicPlane<Byte> plane;
};

// A u8 image gives its one channel three times.
std::array<Channel<const std::byte>, 3> ColourChannels(const ConstImageView& image) {
  const size_t step = image.spec.format == Format::kU8 ? 0 : 1;
  return {{{image, 0}, {image, step}, {image, 2 * step}}};
}

// A channel is (r R + g G + b B + offset) >> 8.
struct Weights {
  int r, g, b, offset;
};

Weights WeightsOf(char channel) {
  switch (channel) {
    case 'r': return {256, 0, 0, 0};
    case 'g': return {0, 256, 0, 0};
    case 'b': return {0, 0, 256, 0};
    case 'a': return {0, 0, 0, 255 << 8};
    case 'u': return {-29, -99, 128, 32895};
    case 'v': return {128, -116, -12, 32895};
    default: return {54, 183, 19, 128};
  }
}

// A sample that covers several pixels is the floored mean of theirs.
void FillChannel(const ConstImageView& from, const Channel<std::byte> to) {
  const auto [r, g, b] = ColourChannels(from);
  const Weights w = WeightsOf(to.layout.name);
  const auto pixel = [&](int x, int y) {
    return (w.r * static_cast<int>(r.At(x, y)) + w.g * static_cast<int>(g.At(x, y)) +
            w.b * static_cast<int>(b.At(x, y)) + w.offset) >>
           8;
  };
  const int rows = from.spec.height / to.layout.y_step;
  const int columns = from.spec.width / to.layout.x_step;
  for (int y = 0; y < rows; ++y) {
    const int top = y * to.layout.y_step;
    const int bottom = top + to.layout.y_step - 1;
    for (int x = 0; x < columns; ++x) {
      to.At(x, y) =
          static_cast<std::byte>(to.layout.x_step == 1 ? pixel(x, y)
                                                       : (pixel(2 * x, top) + pixel(2 * x + 1, top) +
                                                          pixel(2 * x, bottom) + pixel(2 * x + 1, bottom)) /
                                                             4);
    }
  }
}

// `from` is u8, rgb or rgbx, and `spec` has 8-bit samples.
Image Recolour(const ConstImageView& from, const ImageSpec& spec) {
  Image image(spec);
  for (size_t i = 0; i < Info(spec.format).channels.size(); ++i) FillChannel(from, {image.view(), i});
  return image;
}

template <typename Visitor>
auto VisitSampleType(Format format, Visitor visit) {
  switch (Info(format).sample) {
    case SampleType::kU8: return visit(uint8_t{});
    case SampleType::kS16: return visit(int16_t{});
    case SampleType::kU16: return visit(uint16_t{});
    case SampleType::kU32: return visit(uint32_t{});
    case SampleType::kS32: return visit(int32_t{});
    case SampleType::kF32: break;
  }
  return visit(float{});
}

template <typename From, typename To>
absl::StatusOr<Image> CopyValues(const Image& from, const ImageSpec& spec) {
  Image image(spec);
  for (size_t i = 0; i < from.bytes().size() / sizeof(From); ++i) {
    From sample;
    std::memcpy(&sample, from.bytes().data() + i * sizeof(From), sizeof(From));
    const double value = sample;
    const bool in_range =
        value >= std::numeric_limits<To>::lowest() && value <= std::numeric_limits<To>::max();
    const To copy = in_range ? static_cast<To>(value) : To{};
    if (static_cast<double>(copy) != value) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the picture has the value %.10g, which %s cannot hold; declare the input as %s",
                          value, Name(spec.format), Name(from.spec().format)));
    }
    std::memcpy(image.bytes().data() + i * sizeof(To), &copy, sizeof(To));
  }
  return image;
}

int Bits(Format format) { return 8 * SampleBytes(Info(format).sample); }

}  // namespace

absl::StatusOr<Image> ConvertPicture(Image picture, Format format) {
  const ImageSpec from = picture.spec();
  if (from.format == format) return picture;
  if (Bits(from.format) > Bits(format)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the picture has %d-bit samples, which %s would narrow; declare the input as %s, or save the picture "
        "with %d bits",
        Bits(from.format), Name(format), Name(from.format), Bits(format)));
  }
  TW_ASSIGN_OR_RETURN(const ImageSpec spec, MakeImageSpec(format, from.width, from.height));
  if (Bits(format) == 8) return Recolour(picture.view(), spec);
  if (Info(from.format).channels.size() > 1) {
    picture = Recolour(picture.view(), {Format::kU8, from.width, from.height});
  }
  return VisitSampleType(picture.spec().format, [&]<typename From>(From) {
    return VisitSampleType(format, [&]<typename To>(To) { return CopyValues<From, To>(picture, spec); });
  });
}

Image ToRgb(const ConstImageView& image) {
  const ImageSpec spec{Format::kRgb, image.spec.width, image.spec.height};
  if (!IsYuv(image.spec.format)) return Recolour(image, spec);
  Image rgb(spec);
  const auto [luma, blue, red] = ColourChannels(image);
  std::byte* to = rgb.bytes().data();
  for (int y = 0; y < spec.height; ++y) {
    for (int x = 0; x < spec.width; ++x) {
      const int u = blue.Covering(x, y) - 128;
      const int v = red.Covering(x, y) - 128;
      for (int shift : {101 * v + 32, 32 - 12 * u - 30 * v, 119 * u + 32}) {
        *to++ = static_cast<std::byte>(std::clamp(luma.Covering(x, y) + (shift >> 6), 0, 255));
      }
    }
  }
  return rgb;
}

Image TurnUpright(Image picture, int orientation) {
  if (orientation == 1) return picture;
  const ConstImageView from = picture.view();
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  ImageSpec spec = from.spec;
  if (transposed) std::swap(spec.width, spec.height);
  const size_t pixel_bytes = spec.RowBytes(0) / spec.width;

  Image upright(spec);
  std::byte* to = upright.bytes().data();
  for (int y = 0; y < spec.height; ++y) {
    for (int x = 0; x < spec.width; ++x, to += pixel_bytes) {
      int column = transposed ? y : x;
      int row = transposed ? x : y;
      if (from_right) column = from.spec.width - 1 - column;
      if (from_bottom) row = from.spec.height - 1 - row;
      std::memcpy(to, from.Row(0, row) + column * pixel_bytes, pixel_bytes);
    }
  }
  return upright;
}

}  // namespace tilewire::media
