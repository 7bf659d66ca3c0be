#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tilewire::graph {

// A file's bytes, up to a little past the limit on text. An error has only the system's words for its cause.
absl::StatusOr<std::string> ReadYamlFile(const std::filesystem::path& path);

// Turns a file's bytes into text that yaml-cpp reads rightly and quickly, with every line where it was: UTF-8
// without a byte-order mark, plain line ends, and none of the JSON that it mishandles. Refuses binary data,
// tabs that indent YAML, and input that is plainly past a limit. Messages name the `file` and its `kind`.
absl::StatusOr<std::string> PrepareYamlText(std::string_view bytes, const std::string& file,
                                            std::string_view kind);

// The refusal of text that is not YAML or JSON.
absl::Status SyntaxError(const std::string& file, int line, std::string got, std::string fix);

}  // namespace tilewire::graph
