// Nodes are drawn from the op table and kept if the op's own rules accept them, so a new op is covered at
// once.
#include "tests/testing/random_graph.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "graph/literal.h"
#include "kernels/ops/op_def.h"
#include "tests/testing/random.h"
#include "tests/testing/random_params.h"

namespace tilewire::test {
namespace {

class GraphMaker {
 public:
  GraphMaker(uint32_t seed, const RandomGraphOptions& options) : random_(seed), options_(options) {
    graph_.name = absl::StrCat("random_", seed);
  }

  graph::Graph Make() && {
    if (random_.OneIn(3)) {
      graph_.border = "constant";
      graph_.border_value = BorderValue();
    }
    const int64_t nodes = random_.Between((options_.max_nodes + 1) / 2, options_.max_nodes);
    while (std::ssize(graph_.nodes) < nodes) {
      const int64_t room = nodes - std::ssize(graph_.nodes);
      if (room >= 4 && random_.OneIn(12)) {
        AddEdgeThinning();
      } else if (room >= 3 && random_.OneIn(12)) {
        AddEdgeThreshold();
      } else if (options_.every_op && room >= 4 && random_.OneIn(12)) {
        AddTracking();
      } else if (options_.every_op && room >= 2 && random_.OneIn(12)) {
        TryNode(*ops::FindOp("laplacian_reconstruct"), TryNode(*ops::FindOp("laplacian_pyramid"), {}));
      } else {
        const ops::OpDef& op = ops::AllOps()[random_.Between(0, std::ssize(ops::AllOps()) - 1)];
        if (IsDrawn(op)) TryNode(op, {});
      }
    }
    ChooseOutputs();
    return std::move(graph_);
  }

 private:
  struct Value {
    std::string name;
    ValueSpec spec;
    bool is_input = false;
    bool is_read = false;
  };

  bool IsDrawn(const ops::OpDef& op) const {
    const auto can_be_fed = [&](const ops::PortDef& port) {
      return port.optional || port.kind.value_or(Kind::kImage) == Kind::kImage ||
             std::ranges::any_of(values_, [&](const Value& value) { return Suits(value.spec, port); });
    };
    if (IsTestedApart(op) || !std::ranges::all_of(op.inputs, can_be_fed)) return false;
    return options_.every_op || (op.body && std::ranges::none_of(op.inputs, &ops::PortDef::whole));
  }

  static bool Suits(const ValueSpec& spec, const ops::PortDef& port) {
    return spec.kind == port.kind.value_or(Kind::kImage) && std::ranges::count(port.formats, spec.format) > 0;
  }

  int64_t BorderValue() { return random_.Pick<int64_t>({0, 0, 7, 128, 255, 300, -5, 40'000, -40'000}); }

  // A value for `port`, of the given size if there is one. Makes a new input if need be.
  int FindValue(const ops::PortDef& port, ImageSpec size) {
    std::vector<int> candidates;
    for (int i = 0; i < values_.size(); ++i) {
      const ValueSpec& spec = values_[i].spec;
      if (!Suits(spec, port)) continue;
      if (spec.kind == Kind::kImage && size.sized() &&
          (spec.width != size.width || spec.height != size.height))
        continue;
      const int weight = values_[i].is_read ? 1 : 5;  // Favours depth, and still gives diamonds.
      candidates.insert(candidates.end(), weight, i);
    }
    const bool fresh =
        random_.OneIn(port.formats.size() > 2 ? 2 : 12);  // Rare formats arrive only as inputs.
    if (!candidates.empty() && (!fresh || port.kind.value_or(Kind::kImage) != Kind::kImage))
      return random_.Pick(candidates);
    if (!size.sized()) size = {Format::kU8, options_.width, options_.height};
    std::vector<Format> formats = port.formats;
    std::erase_if(formats,
                  [&](Format format) { return !MakeImageSpec(format, size.width, size.height).ok(); });
    size.format = random_.Pick(formats);
    values_.push_back({absl::StrCat("in", values_.size()), ValueSpec(size), /*is_input=*/true});
    return static_cast<int>(values_.size()) - 1;
  }

  // Fills the ports after those in `inputs`. Returns false if channels of that size cannot be combined.
  bool FindOtherInputs(const ops::OpDef& op, const ops::Params& params, std::vector<int>& inputs) {
    size_t ports = std::ranges::count(op.inputs, false, &ops::PortDef::optional);
    ImageSpec size = values_[inputs[0]].spec;
    if (op.name == "channel_combine") {
      const Format format = *ParseFormat(std::get<std::string>(params.at("output_format")));
      if (!MakeImageSpec(format, size.width, size.height).ok()) return false;
      ports = Info(format).channels.size();
      size.width /= Info(format).width_multiple;
      size.height /= Info(format).height_multiple;
    }
    while (inputs.size() < ports) inputs.push_back(FindValue(op.inputs[inputs.size()], size));
    return true;
  }

