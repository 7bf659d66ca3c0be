#include "core/transport/grpc_wire.h"

#include <grpcpp/alarm.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <deque>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "core/base/status_macros.h"
#include "core/rpc/endpoint.h"
#include "tilewire/v1/link.grpc.pb.h"

namespace tilewire::transport {
namespace {

// A partition between two workers is invisible to the coordinator, so the link has to notice it. A link
// always has a thread inside gRPC, and so answers pings promptly.
constexpr absl::Duration kKeepaliveTimeout = absl::Milliseconds(1500);

using Owner = std::shared_ptr<Pool>;

grpc::ByteBuffer ToByteBuffer(const Parcel& parcel) {
  std::vector<grpc::Slice> slices;
  slices.reserve(1 + parcel.pixels.size());
  slices.emplace_back(parcel.head);
  for (const Bytes run : parcel.pixels) {
    slices.emplace_back(
        const_cast<std::byte*>(run.data()), run.size(),
        [](void* owner) { delete static_cast<Owner*>(owner); }, new Owner(parcel.pixel_owner));
  }
  return {slices.data(), slices.size()};
}

// One end of a call, with a completion queue of its own: the thread that receives is the one that gRPC wakes.
class GrpcWire : public Wire {
 public:
  ~GrpcWire() override {
    events_.Shutdown();
    void* tag = nullptr;
    bool ok = false;
    while (events_.Next(&tag, &ok)) {
    }
  }

  bool shares_memory() const override { return false; }

  void Send(Parcel parcel) override {
    grpc::ByteBuffer buffer = ToByteBuffer(parcel);
    {
      absl::MutexLock lock(&mu_);
      if (!writable_) return;
      if (std::exchange(writing_, true)) {
        queue_.emplace_back(Queued{.token = std::move(parcel.token)}).buffer.Swap(&buffer);
        return;
      }
    }
    Write(buffer, &write_tag_);
  }

  absl::StatusOr<std::span<const Bytes>> Receive(absl::Time deadline) override {
    ReadAhead();
    while (reading_ && !interrupted_) {
      if (!HandleEvent(deadline)) return absl::DeadlineExceededError("no answer in time");
    }
    if (interrupted_) return absl::CancelledError("the link was closed");
    if (!arrived_.Valid() || !arrived_.Dump(&slices_).ok()) {
      return absl::UnavailableError("the connection was lost");
    }
    arrived_.Clear();
    ReadAhead();
    pieces_.clear();
    for (const grpc::Slice& slice : slices_)
      pieces_.push_back(std::as_bytes(std::span(slice.begin(), slice.size())));
    return std::span<const Bytes>(pieces_);
  }

  void Interrupt() override {
    absl::MutexLock lock(&mu_);
    if (interrupted_.exchange(true) || !writable_) return;
    ++other_events_;
    alarm_.Set(&events_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &other_events_);
  }

  void Finish(absl::Time deadline) override {
    while (Writing() && Discard(deadline)) {
    }
    if (StopWriting()) {
      // Cancelling could overtake the goodbye. So the server ends the call, and the client waits for that.
      if (End(&other_events_)) {
        ++other_events_;
        while (other_events_ > 0 && Discard(deadline)) {
        }
      } else {
        while (readable_ && Discard(deadline)) {
        }
      }
    }
    Cancel();
    while (Writing() || reading_ || other_events_ > 0) HandleEvent(absl::InfiniteFuture());
  }

 protected:
  virtual void Read(grpc::ByteBuffer* buffer, void* tag) = 0;
  virtual void Write(const grpc::ByteBuffer& buffer, void* tag) = 0;
  virtual bool End(void* tag) = 0;  // False if this end cannot.
  virtual void Cancel() = 0;

  // The tag for an operation that writes must wait for.
  void* HoldWrites() {
    absl::MutexLock lock(&mu_);
    writing_ = true;
    return &write_tag_;
  }

  grpc::CompletionQueue events_;

 private:
  struct Queued {
    grpc::ByteBuffer buffer;
    std::shared_ptr<void> token;
  };

  void ReadAhead() {
    if (reading_ || !readable_ || arrived_.Valid()) return;
    reading_ = true;
    Read(&incoming_, &incoming_);
  }

  // Handles an event and drops any message, so that a peer which is finishing too can go on writing.
  bool Discard(absl::Time deadline) {
    arrived_.Clear();
    ReadAhead();
    return HandleEvent(deadline);
  }

  // False if none came by `deadline`.
  bool HandleEvent(absl::Time deadline) {
    void* tag = nullptr;
    bool ok = false;
    if (events_.AsyncNext(&tag, &ok, absl::ToChronoTime(deadline)) != grpc::CompletionQueue::GOT_EVENT)
      return false;
    if (tag == &write_tag_) {
      WriteNext(ok);
    } else if (tag == &incoming_) {
      reading_ = false;
      readable_ = ok;
      if (ok) arrived_.Swap(&incoming_);
    } else {
      --other_events_;
    }
    return true;
  }

  void WriteNext(bool last_ok) {
    grpc::ByteBuffer buffer;
    {
      absl::MutexLock lock(&mu_);
      if (!last_ok || !writable_) queue_.clear();  // The reader reports the break.
      writing_ = !queue_.empty();
      if (!writing_) return;
      buffer.Swap(&queue_.front().buffer);
      queue_.pop_front();
    }
    Write(buffer, &write_tag_);
  }

