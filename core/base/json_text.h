#pragma once

#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "core/base/names.h"

namespace tilewire {

// `text`, made printable, in double quotes with its quotes and backslashes escaped. JSON and DOT both read
// it.
inline std::string DoubleQuoted(std::string_view text) {
  return '"' + absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
}

}  // namespace tilewire
