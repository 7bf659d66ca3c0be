#include "cli/lab/external_policy.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/json.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/media/file.h"
#include "graph/yaml_tree.h"

namespace tilewire::cli {
namespace {

using graph::YamlNode;

double Milliseconds(int64_t time_ns) { return static_cast<double>(time_ns) / 1e6; }

void AppendCandidate(std::string* json, const planner::Candidate& candidate) {
  const planner::Worker& worker = *candidate.worker;
  absl::StrAppendFormat(
      json,
      R"({"name":%s,"target":%s,"host":%s,"threads":%d,"watts":%.9g,"streams":%d,"load":%.9g,)"
      R"("added_load":%.9g,"compute_ms":%.9g,"latency_ms":%.9g,"last_turn":%d})",
      DoubleQuoted(worker.name), DoubleQuoted(worker.target), DoubleQuoted(worker.host), worker.threads,
      worker.watts, candidate.streams, candidate.load, candidate.added_load,
      Milliseconds(candidate.compute_ns), Milliseconds(candidate.latency_ns), candidate.last_turn);
}

std::string Question(const planner::Choice& choice) {
  const planner::Request& request = choice.request;
  return absl::StrFormat(
      R"({"turn":%d,"stream":{"rate":%.9g,"deadline_ms":%.9g,"guaranteed":%s},"workers":[%s]})", choice.turn,
      request.frame_rate, Milliseconds(request.deadline_ns), request.guaranteed ? "true" : "false",
      absl::StrJoin(choice.candidates, ",", AppendCandidate));
}

// Null unless the answer has the right form.
const YamlNode* FindRanking(const YamlNode& answer) {
  const auto& parts = answer.children;
  const bool fits = answer.kind == YamlNode::Kind::kMapping && parts.size() == 2 &&
                    parts[0]->text == "ranking" && parts[1]->kind == YamlNode::Kind::kList;
  return fits ? parts[1].get() : nullptr;
}

absl::StatusOr<std::vector<int>> ReadAnswer(const std::string& line, const planner::Choice& choice) {
  const absl::StatusOr<std::shared_ptr<const YamlNode>> answer = graph::ParseYaml(line, "", "answer");
  const YamlNode* ranking = answer.ok() ? FindRanking(**answer) : nullptr;
  if (ranking == nullptr) {
    return absl::AbortedError(absl::StrFormat(
        R"(answered %s; expected one line such as {"ranking": ["a", "b"]}, and all else on stderr)",
        Quoted(line)));
  }
  std::vector<std::string> names;
  for (const planner::Candidate& candidate : choice.candidates) names.push_back(candidate.worker->name);
  std::vector<int> indices;
  for (const auto& item : ranking->children) {
    const auto index = static_cast<int>(std::ranges::find(names, item->text) - names.begin());
    if (index == std::ssize(names)) {
      return absl::AbortedError(
          absl::StrFormat("ranked %s, which is not the name of a worker in the question%s",
                          Quoted(item->text), DidYouMean(item->text, names)));
    }
    if (std::ranges::count(indices, index) > 0)
      return absl::AbortedError("ranked " + Quoted(item->text) + " twice");
    indices.push_back(index);
  }
  return indices;
}

}  // namespace

absl::StatusOr<std::vector<int>> ExternalPolicy::Rank(const planner::Choice& choice) const {
  TW_RETURN_IF_ERROR(error_);
  const absl::StatusOr<std::string> line = program_->Ask(Question(choice), timeout_);
  absl::StatusOr<std::vector<int>> ranking = line.ok() ? ReadAnswer(*line, choice) : line.status();
  if (ranking.ok()) return ranking;
  return error_ = absl::AbortedError(
             absl::StrFormat("the policy %s %s", media::QuotedPath(path_), ranking.status().message()));
}

}  // namespace tilewire::cli
