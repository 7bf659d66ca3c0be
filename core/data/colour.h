// How a YUV image's samples stand for colours. Images of other formats always have the default tags.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/data/format.h"

namespace tilewire {

enum class ColourMatrix : uint8_t { kBt709, kBt601 };
enum class ColourRange : uint8_t { kFull, kLimited };

struct ColourTags {
  ColourMatrix matrix = ColourMatrix::kBt709;
  ColourRange range = ColourRange::kFull;

  bool operator==(const ColourTags&) const = default;
};

std::string Name(ColourMatrix matrix);
std::string Name(ColourRange range);
std::string ToString(ColourTags tags);  // Such as "bt601 limited".

bool IsYuv(Format format);

// An empty name is the default. Tags that a format has no use for are an error, unless they are the default.
absl::StatusOr<ColourTags> ParseColourTags(Format format, std::string_view matrix, std::string_view range);

}  // namespace tilewire
