#include "core/transport/listener.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <set>
#include <thread>

#include "absl/time/clock.h"
#include "core/base/cgroup.h"
#include "core/base/status_macros.h"
#include "core/base/thread_group.h"
#include "core/transport/grpc_wire.h"
#include "core/transport/socket_wire.h"
#include "core/transport/unix_socket.h"
#include "core/transport/wire_link.h"

namespace tilewire::transport {
namespace {

constexpr absl::Duration kHelloTimeout = absl::Seconds(5);
constexpr int kMaxSilentCallers = 256;
constexpr absl::Duration kPauseWithoutDescriptors = absl::Milliseconds(100);

absl::StatusOr<std::string> ReadProof(UniqueFd fd) {
  const absl::StatusOr<std::shared_ptr<Pool>> pool = Pool::Map(std::move(fd));
  if (!pool.ok() || (*pool)->bytes().size() < kProofBytes) {
    return absl::Status(kCannotShare, "a Hello on a Unix socket needs a sealed memfd of at least 16 bytes");
  }
  return std::string(reinterpret_cast<const char*>((*pool)->bytes().data()), kProofBytes);
}

class LinkListener final : public Listener {
 public:
  LinkListener(const ListenerOptions& options, std::function<void(Caller)> on_caller, SocketWaiter waiter)
      : instance_(options.instance),
        secure_(options.credentials.secure()),
        on_caller_(std::move(on_caller)),
        waiter_(std::move(waiter)) {}

  ~LinkListener() override {
    Stop();
    server_.reset();
    if (socket_.valid() && !socket_name_.starts_with('@')) unlink(socket_name_.c_str());
  }

  absl::Status Listen(const ListenerOptions& options) {
    TW_ASSIGN_OR_RETURN(
        server_, GrpcWireServer::Start(options.address, options.insecure, options.credentials, instance_,
                                       [this](auto wire) { Admit(std::move(wire)); }));
    if (!options.shared_memory) return absl::OkStatus();
    const std::string name = "tilewire-" + instance_;
    std::error_code no_working_directory;
    socket_name_ =
        options.socket_dir.empty()
            ? "@" + name
            : (std::filesystem::absolute(options.socket_dir, no_working_directory) / name).string();
    TW_ASSIGN_OR_RETURN(socket_, ListenOnSocket(socket_name_));
    thread_ = std::thread([this] { AcceptSockets(); });
    return absl::OkStatus();
  }

  void Stop() override {
    {
      absl::MutexLock lock(&mu_);
      stopped_ = true;
      for (WireLink* link : silent_) link->wire().Interrupt();
    }
    waiter_.Wake();
    if (thread_.joinable()) thread_.join();
    handshakes_.Join();
  }

  const std::string& address() const override { return server_->address(); }
  const std::string& socket() const override { return socket_name_; }

 private:
  void AcceptSockets() {
    while (waiter_.Wait(socket_, POLLIN, absl::InfiniteFuture()) && !stopped_) {
      UniqueFd connection(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!connection.valid()) {
        if (errno != EAGAIN) absl::SleepFor(kPauseWithoutDescriptors);
      } else if (auto wire = MakeSocketWire(std::move(connection)); wire.ok()) {
        Admit(*std::move(wire));
      }
    }
  }

  void Admit(std::unique_ptr<Wire> wire) {
    {
      absl::MutexLock lock(&mu_);
      if (!stopped_ && silent_.size() < max_silent_) {
        auto link = std::make_unique<WireLink>(std::move(wire));
        silent_.insert(link.get());
        handshakes_.Spawn([this, link = std::move(link)]() mutable { Handshake(std::move(link)); });
        return;
      }
    }
    wire->Finish(absl::Now());
  }

  void Handshake(std::unique_ptr<WireLink> link) {
    absl::StatusOr<Caller> caller = AwaitHello(*link);
    {
      absl::MutexLock lock(&mu_);
      silent_.erase(link.get());
      if (stopped_) caller = absl::UnavailableError("the worker is stopping");
    }
    if (!caller.ok()) return link->Close(GoodbyeFor(caller.status()));
    caller->link = std::move(link);
    on_caller_(*std::move(caller));
  }

  absl::StatusOr<Caller> AwaitHello(WireLink& link) const {
    TW_ASSIGN_OR_RETURN(const v1::LinkMessage first, link.Receive(absl::Now() + kHelloTimeout));
    if (!first.has_hello()) return absl::InvalidArgumentError("the first message of a link must be a Hello");
    if (first.hello().instance() != instance_) {
      return absl::UnavailableError("another worker answers at this address now");
    }
    Caller caller{.hello = first.hello()};
    if (link.wire().shares_memory()) {
      TW_ASSIGN_OR_RETURN(*caller.welcome.mutable_proof(), ReadProof(link.wire().TakeDescriptor()));
    } else if (secure_ && !caller.hello.from_worker().empty() && !link.wire().from_certified_worker()) {
      return absl::UnauthenticatedError("a link from a worker needs a worker's certificate");
    }
    return caller;
  }

  const std::string instance_;
  const bool secure_;
  const size_t max_silent_ = std::min(kMaxSilentCallers, UsableThreads() / 4);  // Each has a thread.
  const std::function<void(Caller)> on_caller_;
  const SocketWaiter waiter_;
  std::unique_ptr<GrpcWireServer> server_;
  std::string socket_name_;
  UniqueFd socket_;
  std::thread thread_;
  ThreadGroup handshakes_;

  absl::Mutex mu_;
  std::atomic<bool> stopped_ = false;                // Set under the lock.
  std::set<WireLink*> silent_ ABSL_GUARDED_BY(mu_);  // Those that have not said hello yet.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(const ListenerOptions& options,
                                                          std::function<void(Caller)> on_caller) {
  TW_ASSIGN_OR_RETURN(SocketWaiter waiter, SocketWaiter::Create());
  auto listener = std::make_unique<LinkListener>(options, std::move(on_caller), std::move(waiter));
  TW_RETURN_IF_ERROR(listener->Listen(options));
  return listener;
}

}  // namespace tilewire::transport
