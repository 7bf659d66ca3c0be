// Walks the nodes from producers to consumers. A value whose format a fault has put in doubt stays unknown,
// and nothing is said about its uses, so that one mistake gives one fault.
#include "graph/verifier.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/fault_list.h"
#include "graph/feedback.h"
#include "graph/input_spec.h"
#include "graph/params.h"
#include "graph/settings.h"
#include "graph/signature.h"
#include "graph/wiring.h"
#include "kernels/ops/control.h"
#include "kernels/ops/infer.h"

namespace tilewire::graph {
namespace {

// By the index of a delay that closes a cycle: what its cycle gave back when it was last walked.
using FedBack = std::map<int, ValueSpec>;

// A cycle whose specs have not settled after this many walks is a fault.
constexpr int kMostWalks = 4;

std::vector<ValueSpec> SpecsOf(const VerifiedGraph& graph, const std::vector<int>& values) {
  std::vector<ValueSpec> specs;
  for (int value : values) specs.push_back(graph.values[value].spec);
  return specs;
}

class Verifier {
 public:
  Verifier(const Graph& graph, const VerifyOptions& options, FedBack& fed_back)
      : graph_(graph), options_(options), fed_back_(fed_back) {}

  absl::StatusOr<VerifiedGraph> Run() && {
    CheckGraphSettings(graph_, options_, faults_);
    wiring_ = CheckWiring(graph_, options_.expanded, faults_);
    for (const Input& input : graph_.inputs) {
      const std::optional<ValueSpec> spec = CheckInput(input, options_, faults_);
      if (spec) result_.inputs.push_back(AddValue({input.name, *spec, kNone, input.constant}));
    }
    for (int index : wiring_.order) AddNode(index);
    for (const OpenCycle& cycle : open_cycles_) Close(cycle);
    TW_RETURN_IF_ERROR(faults_.ToStatus(options_.file));

    result_.name = graph_.name;
    for (const std::string& name : graph_.outputs) result_.outputs.push_back(known_values_.at(name));
    return std::move(result_);
  }

 private:
  // A delay whose first input has yet to be written.
  struct OpenCycle {
    int index = 0;     // In the graph,
    int position = 0;  // and in the result.
    ValueSpec spec;
  };

  int AddValue(VerifiedValue value) {
    const int index = static_cast<int>(result_.values.size());
    if (!wiring_.disputed.contains(value.name)) known_values_[value.name] = index;
    result_.values.push_back(std::move(value));
    return index;
  }

  void AddNode(int index) {
    const Node& node = graph_.nodes[index];
    const std::string& name = wiring_.node_names[index];
    const Place place = Place::OfNode(name, node.line);
    VerifiedNode verified = {.name = name, .op = CheckOp(node, options_, place, faults_)};
    CheckNodeSettings(graph_, node, place, verified, faults_);
    if (verified.op == nullptr) return;

    const ops::OpDef& op = *verified.op;
    const Place inputs_place = AtKey(place, node.key_lines, "inputs");
    const bool closes_cycle = wiring_.feedback.contains(index);
    const bool inputs_fit =
        CheckArity(op, node, place, faults_) && (closes_cycle || ConnectInputs(node, inputs_place, verified));
    std::optional<ops::Params> params = CheckParams(op, node, place, faults_);
    verified.tunable = CheckTunable(op, node, AtKey(place, node.key_lines, "tunable"), faults_);

    std::optional<ops::Signature> signature;
    if (inputs_fit && params && closes_cycle) {
      if (const std::optional<ValueSpec> spec = Suppose(index, inputs_place)) {
        signature = {.params = *std::move(params), .outputs = {*spec}};
        open_cycles_.push_back({index, static_cast<int>(result_.nodes.size()), *spec});
      }
    } else if (inputs_fit && params) {
      signature =
          Infer(op, Bound(op, {SpecsOf(result_, verified.inputs), *std::move(params)}), place, faults_);
    }
    if (signature && !CheckOutputsExist(op, *signature, node, place, faults_)) signature.reset();
    if (signature) verified.params = std::move(signature->params);
    ConnectOutputs(node, signature, verified);
    result_.nodes.push_back(std::move(verified));
  }

