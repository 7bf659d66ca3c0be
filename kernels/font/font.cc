#include "kernels/font/font.h"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <algorithm>
#include <memory>
#include <utility>

asm(".pushsection .rodata\n"
    "tilewire_font_begin: .incbin \"" TILEWIRE_FONT
    "\"\n"
    "tilewire_font_end:\n"
    ".popsection\n");
extern "C" [[gnu::visibility("hidden")]] const FT_Byte tilewire_font_begin[], tilewire_font_end[];

namespace tilewire::font {
namespace {

constexpr std::pair<uint32_t, uint32_t> kRanges[] = {{0x20, 0x7e},   {0xa0, 0x17f},  {0x218, 0x21b},
                                                     {0x386, 0x3ce}, {0x400, 0x45f}, {0x490, 0x491}};
constexpr uint32_t kReplacement = 0xfffd;

int Pixels(FT_Pos sixty_fourths) { return static_cast<int>((sixty_fourths + 32) >> 6); }

Glyph RenderGlyph(FT_Face face, uint32_t character) {
  if (FT_Get_Char_Index(face, character) == 0 ||
      FT_Load_Char(face, character, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP) != 0) {
    return {};
  }
  const FT_Bitmap& bitmap = face->glyph->bitmap;
  Glyph glyph = {.left = face->glyph->bitmap_left,
                 .top = Pixels(face->size->metrics.ascender) - face->glyph->bitmap_top,
                 .width = static_cast<int>(bitmap.width),
                 .height = static_cast<int>(bitmap.rows),
                 .advance = Pixels(face->glyph->advance.x)};
  for (ptrdiff_t y = 0; y < glyph.height; ++y) {
    const unsigned char* row = bitmap.buffer + y * bitmap.pitch;
    glyph.coverage.insert(glyph.coverage.end(), row, row + glyph.width);
  }
  return glyph;
}

}  // namespace

absl::StatusOr<Font> Font::Render(int size_pixels) {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) return absl::InternalError("FreeType cannot start");
  const std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> owner(library, FT_Done_FreeType);
  const auto bytes = static_cast<FT_Long>(reinterpret_cast<uintptr_t>(tilewire_font_end) -
                                          reinterpret_cast<uintptr_t>(tilewire_font_begin));
  FT_Face face = nullptr;  // The library owns it.
  if (FT_New_Memory_Face(library, tilewire_font_begin, bytes, 0, &face) != 0 ||
      FT_Set_Pixel_Sizes(face, 0, size_pixels) != 0) {
    return absl::InternalError("FreeType cannot read the font that was built in");
  }
  Font font;
  font.line_height_ = Pixels(face->size->metrics.ascender - face->size->metrics.descender);
  font.replacement_ = RenderGlyph(face, kReplacement);
  for (const auto& [first, last] : kRanges) {
    font.glyphs_.resize(last + 1);
    for (uint32_t character = first; character <= last; ++character) {
      font.glyphs_[character] = RenderGlyph(face, character);
    }
  }
  return font;
}

const Glyph& Font::GlyphOf(uint32_t character) const {
  return character < glyphs_.size() && glyphs_[character].advance > 0 ? glyphs_[character] : replacement_;
}

}  // namespace tilewire::font
