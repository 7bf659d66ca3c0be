#include "server/planner/pins.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "kernels/ops/infer.h"

namespace tilewire::planner {
namespace {

template <typename T>
bool Allows(const std::vector<T>& allowed, const T& wanted) {
  return allowed.empty() || std::ranges::find(allowed, wanted) != allowed.end();
}

// Remembers whether some worker lacks an op or a format.
template <typename T>
class Rarity {
 public:
  Rarity(std::span<const Worker* const> workers, std::vector<T> Worker::* list)
      : workers_(workers), list_(list) {}

  bool IsRare(const T& wanted) {
    const auto [entry, is_new] = known_.try_emplace(wanted);
    if (!is_new) return entry->second;
    const auto lacks = [&](const Worker* worker) { return !Allows(worker->*list_, wanted); };
    return entry->second = std::ranges::any_of(workers_, lacks);
  }

 private:
  const std::span<const Worker* const> workers_;
  std::vector<T> Worker::* const list_;
  std::map<T, bool> known_;
};

bool HasOp(const Worker& worker, const Pin& pin) {
  if (pin.plugin_version.empty()) return Allows(worker.ops, pin.op);
  const auto found = worker.plugin_ops.find(pin.op);
  return found != worker.plugin_ops.end() && found->second == pin.plugin_version;
}

bool HasModel(const Worker& worker, const Pin& pin) {
  return std::ranges::binary_search(worker.models, pin.model) &&
         std::ranges::count(worker.runtimes, pin.runtime) > 0;
}

}  // namespace

bool Chooses(const Pin& pin, const Worker& worker) {
  if (!pin.target.empty() && pin.target != worker.target) return false;
  return pin.worker.empty() || pin.worker == worker.name || std::ranges::count(worker.labels, pin.worker) > 0;
}

bool Fits(const Worker& worker, const Pin& pin) {
  if (worker.accelerator && pin.declines.contains(worker.accelerator->key())) return false;
  if (!pin.op.empty() && !HasOp(worker, pin)) return false;
  if (!pin.model.empty() && !HasModel(worker, pin)) return false;
  if (!std::ranges::all_of(pin.formats, [&](Format format) { return Allows(worker.formats, format); }))
    return false;
  return Chooses(pin, worker);
}

std::vector<Pin> PinsOfNodes(const LiveGraph& live, const std::string& target,
                             std::span<const Worker* const> workers) {
  Rarity ops(workers, &Worker::ops);
  Rarity formats(workers, &Worker::formats);
  std::vector<Pin> pins;
  for (const graph::VerifiedNode& node : live.graph.nodes) {
    Pin& pin = pins.emplace_back(Pin{node.worker, node.target});
    if (!ByUser(pin)) pin.target = target;
    pin.plugin_version = node.op->plugin_version;
    if (!pin.plugin_version.empty() || ops.IsRare(node.op->name)) pin.op = node.op->name;
    if (node.op->name == ops::kInferOp) {
      pin.model = std::get<std::string>(node.params.at(ops::kModelParam));
      pin.runtime = std::get<std::string>(node.params.at(ops::kRuntimeParam));
    }
    std::set<Format> rare;
    for (const std::vector<int>* ports : {&node.inputs, &node.outputs}) {
      for (int value : *ports) {
        if (value == graph::kNone) continue;
        if (const Format format = live.graph.values[value].spec.format; formats.IsRare(format))
          rare.insert(format);
      }
    }
    pin.formats.assign(rare.begin(), rare.end());
  }
  return pins;
}

std::string Describe(const Pin& pin) {
  if (pin == Pin{}) return "any worker";
  std::string text = "a worker";
  if (!pin.worker.empty()) text += " named or labelled " + Quoted(pin.worker);
  if (!pin.target.empty()) text += " of target " + Quoted(pin.target);
  std::vector<std::string> abilities;
  if (!pin.op.empty()) abilities.push_back("op " + Quoted(pin.op));
  if (!pin.plugin_version.empty()) abilities[0] += " in its plugin's version " + Quoted(pin.plugin_version);
  if (!pin.model.empty()) abilities.push_back("model " + Quoted(pin.model) + " under " + pin.runtime);
  for (Format format : pin.formats) abilities.push_back("format " + Name(format));
  if (abilities.empty() && !pin.declines.empty()) return text + " that does not decline it";
  return abilities.empty() ? text : text + " that supports " + absl::StrJoin(abilities, " and ");
}

}  // namespace tilewire::planner
