#include "worker/worker.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/cgroup.h"
#include "core/base/cpu_time.h"
#include "core/base/crypto.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/base/thread_group.h"
#include "core/rpc/convert.h"
#include "core/rpc/endpoint.h"
#include "core/rpc/status.h"
#include "core/rpc/tls.h"
#include "core/telemetry/log.h"
#include "core/transport/listener.h"
#include "graph/wire/op_proto.h"
#include "graph/wire/plugin_proto.h"
#include "kernels/inference/model_host.h"
#include "worker/calibration.h"
#include "worker/engine.h"
#include "worker/foreign_load.h"
#include "worker/host.h"
#include "worker/membership.h"
#include "worker/pace_watch.h"
#include "worker/pool_pins.h"
#include "worker/protection.h"
#include "worker/stream_table.h"
#include "worker/trial.h"
#include "worker/validator.h"

namespace tilewire::worker {
namespace {

constexpr int kMaxThreads = 1024;
constexpr size_t kMaxNameBytes = 128;

absl::Status CheckName(const char* what, const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes && Printable(name) == name) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat("the %s %s must be 1 to %d bytes of printable UTF-8",
                                                    what, Quoted(name), kMaxNameBytes));
}

// Checks the options and fills in their defaults.
absl::Status Settle(WorkerOptions& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "threads must be from 1 to %d, or 0 for the usable cores; got %d", kMaxThreads, options.threads));
  }
  if (options.memory_budget_bytes < 0)
    return absl::InvalidArgumentError("the memory budget must not be negative");
  if (!std::isfinite(options.watts) || options.watts < 0)
    return absl::InvalidArgumentError("watts must not be negative");
  if (!SameName(options.queue_order, "edf") && !SameName(options.queue_order, "fifo")) {
    return absl::InvalidArgumentError(
        absl::StrFormat("there is no queue order %s; use edf or fifo", Quoted(options.queue_order)));
  }
  if (options.name.empty()) options.name = HostName() + "-" + RandomToken().substr(0, 6);
  if (options.threads == 0) options.threads = UsableCores();
  if (options.memory_budget_bytes == 0) options.memory_budget_bytes = UsableMemoryBytes() / 2;
  for (const std::string& label : options.labels) TW_RETURN_IF_ERROR(CheckName("label", label));
  TW_RETURN_IF_ERROR(CheckName("name", options.name));
  if (options.credentials.secure())
    TW_RETURN_IF_ERROR(rpc::CheckCertificate(options.credentials, rpc::kWorkerCertificateName));
  return rpc::CheckAddress(options.server);
}

sched::Order OrderOf(const WorkerOptions& options) {
  return SameName(options.queue_order, "fifo") ? sched::Order::kFirstCome : sched::Order::kEarliestDeadline;
}

// Applies `cores` and `priority`. Returns what the host did not allow, where the worker can do without it.
absl::StatusOr<std::vector<std::string>> PlaceProcess(const WorkerOptions& options) {
  if (!options.cores.empty()) {
    TW_ASSIGN_OR_RETURN(const std::vector<int> cores, ParseCoreList(options.cores));
    TW_RETURN_IF_ERROR(PinProcess(cores));
  }
  const absl::Status set = options.priority == 0 ? absl::OkStatus() : SetProcessNice(options.priority);
  if (absl::IsPermissionDenied(set)) return std::vector{std::string(set.message())};
  TW_RETURN_IF_ERROR(set);
  return std::vector<std::string>();
}

// Says what the worker has and lacks for a guarantee, in `info` and in the log. That is a warning only if its
// options show that guarantees were wanted.
void DescribeProtection(const WorkerOptions& options, std::vector<std::string> lacks, v1::WorkerInfo& info) {
  const std::vector<int> cores = AllowedCores();
  const Protection protection = AssessProtection(cores, options.threads, Nice());
  lacks.insert(lacks.end(), protection.lacks.begin(), protection.lacks.end());
  if (OrderOf(options) == sched::Order::kFirstCome) {
    lacks.emplace_back("it runs frames as they come, whereas admission counts on --queue-order edf");
  }
  info.mutable_cores()->Add(cores.begin(), cores.end());
  info.set_cpu_quota(CpuQuota());
  info.set_is_protected(protection.reserved_cores || protection.raised_priority);
  for (const std::string& lack : lacks) {
    info.add_warnings(lack);
    Log(options.priority < 0 ? LogLevel::kWarning : LogLevel::kInfo,
        absl::StrFormat("guarantees on worker %s are at risk: %s", Quoted(options.name), lack));
  }
}

