#include "graph/settings.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "graph/target_names.h"
#include "graph/wiring.h"

namespace tilewire::graph {
namespace {

// Searching for near names is linear, so only this many unknown inputs get a suggestion.
constexpr int kMostInputSuggestions = 4;

Place KeyPlace(const Place& owner, const KeyLines& lines, std::string_view key) {
  Place place = AtKey(owner, lines, key);
  if (place.port.empty()) place.port = key;
  return place;
}

void CheckBorder(const std::string& border, int64_t value, const Place& owner, const KeyLines& lines,
                 FaultList& faults) {
  CheckChoice(border, {"replicate", "constant", "undefined"}, "UNKNOWN_BORDER",
              KeyPlace(owner, lines, "border"), faults);
  if (std::in_range<int32_t>(value)) return;
  faults.Add(KeyPlace(owner, lines, "border_value"), "INVALID_BORDER_VALUE", "a 32-bit signed integer",
             absl::StrCat(value), "use a pixel value");
}

void CheckSizedInputsExist(const Graph& graph, const VerifyOptions& options, FaultList& faults) {
  std::vector<std::string> names;
  for (const Input& input : graph.inputs) names.push_back(input.name);
  const absl::flat_hash_set<std::string_view> declared(names.begin(), names.end());
  int unknown = 0;
  for (const auto& [name, size] : options.sizes) {
    if (declared.contains(name)) continue;
    const std::span candidates(names.data(), ++unknown <= kMostInputSuggestions ? names.size() : 0);
    faults.Add(Place().Part("input", name), "UNKNOWN_INPUT", "the name of one of the graph's inputs",
               Quoted(name), Suggestion(name, candidates, "leave it out"));
  }
}

}  // namespace

std::string CheckChoice(const std::string& word, const std::vector<std::string>& choices, const char* reason,
                        const Place& place, FaultList& faults) {
  if (word.empty()) return "";
  for (const std::string& choice : choices) {
    if (word.size() <= kMaxNameBytes && SameName(word, choice)) return choice;
  }
  faults.Add(place, reason, OneOf(choices), Quoted(word),
             Suggestion(word, choices, "change it or leave it out"));
  return "";
}

void CheckGraphSettings(const Graph& graph, const VerifyOptions& options, FaultList& faults) {
  if (!graph.name.empty()) {
    CheckName(graph.name, "a graph's name", KeyPlace({}, graph.key_lines, "name"), faults);
  }
  CheckBorder(graph.border, graph.border_value, {}, graph.key_lines, faults);
  CheckSizedInputsExist(graph, options, faults);
}

void CheckNodeSettings(const Graph& graph, const Node& node, const Place& place, VerifiedNode& verified,
                       FaultList& faults) {
  CheckBorder(node.border, node.border_value.value_or(0), place, node.key_lines, faults);
  const std::string& border = node.border.empty() ? graph.border : node.border;
  verified.constant_border = border.size() <= kMaxNameBytes && SameName(border, "constant");
  if (verified.constant_border) verified.border_value = node.border_value.value_or(graph.border_value);

  verified.target = CheckChoice(node.target, TargetNames(), "UNKNOWN_TARGET",
                                KeyPlace(place, node.key_lines, "target"), faults);
  if (!node.worker.empty()) {
    CheckName(node.worker, "a worker's name", KeyPlace(place, node.key_lines, "worker"), faults);
  }
  verified.worker = node.worker;
}

}  // namespace tilewire::graph
