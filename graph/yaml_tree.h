// A YAML or JSON document as a tree with lines. Unlike yaml-cpp's own, it keeps repeated keys, and it is
// built within the limits on size and nesting, aliases included.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tilewire::graph {

struct YamlNode {
  enum class Kind { kNull, kScalar, kList, kMapping };

  Kind kind = Kind::kNull;
  int line = 0;
  bool plain = false;  // A scalar with no quotes and no tag.
  std::string text;
  std::vector<std::shared_ptr<const YamlNode>> children;  // In a mapping, keys and values by turns.
};

// The one document in `bytes`; a null node if there is none. Messages name the `file` and its `kind`, such as
// "graph".
absl::StatusOr<std::shared_ptr<const YamlNode>> ParseYaml(std::string_view bytes, const std::string& file,
                                                          std::string_view kind);

}  // namespace tilewire::graph