class Daemon final : public Worker, private Membership::Member {
 public:
  Daemon(const WorkerOptions& options, Engine engine, std::shared_ptr<plugins::PluginHost> plugins,
         std::shared_ptr<inference::ModelHost> models)
      : info_(FixedInfo(options, engine)),
        host_(*engine.host),
        simulator_(engine.simulator),
        trial_compiler_(engine.trial_compiler),
        pace_(options.name),
        resources_{
            .name = options.name,
            .shared_memory = options.shared_memory,
            .credentials = options.credentials,
            .backend = std::move(engine.backend),
            .accelerator = std::move(engine.accelerator),
            .gpu = engine.gpu,
            .pins = engine.gpu ? std::make_shared<PoolPins>(engine.gpu->gpu(), options.memory_budget_bytes)
                               : nullptr,
            .plugins = std::move(plugins),
            .models = std::move(models),
            .pool = ComputePool(engine.gpu ? cuda::CudaBackend::kLanes : options.threads, OrderOf(options)),
            .budget = {options.memory_budget_bytes},
            .metrics = options.metrics_listen.empty()
                           ? nullptr
                           : Metrics::Make(options.name, options.target, engine.simulator != nullptr)},
        streams_(resources_),
        membership_(options.server, options.credentials, *this) {}

  ~Daemon() override {
    if (resources_.metrics) resources_.metrics->StopServing();
    membership_.Leave();
    answerers_.Join();
    resources_.stopping = true;
    streams_.Stop();
    listener_.reset();
  }

  absl::Status Start(const WorkerOptions& options, std::vector<std::string> lacks) {
    v1::WorkerEndpoint& endpoint = *info_.mutable_endpoint();
    const transport::ListenerOptions listening{.address = options.listen,
                                               .insecure = options.insecure,
                                               .instance = endpoint.instance(),
                                               .shared_memory = options.shared_memory,
                                               .socket_dir = options.socket_dir,
                                               .credentials = options.credentials};
    TW_ASSIGN_OR_RETURN(listener_, transport::Listener::Start(listening, [this](transport::Caller caller) {
                          streams_.Accept(std::move(caller));
                        }));
    const std::string address = AdvertisedAddress(options.advertise, listener_->address());
    TW_RETURN_IF_ERROR(rpc::CheckAddress(address));
    endpoint.set_address(address);
    endpoint.set_socket(listener_->socket());
    if (resources_.metrics) TW_RETURN_IF_ERROR(ServeMetrics(options));
    if (options.calibrate) {
      TW_ASSIGN_OR_RETURN(calibration_, Calibrate(*resources_.backend));
    }
    DescribeProtection(options, std::move(lacks), info_);
    membership_.Start();
    return absl::OkStatus();
  }

  absl::Status WaitUntilJoined(absl::Duration timeout) override {
    return membership_.WaitUntilJoined(timeout);
  }
  absl::Status health() const override {
    TW_RETURN_IF_ERROR(GpuHealth());
    return membership_.refusal();
  }

  void Drain(absl::Duration timeout) override {
    streams_.StartDraining();
    membership_.BeatNow();
    streams_.AwaitEmpty(timeout);
  }

  absl::Duration modelled_time() const override {
    return simulator_ ? absl::FromChrono(simulator_->state().modelled) : absl::ZeroDuration();
  }
  absl::Duration overrun() const override {
    return simulator_ ? absl::FromChrono(simulator_->state().overrun) : absl::ZeroDuration();
  }

  std::string name() const override { return info_.endpoint().name(); }
  std::string address() const override { return info_.endpoint().address(); }

 private:
  static v1::WorkerInfo FixedInfo(const WorkerOptions& options, const Engine& engine) {
    v1::WorkerInfo info;
    v1::WorkerEndpoint& endpoint = *info.mutable_endpoint();
    endpoint.set_name(options.name);
    endpoint.set_instance(RandomToken());
    endpoint.set_host(transport::HostIdentity());
    endpoint.set_target(options.target);
    info.mutable_labels()->Add(options.labels.begin(), options.labels.end());
    info.set_threads(options.threads);
    info.set_watts(options.watts);
    info.set_device(engine.device);
    info.set_simulated(engine.simulator != nullptr);
    info.set_memory_budget_bytes(options.memory_budget_bytes);
    return info;
  }

