#include "cli/lab/live_source.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <utility>

#include "absl/time/clock.h"
#include "client/cpp/service.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "graph/verifier.h"
#include "graph/wire/graph_proto.h"
#include "server/sim/refused.h"

namespace tilewire::cli {
namespace {

constexpr int kWarmUpDepth = 2;      // Frames in flight for each worker: enough that it never waits.
constexpr int kColdFrames = 4;       // For each worker. They pay for page faults.
constexpr int kLeastWarmFrames = 4;  // Likewise, however slow the graph is.

// Under any deadline, workers cut short strips, which cost a little more.
constexpr int64_t kWarmUpDeadlineNs = 900'000'000'000;

void FillWithNoise(std::span<std::byte> bytes) {
  std::mt19937_64 random(bytes.size());
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    const uint64_t word = random();
    std::memcpy(&bytes[at], &word, std::min(sizeof word, bytes.size() - at));
  }
}

}  // namespace

LiveSource::LiveSource(client::Client client, const sim::StreamGroup& group)
    : client_(std::move(client)), group_(group) {
  for (const int input : group.graph.inputs) {
    const graph::VerifiedValue& value = group.graph.values[input];
    if (value.constant) FillWithNoise((constants_[value.name] = Image(value.spec)).bytes());
  }
}

client::StreamOptions LiveSource::OptionsFor(const planner::Request& request) const {
  constexpr std::array kObjectives = {"latency", "load", "energy"};
  client::StreamOptions options = {.path = client::Path::kDirect,
                                   .shared_memory = !request.client_host.empty()};
  v1::StreamSpec& spec = options.spec;
  *spec.mutable_graph() = graph::ToProto(graph::ToGraph(group_.graph));
  spec.set_target(request.target);
  spec.set_replicas(request.replicas);
  spec.set_bands(request.bands);
  spec.set_strict_pins(request.strict_pins);
  spec.set_frames_in_flight(request.frames_in_flight);
  spec.set_frame_rate(request.frame_rate);
  *spec.mutable_deadline() = rpc::ToProto(absl::Nanoseconds(request.deadline_ns));
  spec.set_drop_late(group_.drop_late && request.deadline_ns > 0);
  spec.set_guarantee(request.guaranteed ? client::kGuaranteed : client::kBestEffort);
  spec.set_policy(request.policy);
  if (request.objective) spec.set_objective(kObjectives[static_cast<size_t>(*request.objective)]);
  if (!constants_.empty()) options.constants.emplace_back();
  for (const auto& [name, image] : constants_) options.constants[0][name] = image.view();
  return options;
}

absl::StatusOr<std::unique_ptr<client::Stream>> LiveSource::Open(client::StreamOptions options) {
  TW_ASSIGN_OR_RETURN(std::unique_ptr<client::Stream> stream, client_.OpenStream(std::move(options)));
  for (const int input : group_.graph.inputs) {
    const graph::VerifiedValue& value = group_.graph.values[input];
    if (value.constant || frame_.inputs.contains(value.name)) continue;
    TW_ASSIGN_OR_RETURN(const client::Buffer buffer, stream->AcquireInput(value.name));
    FillWithNoise(buffer.bytes());
    frame_.inputs[value.name] = buffer;
  }
  return stream;
}

absl::StatusOr<ComputeTimes> LiveSource::WarmUp(int workers, absl::Duration duration) {
  absl::StatusOr<std::unique_ptr<client::Stream>> opened =
      Open(OptionsFor({.replicas = workers,
                       .client_host = group_.request.client_host,
                       .frames_in_flight = kWarmUpDepth,
                       .deadline_ns = kWarmUpDeadlineNs}));
  if (sim::IsRefusal(opened.status()))
    return workers > 1 ? WarmUp(1, duration) : ComputeTimes();  // It may be pinned.
  TW_RETURN_IF_ERROR(opened.status());
  client::Stream& stream = **opened;

  for (int i = 1; i < kWarmUpDepth * workers; ++i) TW_RETURN_IF_ERROR(stream.Push(frame_).status());
  ComputeTimes times;
  const absl::Time end = absl::Now() + duration;
  for (int done = 0; done < (kColdFrames + kLeastWarmFrames) * workers || absl::Now() < end; ++done) {
    TW_RETURN_IF_ERROR(stream.Push(frame_).status());
    TW_ASSIGN_OR_RETURN(const client::FrameResult result, stream.Next());
    TW_RETURN_IF_ERROR(result.error);
    if (done < kColdFrames * workers) continue;
    std::map<std::string, absl::Duration> by_worker;
    for (const v1::TaskTiming& task : result.timings)
      by_worker[task.worker()] += rpc::FromProto(task.compute());
    if (by_worker.size() != 1) continue;
    times[by_worker.begin()->first].push_back(absl::ToDoubleNanoseconds(by_worker.begin()->second));
  }
  return times;
}

}  // namespace tilewire::cli