  // Where no model folder can be asked, an earlier answer stands, as in the parts that workers are given.
  ops::Signature Bound(const ops::OpDef& op, ops::Signature signature) const {
    const ops::OpDef* question = ops::QuestionFor(op, signature).op;
    if (question == nullptr || options_.expanded) return signature;
    if (options_.bind) {
      options_.bind(op, signature);
    } else if (!ops::HasFolderAnswer(*question, signature.params)) {
      signature.faults.push_back(ops::NoModelFolder(*question));
    }
    return signature;
  }

  int Find(const std::string& name) const {
    const auto known = known_values_.find(name);
    return known == known_values_.end() ? kNone : known->second;
  }

  // The spec that a delay is taken to give to its cycle.
  std::optional<ValueSpec> Suppose(int index, const Place& place) {
    const Node& node = graph_.nodes[index];
    if (node.inputs.size() > ops::kSeedPort) {
      const int seed = Find(node.inputs[ops::kSeedPort]);
      return seed == kNone ? std::nullopt : std::optional(result_.values[seed].spec);
    }
    if (fed_back_.contains(index)) return fed_back_.at(index);
    std::vector<ValueSpec> entering;
    for (const std::string& name : wiring_.feedback.at(index)) {
      if (Find(name) == kNone) return std::nullopt;
      entering.push_back(result_.values[Find(name)].spec);
    }
    if (node.outputs.empty()) return std::nullopt;
    std::optional<ValueSpec> guess = GuessFedBack(graph_, node.outputs[0], entering);
    if (!guess) {
      faults_.Add(place.Part("input", "seed"), "UNSEEDED_CYCLE",
                  "a value that shows the type and size of what the cycle carries",
                  "none, and no value of a suitable type enters the cycle",
                  "give the delay a second input, which it passes on in the first frame");
    }
    return guess;
  }

  // Checks what the cycle gives back against what was supposed, and connects the delay.
  void Close(const OpenCycle& cycle) {
    const Node& node = graph_.nodes[cycle.index];
    VerifiedNode& delay = result_.nodes[cycle.position];
    const int source = Find(node.inputs[0]);
    if (source == kNone) return;
    const ValueSpec& spec = result_.values[source].spec;
    const bool seeded = node.inputs.size() > ops::kSeedPort;
    if (!Agree(spec, cycle.spec)) {
      if (!seeded) fed_back_[cycle.index] = spec;
      const Place place = AtKey(Place::OfNode(delay.name, node.line), node.key_lines, "inputs");
      return faults_.Add(place.Part("input", "src"), "UNSUITABLE_INPUT",
                         ToString(cycle.spec) + (seeded ? ", like the seed" : ", as it gave to the cycle"),
                         ToString(spec) + " from " + Quoted(node.inputs[0]),
                         "make the cycle give back the type, format and size that it is given");
    }
    delay.inputs = {source};
    if (seeded) return delay.inputs.push_back(Find(node.inputs[ops::kSeedPort]));
    if (std::get<std::string>(delay.params.at("initial")) == "zero") return;
    for (const std::string& name : wiring_.feedback.at(cycle.index)) {
      const int value = Find(name);
      if (value != kNone && Agree(result_.values[value].spec, spec)) return delay.inputs.push_back(value);
    }
    delay.params["initial"] = std::string("zero");
  }

  // Returns whether every input is known and has a format that its port takes.
  bool ConnectInputs(const Node& node, const Place& place, VerifiedNode& verified) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const auto known = known_values_.find(node.inputs[i]);
      if (known == known_values_.end()) continue;
      const VerifiedValue& value = result_.values[known->second];
      if (CheckPort(verified.op->inputs[i], value.name, value.spec, place, faults_)) {
        verified.inputs.push_back(known->second);
      }
    }
    return verified.inputs.size() == node.inputs.size();
  }

