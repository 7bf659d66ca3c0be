#include "core/media/convert.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/data/colour_space.h"
#include "core/data/visit_sample.h"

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

// A sample that covers several pixels is the floored mean of theirs.
template <typename Pixel>
void FillChannel(const ImageView& image, size_t index, const Pixel& pixel) {
  const Channel<std::byte> to(image, index);
  for (int y = 0; y < image.spec.height / to.layout.y_step; ++y) {
    const int top = y * to.layout.y_step;
    const int bottom = top + to.layout.y_step - 1;
    for (int x = 0; x < image.spec.width / to.layout.x_step; ++x) {
      to.At(x, y) =
          static_cast<std::byte>(to.layout.x_step == 1 ? pixel(x, y)
                                                       : (pixel(2 * x, top) + pixel(2 * x + 1, top) +
                                                          pixel(2 * x, bottom) + pixel(2 * x + 1, bottom)) /
                                                             4);
    }
  }
}

// `from` is u8, rgb or rgbx, and `spec` has 8-bit samples. Grey is luma.
Image Recolour(const ConstImageView& from, const ImageSpec& spec) {
  Image image(spec);
  const auto rgb = ColourChannels(from);
  const ColourSpace space(spec.colour);
  const auto at = [&](size_t channel, int x, int y) { return static_cast<int>(rgb[channel].At(x, y)); };
  for (size_t i = 0; i < Info(spec.format).channels.size(); ++i) {
    if (spec.format == Format::kRgb || spec.format == Format::kRgbx) {
      FillChannel(image.view(), i, [&](int x, int y) { return i < 3 ? at(i, x, y) : 255; });
    } else {
      FillChannel(image.view(), i, [&](int x, int y) {
        return std::min(space.ToYuv(at(0, x, y), at(1, x, y), at(2, x, y))[i], 255);
      });
    }
  }
  return image;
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

absl::StatusOr<Image> ConvertPicture(Image picture, PixelFormat wanted) {
  const ImageSpec from = picture.spec();
  const Format format = wanted.format;
  if (from.format == format && from.colour == wanted.colour) return picture;
  if (Bits(from.format) > Bits(format)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the picture has %d-bit samples, which %s would narrow; declare the input as %s, or save the picture "
        "with %d bits",
        Bits(from.format), Name(format), Name(from.format), Bits(format)));
  }
  TW_ASSIGN_OR_RETURN(ImageSpec spec, MakeImageSpec(format, from.width, from.height));
  spec.colour = wanted.colour;
  if (from.format == format) return Image::CopyOf(PackedView(spec, std::as_const(picture).bytes().data()));
  if (Bits(format) == 8) return Recolour(picture.view(), spec);
  if (Info(from.format).channels.size() > 1) {
    picture = Recolour(picture.view(), {Format::kU8, from.width, from.height});
  }
  return VisitSample(picture.spec().format, [&]<typename From>(From) {
    return VisitSample(format, [&]<typename To>(To) { return CopyValues<From, To>(picture, spec); });
  });
}

Image ToRgb(const ConstImageView& image) {
  const ImageSpec spec{Format::kRgb, image.spec.width, image.spec.height};
  if (!IsYuv(image.spec.format)) return Recolour(image, spec);
  Image rgb(spec);
  const ColourSpace space(image.spec.colour);
  const auto [luma, blue, red] = ColourChannels(image);
  std::byte* to = rgb.bytes().data();
  for (int y = 0; y < spec.height; ++y) {
    for (int x = 0; x < spec.width; ++x) {
      for (const int value : space.ToRgb(luma.Covering(x, y), blue.Covering(x, y), red.Covering(x, y)))
        *to++ = static_cast<std::byte>(std::clamp(value, 0, 255));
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
