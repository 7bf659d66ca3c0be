#include "kernels/ops/class_names.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace tilewire::ops {

ParamDef LabelsParam() {
  return {.name = kLabelsParam,
          .type = ParamType::kText,
          .doc = "NAME, for the file NAME.labels.txt in a worker's model folder. It replaces `class_names`.",
          .derived = true};
}

ParamDef ClassNamesParam() {
  return {.name = kClassNamesParam,
          .type = ParamType::kLines,
          .doc = "The name of each class, from class 0.",
          .derived = true};
}

std::vector<std::string> ClassNames(const Params& params) {
  const auto found = params.find(kClassNamesParam);
  if (found == params.end()) return {};
  std::vector<std::string> names = absl::StrSplit(std::get<std::string>(found->second), '\n');
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

}  // namespace tilewire::ops
