#include "client/cpp/links.h"

#include <algorithm>
#include <future>
#include <map>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cpp/buffer_allocator.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"

namespace tilewire::client {
namespace {

v1::Strip StripOf(const Wire& wire, int camera) {
  v1::Strip strip;
  strip.set_camera(camera);
  strip.set_route(wire.route);
  strip.mutable_rows()->set_begin(wire.rows.begin);
  strip.mutable_rows()->set_end(wire.rows.end);
  return strip;
}

}  // namespace

// The link to one worker.
class Links::Connection final : public transport::LinkReceiver {
 public:
  Connection(const Wiring& wiring, int replica, int worker)
      : wires_(wiring.replicas[replica]), peer_{wiring.epoch, replica, worker} {}

  const std::string& name() const { return wires_.workers[peer_.worker].name(); }
  const transport::Dialled& dialled() const { return dialled_; }
  transport::Link& link() const { return *dialled_.link; }

  std::optional<LinkFault> Dial(v1::Hello hello, const transport::DialOptions& options) {
    const v1::WorkerEndpoint& worker = wires_.workers[peer_.worker];
    hello.set_instance(worker.instance());
    v1::Goodbye refusal;
    auto dialled = transport::DialWorker(worker, hello, options, &refusal);
    if (!dialled.ok()) return Fault("cannot link to", dialled.status(), refusal);
    dialled_ = *std::move(dialled);
    peer_.shared = link().kind() == v1::LINK_KIND_SHARED_MEMORY;
    return std::nullopt;
  }

  void Start(Listener& listener) {
    listener_ = &listener;
    link().Start(this);
  }

  void SendConstants(const Buffers& constants, int camera) {
    for (const Wire& wire : wires_.constants) {
      if (Uses(wire)) link().SendPixels(StripOf(wire, camera), constants.at(wire.value).state()->image);
    }
  }

  void SendStart(const Cargo& cargo, bool trace, v1::Traffic& traffic) {
    v1::LinkMessage message;
    v1::FrameStart& start = *message.mutable_frame_start();
    start.set_sequence(cargo.sequence);
    start.set_slot(cargo.slot);
    start.set_trace(trace);
    const auto oldest =
        std::ranges::min_element(cargo.shares, {}, [](const auto& share) { return share.job.pushed; });
    *start.mutable_age() = rpc::ToProto(std::max(absl::Now() - oldest->job.pushed, absl::ZeroDuration()));
    for (const Cargo::Share& share : cargo.shares) {
      v1::FrameStart::Camera& camera = *start.add_cameras();
      camera.set_camera(share.job.camera);
      if (share.job.tunings) *camera.mutable_tunings() = *share.job.tunings;
      if (!peer_.shared) continue;
      traffic.set_shared_bytes(traffic.shared_bytes() + Lend(wires_.inputs, share.job.inputs, camera));
      Lend(wires_.results, share.results, camera);  // The worker counts what it writes.
    }
    link().Send(message, &traffic);
  }

  void SendInputs(const Cargo& cargo, v1::Traffic& traffic) {
    if (peer_.shared) return;
    for (const Cargo::Share& share : cargo.shares) {
      for (const Wire& wire : wires_.inputs) {
        if (!Uses(wire)) continue;
        v1::Strip strip = StripOf(wire, share.job.camera);
        strip.set_sequence(cargo.sequence);
        strip.set_slot(cargo.slot);
        link().SendPixels(strip, share.job.inputs.at(wire.value).state()->image, &traffic);
      }
    }
  }

 private:
  bool Uses(const Wire& wire) const { return wire.worker == peer_.worker && !wire.rows.empty(); }

  // Returns the bytes that the wires cover.
  size_t Lend(const std::vector<Wire>& wires, const Buffers& buffers, v1::FrameStart::Camera& camera) {
    size_t bytes = 0;
    for (const Wire& wire : wires) {
      if (wire.worker != peer_.worker) continue;
      const transport::SharedImage& image = buffers.at(wire.value).state()->image;
      (*camera.mutable_buffers())[wire.value] = link().Share(image);
      bytes += CropRows(image.view, wire.rows).spec.PackedBytes();
    }
    return bytes;
  }

  LinkFault Fault(std::string_view what, const absl::Status& status, const v1::Goodbye& goodbye) const {
    const absl::Status cause = status.ok() ? absl::UnavailableError("it closed the link") : status;
    return {.epoch = peer_.epoch,
            .worker = goodbye.unreachable_worker().empty() ? name() : goodbye.unreachable_worker(),
            .status = WithContext(cause, absl::StrFormat("%s worker %s", what, Quoted(name()))),
            .answered = goodbye.has_status()};
  }

