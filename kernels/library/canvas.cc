#include "kernels/library/canvas.h"

#include <algorithm>

#include "core/data/colour_space.h"

namespace tilewire::library {
namespace {

// Neighbours differ in hue and in lightness.
constexpr uint32_t kClassColours[] = {0xff3b30, 0x00d95a, 0x1f6bff, 0xffd400, 0xc23bff, 0x00d5e8, 0xff8a00,
                                      0xff4fb0, 0xa6e800, 0x6a3de8, 0x008f7a, 0xffb3a0, 0x9c1f3c, 0x8fc7ff,
                                      0x8a5a1e, 0xb8ffd0, 0x1a3a9c, 0xe0b3ff, 0x5c7a00, 0xfff3a8};
constexpr uint32_t kBlack = 0x000000;
constexpr uint32_t kWhite = 0xffffff;
constexpr int kDarkestUnderBlackText = 130;

Ink InkOf(uint32_t rgb, const ImageSpec& spec) {
  std::array<int, 3> levels = {static_cast<uint8_t>(rgb >> 16), static_cast<uint8_t>(rgb >> 8),
                               static_cast<uint8_t>(rgb)};
  if (Info(spec.format).channels[0].name != 'r') {
    levels = ColourSpace(spec.colour).ToYuv(levels[0], levels[1], levels[2]);
  }
  Ink ink;
  for (size_t i = 0; i < ink.size(); ++i) ink[i] = std::clamp(levels[i], 0, UINT8_MAX);
  return ink;
}

Rect Overlap(const Rect& a, const Rect& b) {
  return {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
          std::min(a.bottom, b.bottom)};
}

}  // namespace

Palette::Palette(const ImageSpec& spec) {
  static_assert(std::size(kClassColours) == kColours);
  for (uint32_t i = 0; i < kColours; ++i) {
    const bool light = InkOf(kClassColours[i], ImageSpec{Format::kU8})[0] >= kDarkestUnderBlackText;
    inks_[i] = InkOf(kClassColours[i], spec);
    text_inks_[i] = InkOf(light ? kBlack : kWhite, spec);
  }
}

std::span<const ChannelLayout> PaintedChannels(Format format) {
  const std::span<const ChannelLayout> channels = Info(format).channels;
  return channels.first(std::min(channels.size(), Ink().size()));
}

Rect Canvas::Visible(const Rect& rect) const {
  return Overlap(rect, {0, rows_.begin, picture_.spec.width, rows_.end});
}

template <typename Visit>
void Canvas::ForSamples(const ChannelLayout& channel, const Rect& visible, Visit visit) const {
  if (visible.left >= visible.right || visible.top >= visible.bottom) return;
  const int first = visible.left / channel.x_step;
  for (int row = visible.top / channel.y_step; row * channel.y_step < visible.bottom; ++row) {
    auto* const samples = reinterpret_cast<uint8_t*>(picture_.Row(channel.plane, row)) + channel.first;
    for (int i = first; i * channel.x_step < visible.right; ++i) {
      visit(samples[ptrdiff_t{i} * channel.stride], i * channel.x_step, row * channel.y_step);
    }
  }
}

void Canvas::Fill(const Rect& rect, const Ink& ink) const {
  for (size_t i = 0; i < channels_.size(); ++i) {
    ForSamples(channels_[i], Visible(rect), [level = ink[i]](uint8_t& sample, int, int) { sample = level; });
  }
}

void Canvas::Write(const font::Glyph& glyph, int pen, int top, const Rect& clip, const Ink& ink) const {
  const Rect place = {pen + glyph.left, top + glyph.top, pen + glyph.left + glyph.width,
                      top + glyph.top + glyph.height};
  const Rect visible = Visible(Overlap(place, clip));
  for (size_t i = 0; i < channels_.size(); ++i) {
    const ChannelLayout& channel = channels_[i];
    const int full = UINT8_MAX * channel.x_step * channel.y_step;
    ForSamples(channel, visible, [&](uint8_t& sample, int left, int upper) {
      const Rect cell = Overlap(visible, {left, upper, left + channel.x_step, upper + channel.y_step});
      int covered = 0;
      for (int y = cell.top; y < cell.bottom; ++y) {
        for (int x = cell.left; x < cell.right; ++x) {
          covered += glyph.coverage[(y - place.top) * glyph.width + x - place.left];
        }
      }
      sample = (sample * (full - covered) + ink[i] * covered + full / 2) / full;
    });
  }
}

}  // namespace tilewire::library
