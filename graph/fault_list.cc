#include "graph/fault_list.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "graph/graph.h"

namespace tilewire::graph {
namespace {

// Bounds the memory that a text of nothing but mistakes can take: five for each node of the largest graph.
constexpr size_t kMostFaults = size_t{5} * kMaxGraphNodes;

// Enough to tell any two legal names apart, while an illegal one cannot swell every fault that cites it.
std::string Bounded(std::string_view name) { return std::string(name.substr(0, kMaxNameBytes)); }

// "UNKNOWN_OP" reads "unknown op".
std::string InWords(std::string_view reason) {
  std::string words;
  for (char c : reason) words += c == '_' ? ' ' : absl::ascii_tolower(c);
  return words;
}

}  // namespace

Place Place::OfNode(std::string_view name, int line) {
  return {.subject = "node " + Quoted(name), .node = Bounded(name), .line = line};
}

Place Place::Part(std::string_view kind, std::string_view name, int part_line) const {
  return {.subject = absl::StrFormat("%s %s %s", subject, kind, Quoted(name)),
          .node = node,
          .port = Bounded(name),
          .line = part_line > 0 ? part_line : line};
}

void FaultList::Add(const Place& place, std::string_view reason, std::string expected, std::string got,
                    std::string fix) {
  std::string message = absl::StrFormat("%s: %s: expected %s, got %s%s%s", place.subject, InWords(reason),
                                        expected, got, fix.empty() ? "" : "; ", fix);
  Add({.reason = std::string(reason),
       .node = place.node,
       .port = place.port,
       .expected = std::move(expected),
       .got = std::move(got),
       .fix = std::move(fix),
       .line = place.line,
       .message = std::move(message)});
}

void FaultList::Add(Fault fault) {
  if (faults_.size() < kMostFaults) {
    const int line = fault.line;
    faults_.emplace(line, std::move(fault));
  } else {
    ++unlisted_;
  }
}

absl::Status FaultList::ToStatus(const std::string& file) const {
  if (faults_.empty()) return absl::OkStatus();
  std::vector<Fault> sorted;
  for (const auto& [line, fault] : faults_) sorted.push_back(fault);
  if (unlisted_ > 0) {
    sorted.push_back(
        {.reason = "LIMIT_EXCEEDED",
         .message = absl::StrCat(unlisted_, " more faults are past the limit of ", kMostFaults)});
  }
  return FaultsToStatus(sorted, file);
}

absl::Status PastLimit(Limit limit, const std::string& file, int line, std::string_view kind) {
  FaultList faults;
  const auto add = [&](const std::string& most, const std::string& fix) {
    faults.Add({.subject = std::string(kind), .line = line}, "LIMIT_EXCEEDED", "at most " + most, "more",
               fix);
  };
  switch (limit) {
    case Limit::kTextBytes:
      add(absl::StrCat(kMaxGraphTextBytes / kMiB, " MiB of ", std::string(kind),
                       " text, with YAML aliases expanded"),
          absl::StrCat("make the ", std::string(kind), " smaller"));
      break;
    case Limit::kNodes: add(absl::StrCat(kMaxGraphNodes, " nodes"), "split the graph"); break;
    case Limit::kNesting:
      add(absl::StrCat(kMaxGraphNesting, " levels of nesting"), "remove the extra brackets");
      break;
  }
  return faults.ToStatus(file);
}

std::string Nearest(std::string_view name, std::span<const std::string> candidates) {
  const std::string clause = DidYouMean(name, candidates);
  if (clause.empty()) return "";
  const auto found = std::ranges::find_if(candidates, [&](const std::string& candidate) {
    return clause.ends_with(" " + Quoted(candidate) + "?");
  });
  return found == candidates.end() ? "" : *found;
}

std::string Suggestion(std::string_view name, std::span<const std::string> candidates,
                       std::string otherwise) {
  // YAML reads {value:10} as one word.
  if (const size_t colon = name.find(':');
      colon != name.npos && !Nearest(name.substr(0, colon), candidates).empty()) {
    return "put a space after the colon";
  }
  const std::string clause = DidYouMean(name, candidates);
  return clause.empty() ? std::move(otherwise) : clause.substr(clause.find("did"));
}

std::string OneOf(std::span<const std::string> names) {
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.first(names.size() - 1), ", "), " or ", names.back());
}

}  // namespace tilewire::graph