  // A port that listens everywhere is listed under the host that the worker advertises.
  absl::Status ServeMetrics(const WorkerOptions& options) {
    TW_ASSIGN_OR_RETURN(
        const std::string bound,
        resources_.metrics->Serve(options.metrics_listen, options.insecure || options.credentials.secure(),
                                  [this] { return Read(); }));
    const std::string& own = info_.endpoint().address();
    const bool borrow = IsWildcard(bound) && !own.starts_with("unix");
    info_.set_metrics_address(AdvertisedAddress(borrow ? own.substr(0, own.rfind(':')) : "", bound));
    return absl::OkStatus();
  }

  Readings Read() const {
    const cpu::CacheStats cache = host_.cache_stats();
    Readings readings{.threads = resources_.pool.threads(),
                      .streams = static_cast<int>(streams_.size()),
                      .busy = resources_.pool.busy_time(),
                      .reserved_bytes = resources_.budget.used_bytes,
                      .budget_bytes = resources_.budget.limit_bytes,
                      .cache_hits = cache.hits,
                      .cache_misses = cache.misses,
                      .cache_bytes = static_cast<int64_t>(cache.bytes)};
    if (simulator_) readings.modelled = simulator_->state().modelled;
    return readings;
  }

  absl::Status GpuHealth() const { return resources_.gpu ? resources_.gpu->health() : absl::OkStatus(); }

  // For `WorkerInfo` and `Heartbeat`, which have these fields in common.
  void FillState(auto& message) const {
    message.set_draining(streams_.draining() || !GpuHealth().ok());
    message.set_streams(streams_.size());
    message.set_frames(resources_.frames_done);
    message.set_memory_used_bytes(resources_.budget.used_bytes);
  }

  void FillModels(auto& message) const {
    for (const std::string& file : resources_.models->ListFiles()) message.add_models(file);
  }

  cluster::v1::JoinRequest Introduce() override {
    cluster::v1::JoinRequest request;
    FillState(*request.mutable_register_() = info_);
    streams_.ListKept(request);
    for (const auto plugins = resources_.plugins->Ops(); const ops::OpDef& op : plugins->ops()) {
      request.mutable_register_()->add_plugin_ops(op.name);
      *request.add_plugin_ops() = graph::ToProto(op);
    }
    for (const std::string& runtime : resources_.models->runtimes())
      request.mutable_register_()->add_runtimes(runtime);
    FillModels(*request.mutable_register_());
    if (resources_.accelerator) {
      const device::Profile& profile = resources_.accelerator->profile();
      request.mutable_profile()->set_name(profile.name);
      request.mutable_profile()->mutable_values()->insert(profile.values.begin(), profile.values.end());
    }
    if (!calibration_) return request;
    cluster::v1::Calibration& calibration = *request.mutable_calibration();
    calibration.mutable_work_ns()->Add(calibration_->work_ns.begin(), calibration_->work_ns.end());
    *calibration.mutable_task_overhead() = rpc::ToProto(absl::Nanoseconds(calibration_->task_ns));
    return request;
  }

  cluster::v1::Heartbeat Beat() override {
    cluster::v1::Heartbeat beat;
    FillState(beat);
    streams_.ListKept(beat);
    FillModels(beat);
    *beat.mutable_busy_time() = rpc::ToProto(absl::FromChrono(resources_.pool.busy_time()));
    if (!resources_.accelerator)
      beat.set_foreign_cores(foreign_load_.Read(ProcessTime() + resources_.plugins->busy_time() +
                                                resources_.models->helper_time()));
    resources_.costs.MoveTo(beat);
    if (!simulator_) return beat;
    const device::SimulationState state = simulator_->state();
    *beat.mutable_modelled_time() = rpc::ToProto(absl::FromChrono(state.modelled));
    beat.mutable_designs()->Add(state.designs.begin(), state.designs.end());
    for (const std::string& warning : pace_.Judge(state)) beat.add_warnings(warning);
    return beat;
  }