  // Returns the node's outputs, or none if no draw suited the op. `given` are its first inputs.
  std::vector<int> TryNode(const ops::OpDef& op, const std::vector<int>& given) {
    const size_t earlier_values = values_.size();
    for (int attempt = 0; attempt < 20; ++attempt) {
      std::vector<int> inputs = given;
      if (inputs.empty()) inputs.push_back(FindValue(op.inputs[0], {}));
      ops::Signature signature = {
          .params = RandomParams(op, values_[inputs[0]].spec, options_.large_windows, random_)};
      if (FindOtherInputs(op, signature.params, inputs)) {
        const ops::Params params = signature.params;
        for (int input : inputs) signature.inputs.push_back(values_[input].spec);
        op.infer(signature);
        if (signature.faults.empty()) return AddNode(op, inputs, params, signature.outputs);
      }
      values_.resize(earlier_values);
    }
    return {};
  }

  std::vector<int> AddNode(const ops::OpDef& op, const std::vector<int>& inputs, const ops::Params& params,
                           const std::vector<ValueSpec>& specs) {
    graph::Node node = {.op = op.name, .name = absl::StrCat("n", graph_.nodes.size(), "_", op.name)};
    for (int input : inputs) {
      node.inputs.push_back(values_[input].name);
      values_[input].is_read = true;
    }
    for (const auto& [name, value] : params) node.params[name] = graph::ToLiteral(value);
    for (const ops::ParamDef& param : op.params) {
      if (param.tunable && random_.OneIn(4)) node.tunable.push_back(param.name);
    }
    if (random_.OneIn(3))
      node.border = random_.Pick<std::string>({"replicate", "constant", "constant", "undefined"});
    if (random_.OneIn(3)) node.border_value = BorderValue();
    std::vector<int> outputs;
    for (const ValueSpec& spec : specs) {
      outputs.push_back(static_cast<int>(values_.size()));
      node.outputs.push_back(values_.emplace_back(Value{absl::StrCat("v", values_.size()), spec}).name);
    }
    graph_.nodes.push_back(std::move(node));
    return outputs;
  }

  std::vector<int> AddGradient() {
    return TryNode(
        *ops::FindOp(random_.Pick<std::string>({"sobel_3x3", "sobel_3x3", "prewitt_3x3", "roberts_2x2"})),
        {});
  }

  void AddEdgeThreshold() {
    TryNode(*ops::FindOp("threshold"), TryNode(*ops::FindOp("magnitude"), AddGradient()));
  }

  void AddEdgeThinning() {
    const std::vector<int> gradient = AddGradient();
    const int phase = TryNode(*ops::FindOp("phase"), gradient).at(0);
    const int magnitude = TryNode(*ops::FindOp("magnitude"), gradient).at(0);
    TryNode(*ops::FindOp("non_max_suppression_directional"), {phase, magnitude});
  }

  void AddTracking() {
    const ops::OpDef& pyramid = *ops::FindOp("gaussian_pyramid");
    const int before = FindValue(pyramid.inputs[0], {});
    const int after = FindValue(pyramid.inputs[0], values_[before].spec);
    const ops::Params params = {{"levels", random_.Between(1, 3)}};
    const ValueSpec spec = PyramidSpec(
        values_[before].spec, static_cast<int>(std::get<int64_t>(params.at("levels"))), PyramidScale::kHalf);
    const std::string detector = random_.OneIn(2) ? "fast_corners" : "harris_corners";
    TryNode(*ops::FindOp("optical_flow_pyr_lk"),
            {AddNode(pyramid, {before}, params, {spec})[0], AddNode(pyramid, {after}, params, {spec})[0],
             TryNode(*ops::FindOp(detector), {before}).at(0)});
  }

  void ChooseOutputs() {
    for (const Value& value : values_) {
      if (value.is_input) {
        graph_.inputs.push_back({.name = value.name,
                                 .format = Name(value.spec.format),
                                 .width = value.spec.width,
                                 .height = value.spec.height});
      } else if (&value == &values_.back() || (value.is_read ? random_.OneIn(10) : !random_.OneIn(5))) {
        graph_.outputs.push_back(value.name);
      } else if (!value.is_read) {
        MaybeDisconnect(value.name);
      }
    }
  }

  // A node must keep one output.
  void MaybeDisconnect(const std::string& name) {
    for (graph::Node& node : graph_.nodes) {
      if (node.outputs.size() > 1 && std::ranges::count(node.outputs, "_") == 0) {
        std::ranges::replace(node.outputs, name, std::string("_"));
      }
    }
  }

  Random random_;
  const RandomGraphOptions options_;
  graph::Graph graph_;
  std::vector<Value> values_;
};

}  // namespace

bool IsTestedApart(const ops::OpDef& op) {
  return op.group == "control" || op.group == "custom" || op.group == "networks" || op.group == "results";
}

graph::Graph RandomGraph(uint32_t seed, const RandomGraphOptions& options) {
  RandomGraphOptions fitted = options;
  fitted.height = static_cast<int>(std::min<int64_t>(options.height, kMaxImagePixels / options.width));
  return GraphMaker(seed, fitted).Make();
}

}  // namespace tilewire::test
