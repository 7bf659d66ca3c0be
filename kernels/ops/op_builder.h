// What an op's body sees: its inputs as expressions, its parameters, and a place for its outputs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/ir/formula.h"
#include "kernels/ir/pipeline.h"
#include "kernels/ops/op_def.h"

namespace tilewire::ops {

// An image inside a pipeline: a stage for each of its format's channels, at that channel's stored size.
struct StagedImage {
  std::string name;
  ValueSpec spec;
  std::vector<ir::StageId> channels;
  std::optional<ir::Fold> fold;  // It is this fold of its one channel, and can only leave the pipeline.

  // A tensor that holds a picture has a stage for each colour as well, from which it is stored directly.
  std::vector<ir::StageId> colours;
  bool planar = false;  // They lie one below the other, and do not take turns along each row.

  // A stage, still without a value, that has the name and the size of a channel.
  ir::Stage ChannelStage(int channel) const;
};

// One use of an op.
struct OpCall {
  int node = 0;
  const Params& params;
  std::span<const std::string> tunable;
  ir::Border border;
  std::vector<const StagedImage*> inputs;
  std::vector<StagedImage> outputs;   // With names and specs; the body gives them channels.
  std::vector<std::string> settings;  // The parameter behind each run-time scalar that the body has added.
};

class OpBuilder {
 public:
  OpBuilder(ir::Pipeline& pipeline, OpCall& call) : pipeline_(pipeline), call_(call) {}

  ir::Pipeline& pipeline() { return pipeline_; }
  const OpCall& call() const { return call_; }

  int inputs() const { return static_cast<int>(call_.inputs.size()); }
  const ValueSpec& InputSpec(int input) const { return call_.inputs[input]->spec; }
  const ValueSpec& OutputSpec(int output = 0) const { return call_.outputs[output].spec; }
  ir::Interval OutputRange(int output = 0) const {
    return ir::RangeOf(Info(OutputSpec(output).format).sample);
  }

  // A channel of an input, at the output's own pixel and under the node's border rule.
  ir::Access Input(int input, int channel = 0) const;
  ir::Expr Pixel(int input, int dx = 0, int dy = 0) const { return Read(Input(input).Shifted(dx, dy)); }
  ir::Expr Read(const ir::Access& access) const { return pipeline_.Read(access); }

  // The pixel at any (x, y), moved by the access. An input that is read so needs a `whole` port.
  ir::Expr Gather(const ir::Access& access, const ir::Expr& x, const ir::Expr& y) const {
    return pipeline_.Gather(access, x, y);
  }

  // The mask's entry (columns // 2, rows // 2) lies on the access.
  ir::Expr Window(ir::Reduction reduction, const ir::Access& centre, ir::Mask mask) const;

  template <typename T>
  const T& Param(std::string_view name) const {
    return std::get<T>(call_.params.find(name)->second);
  }
  int64_t Int(std::string_view name) const { return Param<int64_t>(name); }
  bool Is(std::string_view name, std::string_view choice) const { return Param<std::string>(name) == choice; }
  bool Has(std::string_view name) const { return call_.params.contains(name); }
  bool IsTunable(std::string_view name) const;

  // `value`, which was worked out from parameter `name`: a constant, or if the node lists the parameter as
  // tunable, a run-time scalar within `bounds`. Nothing else in a body may depend on a tunable's value.
  ir::Expr Setting(std::string_view name, int64_t value, ir::Interval bounds);
  ir::Expr Setting(std::string_view name, ir::Interval bounds) { return Setting(name, Int(name), bounds); }

  // A virtual image of the first input's size, to be read at other pixels or by another loop.
  ir::Access Temporary(std::string_view name, const ir::Expr& value) {
    return Temporary(name, InputSpec(0).width, InputSpec(0).height, value);
  }
  ir::Access Temporary(std::string_view name, int width, int height, const ir::Expr& value);

  // Gives an output its next channel.
  void Emit(const ir::Expr& value, int output = 0);

  // Fills a tensor with the colours of a picture: a plane for each, or pixel by pixel.
  void EmitColours(std::span<const ir::Expr> colours, bool planar, int output = 0);

  // Makes an output the fold of `value` over the first input's columns, or over `width`. Its spec is
  // `FoldedSpec`.
  void EmitFold(ir::Fold fold, const ir::Expr& value, int output = 0,
                std::optional<int> width = std::nullopt);

 private:
  ir::Pipeline& pipeline_;
  OpCall& call_;
};

}  // namespace tilewire::ops