  bool Writing() {
    absl::MutexLock lock(&mu_);
    return writing_;
  }

  // True if all was written.
  bool StopWriting() {
    absl::MutexLock lock(&mu_);
    writable_ = false;
    return !writing_;
  }

  char write_tag_ = 0;
  std::atomic<bool> interrupted_ = false;
  std::atomic<int> other_events_ = 0;  // The alarm and the call's end, while they are pending.

  // The receiving thread's.
  bool readable_ = true;
  bool reading_ = false;
  grpc::ByteBuffer incoming_;
  grpc::ByteBuffer arrived_;
  std::vector<grpc::Slice> slices_;
  std::vector<Bytes> pieces_;

  absl::Mutex mu_;
  grpc::Alarm alarm_ ABSL_GUARDED_BY(mu_);
  bool writable_ ABSL_GUARDED_BY(mu_) = true;
  bool writing_ ABSL_GUARDED_BY(mu_) = false;  // gRPC allows one write at a time.
  std::deque<Queued> queue_ ABSL_GUARDED_BY(mu_);
};

class ClientWire final : public GrpcWire {
 public:
  explicit ClientWire(const std::shared_ptr<grpc::Channel>& channel) {
    const std::string method = absl::StrFormat("/%s/Connect", v1::WorkerLink::service_full_name());
    call_ = grpc::GenericStub(channel).PrepareCall(&context_, method, &events_);
    call_->StartCall(HoldWrites());
  }

 private:
  void Read(grpc::ByteBuffer* buffer, void* tag) override { call_->Read(buffer, tag); }
  void Write(const grpc::ByteBuffer& buffer, void* tag) override { call_->Write(buffer, tag); }
  bool End(void* /*tag*/) override { return false; }
  void Cancel() override { context_.TryCancel(); }

  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
};

class LinkService final : public v1::WorkerLink::WithRawMethod_Connect<v1::WorkerLink::Service> {
 public:
  void set_instance(const std::string& instance) { instance_ = instance; }

  grpc::Status Probe(grpc::ServerContext* /*context*/, const v1::ProbeRequest* /*request*/,
                     v1::ProbeResponse* response) override {
    response->set_instance(instance_);
    return grpc::Status::OK;
  }

 private:
  std::string instance_;
};

class ServerWire final : public GrpcWire {
 public:
  // Its call's arrival is announced on `arrivals`.
  ServerWire(LinkService& service, grpc::ServerCompletionQueue& arrivals) {
    service.RequestConnect(&context_, &call_, &events_, &arrivals, this);
  }

  bool from_certified_worker() const override { return rpc::HasWorkerCertificate(context_); }

 private:
  void Read(grpc::ByteBuffer* buffer, void* tag) override { call_.Read(buffer, tag); }
  void Write(const grpc::ByteBuffer& buffer, void* tag) override { call_.Write(buffer, tag); }
  bool End(void* tag) override {
    call_.Finish(grpc::Status::OK, tag);
    return true;
  }
  void Cancel() override { context_.TryCancel(); }

  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> call_{&context_};
};

class Server final : public GrpcWireServer {
 public:
  ~Server() override {
    if (listening_.server != nullptr) listening_.server->Shutdown(std::chrono::system_clock::now());
    if (thread_.joinable()) thread_.join();
    if (arrivals_ == nullptr) return;
    arrivals_->Shutdown();
    while (NextArrival()) {
    }
  }

  absl::Status Listen(const std::string& address, bool insecure, const rpc::Credentials& credentials,
                      const std::string& instance, std::function<void(std::unique_ptr<Wire>)> accept) {
    service_.set_instance(instance);
    const auto configure = [&](grpc::ServerBuilder& builder) {
      builder.RegisterService(&service_);
      builder.SetMaxReceiveMessageSize(kMaxLinkMessageBytes);
      arrivals_ = builder.AddCompletionQueue();
    };
    TW_ASSIGN_OR_RETURN(listening_, rpc::Listen(address, insecure, configure, credentials));
    thread_ = std::thread([this, accept = std::move(accept)] {
      while (true) {
        auto wire = std::make_unique<ServerWire>(service_, *arrivals_);
        if (!NextArrival()) return;
        accept(std::move(wire));
      }
    });
    return absl::OkStatus();
  }

  const std::string& address() const override { return listening_.address; }

 private:
  // False once the server is shutting down.
  bool NextArrival() {
    void* tag = nullptr;
    bool ok = false;
    return arrivals_->Next(&tag, &ok) && ok;
  }

  LinkService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> arrivals_;
  rpc::Listening listening_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Wire>> DialGrpcWire(const std::string& address, absl::Duration timeout,
                                                   const rpc::Credentials& credentials) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<grpc::Channel> channel,
                      rpc::Dial(address, timeout, credentials, rpc::Daemon::kWorker, kKeepaliveTimeout));
  return std::make_unique<ClientWire>(channel);
}

absl::StatusOr<std::unique_ptr<GrpcWireServer>> GrpcWireServer::Start(
    const std::string& address, bool insecure, const rpc::Credentials& credentials,
    const std::string& instance, std::function<void(std::unique_ptr<Wire>)> accept) {
  auto server = std::make_unique<Server>();
  TW_RETURN_IF_ERROR(server->Listen(address, insecure, credentials, instance, std::move(accept)));
  return server;
}

}  // namespace tilewire::transport
