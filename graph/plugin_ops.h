// What verification asks of workers: the verdicts of plugins' validators, and what model folders hold.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "graph/verifier.h"

namespace tilewire::graph {

// What a validator says of a node.
struct PluginVerdict {
  std::vector<ops::OpFault> faults;  // If there are any, the rest is unset.
  std::vector<ValueSpec> outputs;
  std::optional<int> halo;  // Without one, the node runs on whole frames.
  double pixel_ns = 0;
  ops::Params params;  // For a built-in op, in place of the three above: those that the model folder settles.
};

// Remembers every verdict, so that lowering and tuning a verified graph ask for none. Make one for each
// graph. Thread-safe.
class PluginOps {
 public:
  // ABORTED means that the plugin is at fault, and becomes a fault of the node.
  using Validator = std::function<absl::StatusOr<PluginVerdict>(const ops::OpDef&, std::span<const ValueSpec>,
                                                                const ops::Params&)>;

  PluginOps(std::vector<ops::OpDef> declared, Validator validator);
  PluginOps(const PluginOps&) = delete;

  std::span<const ops::OpDef> ops() const { return ops_; }
  const ops::OpDef* Find(std::string_view name) const;  // As `ops::FindOp`.

  // For `VerifyOptions::bind`.
  void Bind(const ops::OpDef& op, ops::Signature& signature) const;

  // Why a validator could not be asked, if one could not.
  absl::Status trouble() const;

 private:
  struct Case {
    const ops::OpDef* op = nullptr;
    std::vector<ValueSpec> inputs;
    ops::Params params;

    bool operator==(const Case&) const = default;
  };

  PluginVerdict Judge(const ops::OpDef& op, const ops::Signature& signature) const;

  std::vector<ops::OpDef> ops_;
  const Validator validator_;

  mutable absl::Mutex mu_;
  mutable std::deque<std::pair<Case, PluginVerdict>> verdicts_ ABSL_GUARDED_BY(mu_);
  mutable std::map<const ops::OpDef*, absl::Status> failures_ ABSL_GUARDED_BY(mu_);  // Not asked again.
};

// As `Verify`, with the ops of `plugins` too. It may be null, and the result keeps it alive.
absl::StatusOr<VerifiedGraph> Verify(const Graph& graph, VerifyOptions options,
                                     std::shared_ptr<const PluginOps> plugins);

// Whether it names an op that is not built in, or a file of a model folder.
bool NeedsPlugins(const Graph& graph);

}  // namespace tilewire::graph
