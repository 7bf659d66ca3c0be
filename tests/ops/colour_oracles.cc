#include <array>

#include "tests/ops/oracle.h"

namespace tilewire::test {
namespace {

using enum Format;
using Colour = std::array<int64_t, 3>;

bool IsRgb(Format format) { return format == kRgb || format == kRgbx; }

// The pixels that share one sample of a channel.
struct Cell {
  int width = 1;
  int height = 1;
};

Cell CellOf(Format format, int channel) {
  if (channel == 0 || IsRgb(format) || format == kYuv4) return {};
  return {2, format == kUyvy || format == kYuyv ? 1 : 2};
}

// The byte that holds a channel of pixel (x, y). Channels count R, G, B, X or Y, U, V.
size_t ByteOf(const ImageSpec& spec, int channel, int x, int y) {
  const int area = spec.width * spec.height;
  const int pixel = y * spec.width + x;
  const int quad = y / 2 * (spec.width / 2) + x / 2;
  switch (spec.format) {
    case kRgb: return 3 * pixel + channel;
    case kRgbx: return 4 * pixel + channel;
    case kIyuv: return channel == 0 ? pixel : area + (channel - 1) * area / 4 + quad;
    case kNv12: return channel == 0 ? pixel : area + 2 * quad + (channel == 2);
    case kNv21: return channel == 0 ? pixel : area + 2 * quad + (channel == 1);
    case kUyvy: return channel == 0 ? 2 * pixel + 1 : pixel / 2 * 4 + (channel == 1 ? 0 : 2);
    case kYuyv: return channel == 0 ? 2 * pixel : pixel / 2 * 4 + (channel == 1 ? 1 : 3);
    default: return channel * area + pixel;
  }
}

int64_t ChannelAt(const Image& image, int channel, int x, int y) {
  return static_cast<int64_t>(image.bytes()[ByteOf(image.spec(), channel, x, y)]);
}

// `sample` is given the first pixel of each cell.
Image DrawColour(const ImageSpec& spec,
                 const std::function<int64_t(int channel, Cell, int x, int y)>& sample) {
  Image image(spec);
  for (int channel = 0; channel < (spec.format == kRgbx ? 4 : 3); ++channel) {
    const Cell cell = CellOf(spec.format, channel);
    for (int y = 0; y < spec.height; y += cell.height) {
      for (int x = 0; x < spec.width; x += cell.width) {
        image.bytes()[ByteOf(spec, channel, x, y)] = static_cast<std::byte>(sample(channel, cell, x, y));
      }
    }
  }
  return image;
}

// The factors of the tagged formulas, written out.
struct Factors {
  int64_t black;
  std::array<Colour, 3> to_yuv;
  int64_t y, v_to_r, u_to_g, v_to_g, u_to_b;
};

Factors FactorsOf(ColourTags tags) {
  if (tags.matrix == ColourMatrix::kBt709)
    return {16,   {{{5983, 20127, 2032}, {-3298, -11094, 14392}, {14392, -13072, -1320}}},
            9539, 14686,
            1747, 4366,
            17305};
  if (tags.range == ColourRange::kFull)
    return {0,    {{{9798, 19234, 3736}, {-5529, -10855, 16384}, {16384, -13720, -2664}}},
            8192, 11485,
            2819, 5850,
            14516};
  return {
      16,   {{{8414, 16520, 3208}, {-4857, -9535, 14392}, {14392, -12051, -2341}}}, 9539, 13075, 3209, 6660,
      16525};
}

Colour ToYuv(const Colour& rgb, ColourTags tags) {
  const auto [r, g, b] = rgb;
  if (tags != ColourTags{}) {
    const Factors f = FactorsOf(tags);
    Colour yuv = {f.black, 128, 128};
    for (int i = 0; i < 3; ++i) {
      const Colour& w = f.to_yuv[i];
      yuv[i] = Saturate(yuv[i] + ((w[0] * r + w[1] * g + w[2] * b + 16384) >> 15), kU8);
    }
    return yuv;
  }
  return {(54 * r + 183 * g + 19 * b + 128) >> 8, (128 * b - 29 * r - 99 * g + 32895) >> 8,
          (128 * r - 116 * g - 12 * b + 32895) >> 8};
}

Colour ToRgb(const Colour& yuv, ColourTags tags) {
  const int64_t y = yuv[0];
  const int64_t u = yuv[1] - 128;
  const int64_t v = yuv[2] - 128;
  if (tags != ColourTags{}) {
    const Factors f = FactorsOf(tags);
    const auto term = [](int64_t k, int64_t s) { return (k * s + 128) >> 8; };
    const auto level = [&](int64_t chroma) {
      return Saturate((16 + term(f.y, y - f.black) + chroma) >> 5, kU8);
    };
    return {level(term(f.v_to_r, v)), level(-term(f.u_to_g, u) - term(f.v_to_g, v)),
            level(term(f.u_to_b, u))};
  }
  return {Saturate(y + ((101 * v + 32) >> 6), kU8), Saturate(y + ((32 - 12 * u - 30 * v) >> 6), kU8),
          Saturate(y + ((119 * u + 32) >> 6), kU8)};
}

ImageSpec OutputSpec(const Call& call, const char* fallback) {
  const ImageSpec& first = call.inputs[0].spec();
  ImageSpec spec = {*ParseFormat(call.Word("output_format", fallback)), first.width, first.height};
  if (IsRgb(spec.format)) return spec;
  spec.colour = *ParseColourTags(spec.format, call.Word("color_matrix", Name(first.colour.matrix).c_str()),
                                 call.Word("color_range", Name(first.colour.range).c_str()));
  return spec;
}

std::vector<Image> ColorConvert(const Call& call) {
  const Image& input = call.inputs[0];
  const ImageSpec spec = OutputSpec(call, "iyuv");
  const auto converted = [&](int x, int y) {
    const Colour colour = {ChannelAt(input, 0, x, y), ChannelAt(input, 1, x, y), ChannelAt(input, 2, x, y)};
    const ImageSpec& from = input.spec();
    if (IsRgb(from.format) == IsRgb(spec.format) && from.colour == spec.colour) return colour;
    const Colour rgb = IsRgb(from.format) ? colour : ToRgb(colour, from.colour);
    return IsRgb(spec.format) ? rgb : ToYuv(rgb, spec.colour);
  };
  return {DrawColour(spec, [&](int channel, Cell cell, int x, int y) -> int64_t {
    if (channel == 3) return 255;
    int64_t sum = 0;
    for (int j = 0; j < cell.height; ++j) {
      for (int i = 0; i < cell.width; ++i) sum += converted(x + i, y + j)[channel];
    }
    return sum / (cell.width * cell.height);
  })};
}

std::vector<Image> ChannelExtract(const Call& call) {
  const ImageSpec& spec = call.inputs[0].spec();
  const int channel =
      static_cast<int>(std::string(IsRgb(spec.format) ? "rgba" : "yuv").find(call.Word("channel", "y")));
  const Cell cell = CellOf(spec.format, channel);
  return {Draw({kU8, spec.width / cell.width, spec.height / cell.height}, [&](int x, int y) {
    return ChannelAt(call.inputs[0], channel, x * cell.width, y * cell.height);
  })};
}

std::vector<Image> ChannelCombine(const Call& call) {
  return {DrawColour(OutputSpec(call, "rgb"), [&](int channel, Cell cell, int x, int y) {
    return Pixels(call.inputs[channel])(x / cell.width, y / cell.height);
  })};
}

}  // namespace

Oracles ColourOracles() {
  return {{"color_convert", ColorConvert},
          {"channel_extract", ChannelExtract},
          {"channel_combine", ChannelCombine}};
}

}  // namespace tilewire::test
