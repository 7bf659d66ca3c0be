// A graph that is placed, compiled and warm, taking frame after frame.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cpp/buffer.h"
#include "graph/graph.h"
#include "tilewire/v1/plan.pb.h"
#include "tilewire/v1/stream.pb.h"

namespace tilewire::client {

// A buffer travels without a copy and must not change until its frame's result has come. A view is copied
// before `Push` returns.
using InputImage = std::variant<Buffer, TypedView>;

struct Frame {
  std::map<std::string, InputImage> inputs;  // Every input that is not constant.
  int camera = 0;
  int64_t timestamp = 0;  // Passed through untouched.

  // When it should have been pushed, for a caller on a schedule. Its latency and deadline then count from
  // there.
  std::optional<absl::Time> due;
};

struct FrameResult {
  uint64_t sequence = 0;  // As `Push` returned it.
  int camera = 0;
  int64_t timestamp = 0;
  v1::FrameStatus status = v1::FRAME_STATUS_UNSPECIFIED;
  absl::Status error;                     // Why it failed, or was dropped or skipped.
  std::map<std::string, Buffer> outputs;  // If it is ok or late, or a gate skipped only others.
  absl::Time pushed;                      // When `Push` was called, or `Frame::due` if that is earlier.
  absl::Duration latency;                 // From then to the arrival of its last output.
  std::vector<v1::TaskTiming> timings;
  v1::Traffic traffic;  // On all links. A batch's is reported with its first camera.
  int epoch = 0;        // Of the placement that ran it, or 0 if none did. It rises when the stream moves.
  std::vector<std::string> skipped_outputs;  // Those downstream of a closed gate.
  bool state_reset = false;  // The stream moved, so its delays do not carry on from the camera's last frame.
};

struct NodeResult {
  std::string node;
  uint64_t sequence = 0;
  int camera = 0;
  int64_t timestamp = 0;
  std::map<std::string, TypedView> values;  // Its connected outputs; valid during the callback.
};

enum class Verdict { kContinue, kAbandon };

enum class Path { kAutomatic, kDirect, kGateway };  // Automatic is direct if the workers can be reached.

struct StreamOptions {
  // Says the frame rate, the deadline and the guarantee. Its `watched_nodes` are filled in from
  // `node_callbacks`.
  v1::StreamSpec spec;
  v1::QueueMode queue_mode = v1::QUEUE_MODE_LOSSLESS;
  absl::Duration batch_wait = absl::Milliseconds(10);       // How long a batch waits for its missing cameras.
  std::vector<std::map<std::string, TypedView>> constants;  // For each camera, or one for all. Copied.
  Path path = Path::kAutomatic;
  bool shared_memory = true;
  bool trace = false;

  // Workers that owe a frame and are silent this long are given up, even if the coordinator still hears them.
  // It doubles each time, in case the frames are only slow.
  absl::Duration stall_timeout = absl::Seconds(10);

  // A direct stream flows on without its coordinator, and keeps trying to reach it. If it also loses a
  // worker, it fails unless the coordinator is back within this time.
  absl::Duration coordinator_wait = absl::Seconds(30);

  // If set, it is asked every few milliseconds while the stream opens, and true ends that with CANCELLED.
  std::function<bool()> cancelled;

  // Callbacks run on one thread of the stream's own, one at a time. A frame that is replayed after a failure
  // may reach a node callback again. They must not throw or destroy the stream.
  std::map<std::string, std::function<Verdict(const NodeResult&)>> node_callbacks;  // By node name.
  std::function<void(FrameResult)> on_result;  // If set, takes the results in place of `Next`.
  std::function<void(const v1::GuaranteeNotice&)> on_guarantee;  // When it is lost or restored.

  bool HasCallbacks() const { return on_result || on_guarantee || !node_callbacks.empty(); }
};

// Thread-safe. Every pushed frame gets exactly one result, in the order of the pushes. Destroying the stream
// cancels it and frees it on every worker.
class Stream {
 public:
  virtual ~Stream() = default;

  // Where it runs now, with the links that the handshakes chose.
  virtual v1::Plan plan() const = 0;

  // Whether its deadline is promised now.
  virtual v1::GuaranteeNotice guarantee() const = 0;

  // A buffer with the spec of this input, to fill and push.
  virtual absl::StatusOr<Buffer> AcquireInput(const std::string& input) = 0;

  // Returns the frame's sequence number, from 1. A lossless stream blocks while it is full, which it is when
  // its slots are taken or too many results are unread; after `timeout` that is DEADLINE_EXCEEDED. With
  // `drop_late` the wait ends at the frame's deadline, and the frame is dropped. A frame with bad inputs is
  // accepted and fails alone. Any other error means that the stream is over.
  virtual absl::StatusOr<uint64_t> Push(Frame frame, absl::Duration timeout = absl::InfiniteDuration()) = 0;

  // The next result. DEADLINE_EXCEEDED after `timeout`; OUT_OF_RANGE once `Finish` was called and all are
  // read. If the stream breaks for good, its unfinished frames fail and then that error is returned. With
  // `on_result` it returns no result, but waits for that end.
  virtual absl::StatusOr<FrameResult> Next(absl::Duration timeout = absl::InfiniteDuration()) = 0;

  // Changes a tunable parameter for the frames pushed from now on, for one camera or all.
  virtual absl::Status Tune(const std::string& node, const std::string& param, const graph::Literal& value,
                            std::optional<int> camera = std::nullopt) = 0;

  // No more frames will be pushed. Those in flight still finish.
  virtual void Finish() = 0;

  // Ends the stream now: unfinished frames fail with CANCELLED, and blocked calls return.
  virtual void Cancel() = 0;
};

}  // namespace tilewire::client
