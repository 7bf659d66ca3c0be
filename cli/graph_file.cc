#include "cli/graph_file.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/overrides.h"
#include "graph/reader.h"

namespace tilewire::cli {
namespace {

absl::StatusOr<graph::Size> ParseSize(const std::string& text) {
  const std::vector<std::string> sides = absl::StrSplit(text, absl::ByAnyChar("xX"));
  graph::Size size;
  if (sides.size() != 2 || !absl::SimpleAtoi(sides[0], &size.width) ||
      !absl::SimpleAtoi(sides[1], &size.height)) {
    return absl::InvalidArgumentError("expected WIDTHxHEIGHT, such as 1920x1080");
  }
  TW_RETURN_IF_ERROR(MakeImageSpec(Format::kU8, size.width, size.height).status());
  return size;
}

bool HasSize(const graph::Input& input) {
  return input.type.empty() || SameName(input.type, Name(Kind::kImage)) ||
         SameName(input.type, Name(Kind::kPyramid));
}

}  // namespace

Flags GraphFlags::Declare() {
  return {{"GRAPH", &path, "", "A graph file, YAML or JSON", /*required=*/true},
          {"--set", &settings, "NODE.PARAM=VALUE", "Override a parameter of the graph"}};
}

Flag SizeFlag(std::vector<std::string>* sizes) {
  return {"--size", sizes, "[NAME=]WxH", "The size of one image or pyramid, or of all that declare none"};
}

absl::StatusOr<GraphFile> GraphFile::Load(const GraphFlags& flags) {
  TW_ASSIGN_OR_RETURN(graph::Graph graph, graph::ReadGraphFile(flags.path));
  for (const std::string& setting : flags.settings) {
    const absl::Status status = graph::ApplyOverride(setting, graph).status();
    if (!status.ok()) return WithContext(status, "--set " + Quoted(setting));
  }
  return GraphFile{flags.path, std::move(graph)};
}

absl::StatusOr<graph::VerifiedGraph> GraphFile::Verify(const Sizes& sizes) const {
  return graph::Verify(graph, {.sizes = sizes, .file = path}, plugins);
}

absl::StatusOr<graph::VerifiedGraph> GraphFile::VerifySized(const Sizes& sizes) const {
  TW_ASSIGN_OR_RETURN(graph::VerifiedGraph verified, Verify(sizes));
  for (const int input : verified.inputs) {
    if (verified.values[input].spec.sized()) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("this needs the size of input %s; add --size WxH, such as --size 1920x1080",
                        Quoted(verified.values[input].name)));
  }
  return verified;
}

absl::StatusOr<Sizes> GraphFile::ParseSizes(const std::vector<std::string>& arguments) const {
  // A size that has no input to fill is held against those declared, so that a contradiction is reported.
  const bool all_declared = std::ranges::all_of(
      graph.inputs, [](const graph::Input& input) { return input.width || !HasSize(input); });
  Sizes sizes;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.rfind('=');
    const bool named = equals != argument.npos;
    const absl::StatusOr<graph::Size> size = ParseSize(named ? argument.substr(equals + 1) : argument);
    if (!size.ok()) return WithContext(size.status(), "--size " + Quoted(argument));
    if (named) sizes[argument.substr(0, equals)] = *size;
    for (const graph::Input& input : graph.inputs) {
      if (named && !HasSize(input) && input.name == argument.substr(0, equals)) {
        return absl::InvalidArgumentError(
            absl::StrFormat("--size %s: only images and pyramids take a size, not type %s", Quoted(argument),
                            Quoted(input.type)));
      }
      if (!named && HasSize(input) && (all_declared || !input.width)) sizes.emplace(input.name, *size);
    }
  }
  return sizes;
}

}  // namespace tilewire::cli
