// Collects faults and words them alike, for the reader and the verifier.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graph/fault.h"

namespace tilewire::graph {

// Where in a graph a fault lies.
struct Place {
  std::string subject = "graph";  // Such as "node 'blur' input 'src'".
  std::string node;
  std::string port;
  int line = 0;

  static Place OfNode(std::string_view name, int line);

  // A part of this place, such as ("parameter", "scale"). A line of 0 keeps this place's.
  Place Part(std::string_view kind, std::string_view name, int part_line = 0) const;
};

class FaultList {
 public:
  // Users' text in the arguments is already quoted.
  void Add(const Place& place, std::string_view reason, std::string expected, std::string got,
           std::string fix);
  void Add(Fault fault);

  bool empty() const { return faults_.empty(); }
  size_t size() const { return faults_.size() + unlisted_; }

  // As `FaultsToStatus`, in the order of the lines; OK if there are none.
  absl::Status ToStatus(const std::string& file = "") const;

 private:
  std::multimap<int, Fault> faults_;  // By line, then in the order found.
  size_t unlisted_ = 0;               // Found after the list was full.
};

// The refusal of a graph, or of another `kind` of document, that is past a stated limit.
enum class Limit { kTextBytes, kNodes, kNesting };
absl::Status PastLimit(Limit limit, const std::string& file = "", int line = 0,
                       std::string_view kind = "graph");

// The candidate that `name` is probably a misspelling of, or "".
std::string Nearest(std::string_view name, std::span<const std::string> candidates);

// "did you mean 'x'?" if a candidate is near to `name`, else `otherwise`.
std::string Suggestion(std::string_view name, std::span<const std::string> candidates, std::string otherwise);

// "a", "a or b", "a, b or c".
std::string OneOf(std::span<const std::string> names);

}  // namespace tilewire::graph
