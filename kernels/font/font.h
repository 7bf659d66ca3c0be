// The letters of captions, rendered ahead so that drawing them allocates nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"

namespace tilewire::font {

// Lengths are in pixels.
struct Glyph {
  int left = 0;  // From the pen to the bitmap's first column.
  int top = 0;   // From the top of the line down to its first row.
  int width = 0;
  int height = 0;
  int advance = 0;
  std::vector<uint8_t> coverage;  // By row. 255 is full.
};

// Latin, Greek and Cyrillic, at one size.
class Font {
 public:
  static absl::StatusOr<Font> Render(int size_pixels);

  int line_height() const { return line_height_; }

  // The replacement character for any other.
  const Glyph& GlyphOf(uint32_t character) const;

 private:
  int line_height_ = 0;
  std::vector<Glyph> glyphs_;  // By character; one that is absent has no advance.
  Glyph replacement_;
};

}  // namespace tilewire::font
