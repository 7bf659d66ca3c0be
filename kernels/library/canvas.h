// Painting on pictures of any 8-bit format. The X of rgbx is never touched.
#pragma once

#include <array>
#include <cstdint>

#include "core/data/image.h"
#include "kernels/font/font.h"

namespace tilewire::library {

// A colour as one format holds it, by channel.
using Ink = std::array<uint8_t, 3>;

// The colours of classes, which repeat, for pictures like `spec`.
class Palette {
 public:
  explicit Palette(const ImageSpec& spec);

  const Ink& Of(int32_t class_id) const { return inks_[Index(class_id)]; }
  const Ink& TextOn(int32_t class_id) const { return text_inks_[Index(class_id)]; }  // Black or white.

 private:
  static constexpr uint32_t kColours = 20;
  static uint32_t Index(int32_t class_id) { return static_cast<uint32_t>(class_id) % kColours; }

  std::array<Ink, kColours> inks_;
  std::array<Ink, kColours> text_inks_;
};

// Pixels [left, right) by [top, bottom).
struct Rect {
  int left;
  int top;
  int right;
  int bottom;
};

// The channels that hold the colour.
std::span<const ChannelLayout> PaintedChannels(Format format);

// Some rows of a picture. Shapes may lie anywhere, and only their part in those rows is painted.
class Canvas {
 public:
  // `rows` lie on whole chroma samples.
  Canvas(const ImageView& picture, RowRange rows)
      : picture_(picture), channels_(PaintedChannels(picture.spec.format)), rows_(rows) {}

  bool Shows(int top, int bottom) const { return top < rows_.end && bottom > rows_.begin; }

  void Fill(const Rect& rect, const Ink& ink) const;

  // The line of text has its top at `top`. Nothing is painted outside `clip`.
  void Write(const font::Glyph& glyph, int pen, int top, const Rect& clip, const Ink& ink) const;

 private:
  Rect Visible(const Rect& rect) const;

  // Calls visit(sample, x, y) for each sample of the channel that `visible` touches, with its first pixel.
  template <typename Visit>
  void ForSamples(const ChannelLayout& channel, const Rect& visible, Visit visit) const;

  const ImageView picture_;
  const std::span<const ChannelLayout> channels_;
  const RowRange rows_;
};

}  // namespace tilewire::library