  void OnResponse(const cluster::v1::JoinResponse& order) override {
    if (order.has_registered()) return streams_.ReleaseUnlinked();
    if (order.has_release()) return streams_.Release(order.release().stream_id(), order.release().epoch());
    if (order.has_set_guarantee()) {
      const cluster::v1::SetGuarantee& change = order.set_guarantee();
      return streams_.SetGuaranteed(change.stream_id(), change.epoch(), change.guaranteed());
    }
    if (order.has_validate() || (order.has_trial() && resources_.accelerator)) return Consider(order);
    if (!order.has_deploy()) return;
    cluster::v1::JoinRequest answer;
    answer.mutable_deployed()->set_stream_id(order.deploy().stream_id());
    answer.mutable_deployed()->set_epoch(order.deploy().epoch());
    streams_.Deploy(order.deploy(),
                    [this, answer](const absl::Status& status, absl::Duration compile_time) mutable {
                      *answer.mutable_deployed()->mutable_compile_time() = rpc::ToProto(compile_time);
                      *answer.mutable_deployed()->mutable_status() = rpc::ToProto(status);
                      membership_.Answer(answer);
                    });
  }

  void Consider(const cluster::v1::JoinResponse& question) {
    if (questions_ >= max_questions_) return Decline(question);
    ++questions_;
    answerers_.Spawn([this, question] {
      question.has_validate() ? Validate(question.validate()) : Try(question.trial());
      --questions_;
    });
  }

  void Decline(const cluster::v1::JoinResponse& question) {
    const v1::Status busy = rpc::ToProto(
        absl::ResourceExhaustedError("it has no thread to spare for checking a node; try again"));
    cluster::v1::JoinRequest answer;
    if (question.has_validate()) {
      answer.mutable_validated()->set_id(question.validate().id());
      FillModels(*answer.mutable_validated());
      *answer.mutable_validated()->mutable_status() = busy;
    } else {
      answer.mutable_tried()->set_id(question.trial().id());
      *answer.mutable_tried()->mutable_status() = busy;
    }
    membership_.Answer(answer);
  }

  void Validate(const cluster::v1::Validate& order) {
    absl::StatusOr<v1::ValidateNodeResponse> response = graph::ServeValidate(
        order.request(), *resources_.plugins->Ops(), ValidatorOf(resources_.plugins, resources_.models));
    cluster::v1::JoinRequest answer;
    answer.mutable_validated()->set_id(order.id());
    FillModels(*answer.mutable_validated());
    *answer.mutable_validated()->mutable_status() = rpc::ToProto(response.status());
    if (response.ok()) *answer.mutable_validated()->mutable_response() = *std::move(response);
    membership_.Answer(answer);
  }

  void Try(const cluster::v1::Trial& order) {
    if (resources_.pool.HasGuarantees()) LowerThreadPriority();
    cluster::v1::JoinRequest answer;
    *answer.mutable_tried() = RunTrial(order, resources_.accelerator->profile(), trial_compiler_);
    membership_.Answer(answer);
  }

  v1::WorkerInfo info_;  // Constant once `Start` has returned, like the next.
  std::optional<Calibration> calibration_;
  const cpu::CpuBackend& host_;
  const device::SimulatedBackend* const simulator_;  // May be null.
  const absl::StatusOr<std::shared_ptr<cuda::Compiler>> trial_compiler_;
  PaceWatch pace_;
  ForeignLoadMeter foreign_load_{AllowedCores(), ProcessTime()};
  Resources resources_;
  StreamTable streams_;
  Membership membership_;
  const int max_questions_ = std::max(2, UsableThreads() / 8);
  std::atomic<int> questions_ = 0;  // Each has a thread of the next.
  ThreadGroup answerers_;
  std::unique_ptr<transport::Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(WorkerOptions options) {
  TW_ASSIGN_OR_RETURN(std::vector<std::string> lacks, PlaceProcess(options));  // Before cores are counted.
  TW_ASSIGN_OR_RETURN(Engine engine, OpenEngine(options));
  TW_RETURN_IF_ERROR(Settle(options));
  TW_ASSIGN_OR_RETURN(auto plugins, plugins::PluginHost::Open(options.plugins));
  TW_ASSIGN_OR_RETURN(auto models, inference::ModelHost::Open(options.models, options.threads));
  auto daemon = std::make_unique<Daemon>(options, std::move(engine), std::move(plugins), std::move(models));
  TW_RETURN_IF_ERROR(daemon->Start(options, std::move(lacks)));
  return daemon;
}

}  // namespace tilewire::worker
