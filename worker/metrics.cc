#include "worker/metrics.h"

#include <array>

#include "core/base/status_macros.h"
#include "core/metrics/catalog.h"

namespace tilewire::worker {
namespace {

double Seconds(std::chrono::nanoseconds time) { return std::chrono::duration<double>(time).count(); }

void Record(const Readings& readings, metrics::Catalog& now) {
  const auto set = [&](const char* name, const char* help, int64_t value) {
    now.SetGauge(name, help, static_cast<double>(value));
  };
  set("worker_threads", "Compute threads.", readings.threads);
  set("worker_streams", "Streams that it has a part of.", readings.streams);
  set("worker_memory_reserved_bytes", "Reserved by its streams, for pools and scratch.",
      readings.reserved_bytes);
  set("worker_memory_budget_bytes", "A stream that would pass this is refused.", readings.budget_bytes);
  set("worker_compile_cache_bytes", "Machine code in the compile cache.", readings.cache_bytes);
  now.Counter("worker_busy_seconds_total", "Spent computing, summed over threads.")
      .Increment(Seconds(readings.busy));
  if (readings.modelled) {
    now.Counter("worker_modelled_seconds_total", "What the model of its simulated device has counted.")
        .Increment(Seconds(*readings.modelled));
  }
  for (const auto& [result, count] :
       {std::pair("hit", readings.cache_hits), std::pair("miss", readings.cache_misses)}) {
    now.Counter("worker_compile_cache_lookups_total", "Row loops looked for in the compile cache.",
                {{"result", result}})
        .Increment(static_cast<double>(count));
  }
}

class LinkCounters {
 public:
  LinkCounters(metrics::Catalog& catalog, const char* direction)
      : shared_memory_(Make(catalog, "shared_memory", direction)), grpc_(Make(catalog, "grpc", direction)) {}

  void Add(const LinkBytes& bytes) {
    if (bytes.shared_memory > 0) shared_memory_.Increment(static_cast<double>(bytes.shared_memory));
    if (bytes.grpc > 0) grpc_.Increment(static_cast<double>(bytes.grpc));
  }

 private:
  static prometheus::Counter& Make(metrics::Catalog& catalog, const char* link, const char* direction) {
    return catalog.Counter("worker_link_bytes_total", "Pixel bytes to and from clients and other workers.",
                           {{"link", link}, {"direction", direction}});
  }

  prometheus::Counter& shared_memory_;
  prometheus::Counter& grpc_;
};

class PrometheusMetrics final : public Metrics {
 public:
  explicit PrometheusMetrics(metrics::Labels labels) : catalog_(std::move(labels)) {
    for (int outcome = 0; outcome < FrameReport::kOutcomes; ++outcome) {
      frames_[outcome] = &catalog_.Counter("worker_frames_total", "Frames by how this worker's share ended.",
                                           {{"outcome", FrameReport::kOutcomeNames[outcome]}});
    }
  }

  absl::StatusOr<std::string> Serve(const std::string& address, bool allow_remote,
                                    std::function<Readings()> read) override {
    const metrics::Page page =
        catalog_.AsPage([read = std::move(read)](metrics::Catalog& now) { Record(read(), now); });
    TW_ASSIGN_OR_RETURN(server_, metrics::HttpServer::Start(address, allow_remote, {{"/metrics", page}}));
    return server_->address();
  }

  void StopServing() override { server_.reset(); }

  void AddFrame(const FrameReport& frame) override {
    frames_[frame.outcome]->Increment();
    received_.Add(frame.received);
    if (frame.outcome != FrameReport::kOk) return;
    (frame.received.grpc > 0 ? grpc_transfer_ : shared_transfer_).Observe(Seconds(frame.transfer));
    if (!frame.queue) return;
    queue_.Observe(Seconds(*frame.queue));
    compute_.Observe(Seconds(frame.compute));
  }

  void AddSent(const LinkBytes& bytes) override { sent_.Add(bytes); }
  void AddCompile(std::chrono::nanoseconds time) override { compile_.Observe(Seconds(time)); }

 private:
  prometheus::Histogram& MakeTransfer(const char* link) {
    return catalog_.Histogram("worker_transfer_seconds",
                              "From hearing of a frame until its last input rows came.", {{"link", link}});
  }

  metrics::Catalog catalog_;
  std::array<prometheus::Counter*, FrameReport::kOutcomes> frames_{};
  LinkCounters received_{catalog_, "received"};
  LinkCounters sent_{catalog_, "sent"};
  prometheus::Histogram& shared_transfer_ = MakeTransfer("shared_memory");
  prometheus::Histogram& grpc_transfer_ = MakeTransfer("grpc");
  prometheus::Histogram& queue_ =
      catalog_.Histogram("worker_queue_seconds", "From a frame's first input rows to its first strip.");
  prometheus::Histogram& compute_ =
      catalog_.Histogram("worker_compute_seconds", "Computing one frame, summed over its strips.");
  prometheus::Histogram& compile_ =
      catalog_.Histogram("worker_compile_seconds", "Compiling and warming its share of a stream.");
  std::unique_ptr<metrics::HttpServer> server_;
};

}  // namespace

std::unique_ptr<Metrics> Metrics::Make(const std::string& worker, const std::string& target, bool simulated) {
  return std::make_unique<PrometheusMetrics>(
      metrics::Labels{{"worker", worker}, {"target", target}, {"simulated", metrics::BoolLabel(simulated)}});
}

}  // namespace tilewire::worker
