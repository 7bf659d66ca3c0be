#include "cli/run/bindings.h"

#include <filesystem>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "core/base/passwords.h"
#include "core/base/status_macros.h"

namespace tilewire::cli {
namespace {

struct Side {
  const char* noun;
  const char* flag;
  bool files_exist;
};
constexpr Side kInputs = {"input", "-i", true};
constexpr Side kOutputs = {"output", "-o", false};

// Text before an '=' is taken for a mistyped name, unless it is plainly part of a path.
bool LooksNamed(const std::string& argument, const Side& side) {
  const size_t equals = argument.find('=');
  if (equals == argument.npos || argument.find('/') < equals) return false;
  std::error_code error;
  return !side.files_exist || !std::filesystem::exists(argument, error);
}

absl::Status Unmatched(const std::string& argument, const std::vector<Binding>& bindings, const Side& side) {
  std::vector<std::string> names;
  for (const Binding& binding : bindings) names.push_back(binding.value->name);
  const std::string listed = Printable(absl::StrJoin(names, ", "));
  if (!LooksNamed(argument, side)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%1$s %2$s: the graph has several %3$ss (%4$s); write %1$s NAME=FILE", side.flag,
                        Quoted(HidePasswords(argument)), side.noun, listed));
  }
  const std::string name = argument.substr(0, argument.find('='));
  const std::string hint = DidYouMean(name, names);
  return absl::InvalidArgumentError(
      absl::StrFormat("%s: the graph has no %s %s, only %s%s", side.flag, side.noun, Quoted(name), listed,
                      hint.empty() ? "; if that is part of a file's name, start it with ./" : hint));
}

absl::StatusOr<std::vector<Binding>> Bind(const graph::VerifiedGraph& graph, const std::vector<int>& values,
                                          const std::vector<std::string>& arguments, const Side& side) {
  std::vector<Binding> bindings;
  for (int value : values) bindings.push_back({&graph.values[value]});
  for (const std::string& argument : arguments) {
    auto binding = std::ranges::find_if(bindings, [&](const Binding& candidate) {
      return argument.starts_with(candidate.value->name + "=");
    });
    std::string path = argument;
    if (binding != bindings.end()) {
      path.erase(0, binding->value->name.size() + 1);
    } else if (bindings.size() == 1 && !LooksNamed(argument, side)) {
      binding = bindings.begin();
    } else {
      return Unmatched(argument, bindings, side);
    }
    if (path.empty()) {
      return absl::InvalidArgumentError(absl::StrFormat("%s %s names no file", side.flag, Quoted(argument)));
    }
    binding->paths.push_back(path);
  }
  return bindings;
}

absl::Status NoFileFor(const Binding& binding, const Side& side) {
  return absl::InvalidArgumentError(absl::StrFormat("%s %s has no file; add %s %s=FILE", side.noun,
                                                    Quoted(binding.value->name), side.flag,
                                                    Printable(binding.value->name)));
}

}  // namespace

absl::StatusOr<std::vector<Binding>> BindInputs(const graph::VerifiedGraph& graph,
                                                const std::vector<std::string>& arguments) {
  TW_ASSIGN_OR_RETURN(std::vector<Binding> bindings, Bind(graph, graph.inputs, arguments, kInputs));
  for (const Binding& binding : bindings) {
    if (binding.paths.empty()) return NoFileFor(binding, kInputs);
  }
  return bindings;
}

absl::StatusOr<std::vector<Binding>> BindOutputs(const graph::VerifiedGraph& graph,
                                                 const std::vector<std::string>& arguments) {
  TW_ASSIGN_OR_RETURN(std::vector<Binding> bindings, Bind(graph, graph.outputs, arguments, kOutputs));
  if (arguments.empty()) return NoFileFor(bindings[0], kOutputs);
  for (const Binding& binding : bindings) {
    if (binding.paths.size() > 1) {
      return absl::InvalidArgumentError(absl::StrFormat("output %s is given %d files; give it one",
                                                        Quoted(binding.value->name), binding.paths.size()));
    }
  }
  std::erase_if(bindings, [](const Binding& binding) { return binding.paths.empty(); });
  return bindings;
}

}  // namespace tilewire::cli
