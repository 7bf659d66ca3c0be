#include "core/data/colour.h"

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire {
namespace {

template <typename Tag>
absl::StatusOr<Tag> ParseTag(const char* field, std::string_view name, Tag usual, Tag other) {
  if (name.empty() || SameName(name, Name(usual))) return usual;
  if (SameName(name, Name(other))) return other;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s %s is not known; use '%s' or '%s'", field, Quoted(name), Name(usual), Name(other)));
}

}  // namespace

std::string Name(ColourMatrix matrix) { return matrix == ColourMatrix::kBt709 ? "bt709" : "bt601"; }

std::string Name(ColourRange range) { return range == ColourRange::kFull ? "full" : "limited"; }

std::string ToString(ColourTags tags) { return Name(tags.matrix) + " " + Name(tags.range); }

bool IsYuv(Format format) { return Info(format).channels.front().name == 'y'; }

absl::StatusOr<ColourTags> ParseColourTags(Format format, std::string_view matrix, std::string_view range) {
  ColourTags tags;
  TW_ASSIGN_OR_RETURN(tags.matrix,
                      ParseTag("color_matrix", matrix, ColourMatrix::kBt709, ColourMatrix::kBt601));
  TW_ASSIGN_OR_RETURN(tags.range, ParseTag("color_range", range, ColourRange::kFull, ColourRange::kLimited));
  if (IsYuv(format) || tags == ColourTags{}) return tags;
  return absl::InvalidArgumentError(absl::StrFormat(
      "only YUV formats take color_matrix and color_range, not %s; leave them out", Name(format)));
}

}  // namespace tilewire