  void OnMessage(const v1::LinkMessage& message, const transport::Pixels& pixels) override {
    if (message.has_strip()) listener_->OnStrip(peer_, message.strip(), pixels);
    if (message.has_frame_done()) listener_->OnDone(peer_, message.frame_done());
  }

  void OnClosed(const absl::Status& status, const v1::Goodbye& goodbye) override {
    listener_->OnFault(Fault("lost the link to", status, goodbye));
  }

  const ReplicaWiring& wires_;
  Peer peer_;
  Listener* listener_ = nullptr;
  transport::Dialled dialled_;  // Last, so that its calls have ended before the rest is destroyed.
};

std::unique_ptr<Links> Links::Dial(const v1::Placement& placement, std::shared_ptr<const Wiring> wiring,
                                   const transport::DialOptions& options, LinkFault& fault) {
  std::unique_ptr<Links> links(new Links(placement.plan(), std::move(wiring)));
  v1::Hello hello;
  hello.set_stream_id(placement.stream_id());
  hello.set_epoch(placement.epoch());
  hello.set_ticket(placement.ticket());

  std::vector<std::future<std::optional<LinkFault>>> attempts;
  for (const auto& replica : links->replicas_) {
    for (const auto& connection : replica) {
      const std::launch policy = attempts.empty() ? std::launch::deferred : std::launch::async;
      attempts.push_back(std::async(policy, &Connection::Dial, connection.get(), hello, options));
    }
  }
  // A worker that does not answer is the likelier cause of another's refusal than the other way round.
  std::optional<LinkFault> worst;
  for (auto& attempt : attempts) {
    std::optional<LinkFault> found = attempt.get();
    if (found && (!worst || (worst->answered && !found->answered))) worst = std::move(found);
  }
  if (worst) {
    fault = *std::move(worst);
    return nullptr;
  }
  links->RecordLinkKinds();
  return links;
}

Links::Links(v1::Plan plan, std::shared_ptr<const Wiring> wiring)
    : plan_(std::move(plan)), wiring_(std::move(wiring)), replicas_(wiring_->replicas.size()) {
  for (int replica = 0; replica < replicas_.size(); ++replica) {
    for (int worker = 0; worker < wiring_->replicas[replica].workers.size(); ++worker) {
      replicas_[replica].push_back(std::make_unique<Connection>(*wiring_, replica, worker));
    }
  }
}

// Every worker hears of the end before any one link is waited for.
Links::~Links() {
  for (const auto& replica : replicas_) {
    for (const auto& connection : replica) {
      if (connection->dialled().link) connection->link().Close();
    }
  }
}

void Links::Start(Listener& listener) {
  for (const auto& replica : replicas_) {
    for (const auto& connection : replica) connection->Start(listener);
  }
}

void Links::SendConstants(const std::vector<Buffers>& cameras) {
  for (const auto& replica : replicas_) {
    for (const auto& connection : replica) {
      for (int camera = 0; camera < cameras.size(); ++camera) {
        connection->SendConstants(cameras[camera], camera);
      }
    }
  }
}

v1::Traffic Links::Send(const Order& order, bool trace) {
  const auto& connections = replicas_[order.cargo->replica];
  v1::Traffic traffic;
  if (order.verdict) {
    v1::LinkMessage message;
    *message.mutable_verdict() = *order.verdict;
    for (const auto& connection : connections) connection->link().Send(message, &traffic);
    return traffic;
  }
  for (const auto& connection : connections) connection->SendStart(*order.cargo, trace, traffic);
  for (const auto& connection : connections) connection->SendInputs(*order.cargo, traffic);
  return traffic;
}

void Links::RecordLinkKinds() {
  std::map<std::string, const transport::Dialled*> workers;
  for (const auto& replica : replicas_) {
    for (const auto& connection : replica) {
      workers[connection->name()] = &connection->dialled();
      if (const std::string& why = connection->dialled().why_not_shared; !why.empty()) {
        plan_.add_notes(absl::StrFormat("the client's link to worker %s is gRPC: %s",
                                        Quoted(connection->name()), Printable(why)));
      }
    }
  }
  for (v1::Replica& replica : *plan_.mutable_replicas()) {
    const auto worker_of = [&](int task) {
      return task >= 0 && task < replica.tasks_size() ? replica.tasks(task).worker() : "";
    };
    for (v1::Route& route : *replica.mutable_routes()) {
      const auto near = workers.find(worker_of(route.has_from_task() ? route.from_task() : route.to_task()));
      if (near == workers.end()) continue;
      const auto& peers = near->second->welcome.peer_links();
      if (!route.has_from_task() || !route.has_to_task()) {
        route.set_link(near->second->link->kind());
      } else if (const auto far = peers.find(worker_of(route.to_task())); far != peers.end()) {
        route.set_link(far->second);
      }
    }
  }
}

}  // namespace tilewire::client