  // Without a signature, a port that has only one format still lets the nodes that read it be checked.
  void ConnectOutputs(const Node& node, const std::optional<ops::Signature>& signature,
                      VerifiedNode& verified) {
    const std::vector<ops::PortDef>& ports = verified.op->outputs;
    verified.outputs.assign(ports.size(), kNone);
    for (size_t i = 0; i < std::min(ports.size(), node.outputs.size()); ++i) {
      const bool evident = ports[i].kind == Kind::kImage && ports[i].formats.size() == 1;
      if (node.outputs[i] == kUnconnected || (!signature && !evident)) continue;
      const ValueSpec spec = signature ? signature->outputs[i] : ValueSpec(ports[i].formats[0]);
      verified.outputs[i] = AddValue({node.outputs[i], spec, static_cast<int>(result_.nodes.size())});
    }
  }

  const Graph& graph_;
  const VerifyOptions& options_;
  FedBack& fed_back_;
  std::vector<OpenCycle> open_cycles_;
  FaultList faults_;
  Wiring wiring_;
  absl::flat_hash_map<std::string, int> known_values_;
  VerifiedGraph result_;
};

VerifiedNode* FindNode(VerifiedGraph& graph, const std::string& name, FaultList& faults) {
  const auto found = std::ranges::find(graph.nodes, name, &VerifiedNode::name);
  if (found != graph.nodes.end()) return &*found;
  std::vector<std::string> names;
  for (const VerifiedNode& node : graph.nodes) names.push_back(node.name);
  faults.Add(Place::OfNode(name, 0), "UNKNOWN_NODE", "the name of one of the graph's nodes", Quoted(name),
             Suggestion(name, names, "a node without a `name` takes its first output's"));
  return nullptr;
}

void TuneNode(const VerifiedGraph& graph, VerifiedNode& node, const std::string& name, const Literal& literal,
              FaultList& faults) {
  const Place place = Place::OfNode(node.name, 0);
  const ops::ParamDef* param = FindParam(*node.op, name);
  if (param == nullptr || std::ranges::count(node.tunable, param->name) == 0) {
    const std::string otherwise = "only what the node lists under `tunable` can change in a stream";
    faults.Add(place.Part("parameter", name), "NOT_TUNABLE",
               node.tunable.empty() ? "a node with a `tunable` list" : OneOf(node.tunable), Quoted(name),
               param ? otherwise : Suggestion(name, node.tunable, otherwise));
    return;
  }
  std::optional<ops::ParamValue> value = CheckParam(*param, literal, place, faults);
  if (!value) return;
  ops::Signature tuned = {SpecsOf(graph, node.inputs), node.params};
  tuned.params[param->name] = *std::move(value);
  if (std::optional<ops::Signature> checked = Infer(*node.op, std::move(tuned), place, faults)) {
    node.params = std::move(checked->params);
  }
}

}  // namespace

absl::StatusOr<VerifiedGraph> Verify(const Graph& graph, const VerifyOptions& options) {
  if (graph.nodes.size() > kMaxGraphNodes) {
    return PastLimit(Limit::kNodes, options.file, graph.nodes[kMaxGraphNodes].line);
  }
  FedBack fed_back;
  for (int walks = 1;; ++walks) {
    const FedBack supposed = fed_back;
    absl::StatusOr<VerifiedGraph> result = Verifier(graph, options, fed_back).Run();
    if (fed_back == supposed || walks == kMostWalks) return result;
  }
}

absl::Status Tune(VerifiedGraph& graph, const std::string& node, const std::string& param,
                  const Literal& value) {
  FaultList faults;
  if (VerifiedNode* found = FindNode(graph, node, faults)) TuneNode(graph, *found, param, value, faults);
  return faults.ToStatus();
}

}  // namespace tilewire::graph
