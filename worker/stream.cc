#include "worker/stream.h"

#include <algorithm>
#include <future>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/telemetry/log.h"
#include "graph/program.h"
#include "kernels/inference/model_host.h"
#include "kernels/ops/infer.h"
#include "tilewire/cluster/v1/cluster.pb.h"

namespace tilewire::worker {
namespace {

using transport::GoodbyeFor;

// Within the time that the client waits for its welcome.
constexpr absl::Duration kPeerDialTimeout = absl::Seconds(2);

// How long a worker that is stopping waits for a peer to return its GPU memory.
constexpr absl::Duration kLoanPatience = absl::Seconds(2);

bool IsPlugin(const Part& part) { return !part.graph.nodes[0].op->plugin_version.empty(); }
bool IsModel(const Part& part) { return part.graph.nodes[0].op->name == ops::kInferOp; }

// Runs the first step once, so that the first frame finds the code paged in. All rows of an image are the
// same row of zeros.
void Warm(const Part& part) {
  const Executable& executable = *part.executable;
  std::vector<std::vector<std::byte>> rows;
  const auto flat = [&](const ImageSpec& spec) {
    ImageView view{spec};
    for (int i = 0; i < spec.planes(); ++i) view.planes[i].data = rows.emplace_back(spec.RowBytes(i)).data();
    return view;
  };
  std::vector<ConstImageView> inputs;
  std::vector<ImageView> outputs;
  for (const ImageSpec& spec : part.kernel.pipeline.inputs) inputs.push_back(flat(spec));
  for (const ImageSpec& spec : part.kernel.pipeline.outputs) outputs.push_back(flat(spec));
  Scratch scratch;
  executable.Run({inputs, outputs, graph::BindScalars(part.graph)}, {0, 1},
                 scratch.Reserve(executable.ScratchBytes()));
}

}  // namespace

// A link, and the party at its other end.
class Stream::Connection final : public transport::LinkReceiver {
 public:
  Connection(Stream& stream, Party party, std::unique_ptr<transport::Link> link, Loan loan)
      : stream_(stream), party_(party), loan_(loan), link_(*link), owned_link_(std::move(link)) {}

  // The link's thread may be inside a method of this class until the link is gone.
  void Join() { owned_link_.reset(); }

  Party party() const { return party_; }
  Loan loan() const { return loan_; }
  transport::Link& link() { return link_; }
  bool AwaitClose(absl::Duration timeout) { return closed_.WaitForNotificationWithTimeout(timeout); }

  void OnMessage(const v1::LinkMessage& message, const transport::Pixels& pixels) override {
    const absl::Status status = stream_.Handle(party_, link_, message, pixels);
    if (status.ok()) return;
    link_.Close(GoodbyeFor(status));
    OnClosed(status, {});
  }

  void OnPoolReleased(const transport::Pool& pool) override {
    stream_.frames_.LosePool(pool);
    if (party_ != kClient) return;
    for (transport::Link* link : stream_.outgoing_) {
      if (link != nullptr) link->Release(pool);
    }
  }

  // A peer that closes normally has lost its client, which will close this worker's link too.
  void OnClosed(const absl::Status& status, const v1::Goodbye& /*goodbye*/) override {
    if (party_ == kClient) {
      stream_.End(GoodbyeFor(status));
    } else if (!status.ok()) {
      stream_.End(stream_.Unreachable(party_, status));
    }
    if (!closed_.HasBeenNotified()) closed_.Notify();
  }

 private:
  Stream& stream_;
  const Party party_;
  const Loan loan_;
  absl::Notification closed_;
  transport::Link& link_;
  std::unique_ptr<transport::Link> owned_link_;
};

absl::StatusOr<std::unique_ptr<Stream>> Stream::Open(const cluster::v1::Deploy& deploy,
                                                     Resources& resources) {
  const Clock::time_point begun = Clock::now();
  TW_ASSIGN_OR_RETURN(Deployment deployment,
                      ReadDeployment(deploy, resources.name, resources.plugins->Ops()));
  if (resources.accelerator) Accelerate(deployment);
  std::unique_ptr<Stream> stream(new Stream(std::move(deployment), resources));
  TW_RETURN_IF_ERROR(stream->Compile());
  if (resources.metrics) resources.metrics->AddCompile(Clock::now() - begun);
  stream->tickets_ = {deploy.ticket(), deploy.token_proof(), deploy.peer_ticket(),
                      absl::Now() + absl::FromChrono(ReadSpan(deploy.ticket_lifetime()))};
  return stream;
}

Stream::Stream(Deployment deployment, Resources& resources)
    : resources_(resources),
      reservation_(resources.budget),
      deployment_(std::move(deployment)),
      store_(deployment_),
      intake_(deployment_, store_),
      outbox_(deployment_.slots, resources.metrics.get()),
      frames_(deployment_, resources.pool, store_, outbox_, resources.costs, resources.frames_done,
              resources.metrics.get()),
      outgoing_(deployment_.parties.size()),
      has_called_(deployment_.parties.size()) {}

Stream::~Stream() {
  End({});
  frames_.AwaitIdle();
  std::vector<std::unique_ptr<Connection>> connections;
  {
    absl::MutexLock lock(&mu_);
    connections.swap(connections_);
  }
  if (gpu_) SettleLoans(connections);
  // The client's goes first, since its thread uses the links to peers.
  std::ranges::sort(connections, {}, &Connection::party);
  for (const std::unique_ptr<Connection>& connection : connections) connection->Join();
}

// The driver leaves it undefined what happens to memory that is freed while another process has it open. Two
// workers may lend to each other, so each returns before it waits.
void Stream::SettleLoans(const std::vector<std::unique_ptr<Connection>>& connections) {
  gpu_->ReturnLoans();
  for (const std::unique_ptr<Connection>& connection : connections) {
    if (connection->loan() == Loan::kBorrowed) connection->link().Close();
  }
  for (const std::unique_ptr<Connection>& connection : connections) {
    while (connection->loan() == Loan::kLent && !connection->AwaitClose(kLoanPatience) &&
           !resources_.stopping) {
    }
  }
}

// Reserves twice: an estimate, so that a refusal is quick, and then what the compiled code really needs.
absl::Status Stream::Compile() {
  int64_t scratch_bytes = 0;
  const auto reserve = [&] {
    return reservation_.GrowTo(store_.MaxBytes() + scratch_bytes * resources_.pool.threads());
  };
  for (const Part& part : deployment_.parts) scratch_bytes = std::max(scratch_bytes, part.line_buffer_bytes);
  TW_RETURN_IF_ERROR(reserve());
  for (Part& part : deployment_.parts) {
    TW_ASSIGN_OR_RETURN(part.executable, Compile(part));
    scratch_bytes = std::max(scratch_bytes, static_cast<int64_t>(part.executable->ScratchBytes()));
  }
  TW_RETURN_IF_ERROR(reserve());
  if (resources_.gpu != nullptr) {
    // The stream ends before any frame can be reported as failed, so the client sends those again elsewhere.
    const auto on_ruin = [this](const absl::Status& ruin) { End(GoodbyeFor(ruin)); };
    TW_ASSIGN_OR_RETURN(gpu_, GpuStream::Open(deployment_, *resources_.gpu, *resources_.pins, on_ruin));
    frames_.UseGpu(*gpu_);
  }
  for (const Part& part : deployment_.parts) {
    if (!IsPlugin(part) && !IsModel(part) && (!gpu_ || device::RunsOnHost(part.kernel))) Warm(part);
  }
  return absl::OkStatus();
}

// A plugin's node gets a process for each of its strips that can run at once.
absl::StatusOr<std::unique_ptr<Executable>> Stream::Compile(const Part& part) {
  if (IsModel(part))
    return resources_.models->Start(part.graph.nodes[0].name, *part.kernel.pipeline.library,
                                    deployment_.cameras);
  if (!IsPlugin(part)) {
    return deployment_.quick_start ? resources_.backend->CompileLazily(part.kernel)
                                   : resources_.backend->Compile(part.kernel);
  }
  const int strips = deployment_.slots * deployment_.cameras * part.kernel.steps();
  return resources_.plugins->Start(part.graph.nodes[0].name, *part.kernel.pipeline.library,
                                   std::min(strips, resources_.pool.threads()));
}

void Stream::Accept(transport::Caller caller) {
  const absl::StatusOr<Party> party = Admit(caller.hello);
  if (!party.ok()) return caller.link->Close(GoodbyeFor(party.status()));
  Loan loan = Loan::kNone;
  if (const absl::Status prepared = PrepareImages(*party, caller.link->kind()); !prepared.ok()) {
    End(GoodbyeFor(prepared));
  } else if (*party == kClient) {
    DialPeers(caller.welcome);
    outgoing_[kClient] = caller.link.get();
    outbox_.Connect(outgoing_);
  } else if (gpu_ && caller.link->kind() == v1::LINK_KIND_SHARED_MEMORY &&
             gpu_->Borrow(*party, caller.hello, caller.welcome)) {
    loan = Loan::kBorrowed;
  }
  Adopt(*party, std::move(caller.link), &caller.welcome, loan);
}

absl::StatusOr<Party> Stream::Admit(const v1::Hello& hello) {
  TW_RETURN_IF_ERROR(tickets_.Check(hello, absl::Now()));
  const auto& parties = deployment_.parties;
  const auto party = static_cast<Party>(
      std::ranges::find(parties, hello.from_worker(), &v1::WorkerEndpoint::name) - parties.begin());
  if (party != kClient && (party == kSelf || !deployment_.HasRoute(party, kSelf))) {
    return absl::InvalidArgumentError("no route leads here from worker " + Quoted(hello.from_worker()));
  }
  absl::MutexLock lock(&mu_);
  if (has_called_[party]) return absl::AlreadyExistsError("this link of the stream was already made");
  has_called_[party] = true;
  return party;
}

// Allocates the images that cannot stay in the caller's memory.
absl::Status Stream::PrepareImages(Party caller, v1::LinkKind kind) {
  const bool shared = kind == v1::LINK_KIND_SHARED_MEMORY;
  std::vector<bool> needed(deployment_.values.size());
  if (caller == kClient) {
    for (const Part& part : deployment_.parts) {
      for (const int value : part.outputs) needed[value] = true;
    }
    for (const Route& route : deployment_.routes) {
      if (shared && route.from == kSelf && route.to == kClient) needed[route.value] = false;
    }
  }
  for (const Route& route : deployment_.routes) {
    if (route.to == kSelf && (route.gathered || (route.from == caller && !shared)))
      needed[route.value] = true;
  }
  for (int value = 0; value < std::ssize(needed); ++value) {
    if (needed[value]) TW_RETURN_IF_ERROR(store_.Prepare(value));
  }
  return absl::OkStatus();
}

// Ends the stream if one cannot be linked to.
void Stream::DialPeers(v1::Welcome& welcome) {
  const auto dial = [this](Party party) {
    const v1::WorkerEndpoint& peer = deployment_.parties[party];
    v1::Hello hello;
    hello.set_stream_id(deployment_.stream_id);
    hello.set_epoch(deployment_.epoch);
    hello.set_ticket(tickets_.peer);
    hello.set_instance(peer.instance());
    hello.set_from_worker(resources_.name);
    if (gpu_ && resources_.shared_memory) gpu_->Offer(party, hello);
    return transport::DialWorker(peer, hello,
                                 {resources_.shared_memory, kPeerDialTimeout, resources_.credentials});
  };
  std::map<Party, std::future<absl::StatusOr<transport::Dialled>>> calls;
  for (Party peer = kSelf + 1; peer < std::ssize(deployment_.parties); ++peer) {
    if (deployment_.HasRoute(kSelf, peer)) calls[peer] = std::async(std::launch::async, dial, peer);
  }
  for (auto& [peer, call] : calls) {
    absl::StatusOr<transport::Dialled> dialled = call.get();
    if (dialled.ok()) {
      (*welcome.mutable_peer_links())[deployment_.parties[peer].name()] = dialled->link->kind();
      outgoing_[peer] = dialled->link.get();
      const bool lent = gpu_ && gpu_->Lend(peer, dialled->welcome);
      Adopt(peer, std::move(dialled->link), nullptr, lent ? Loan::kLent : Loan::kNone);
    } else {
      End(Unreachable(peer, dialled.status()));
    }
  }
}

// Starts a link, after `welcome` if there is one. If the stream has ended, closes it instead.
void Stream::Adopt(Party party, std::unique_ptr<transport::Link> link, const v1::Welcome* welcome,
                   Loan loan) {
  absl::MutexLock lock(&mu_);
  Connection& connection =
      *connections_.emplace_back(std::make_unique<Connection>(*this, party, std::move(link), loan));
  if (ended_ && loan == Loan::kNone)
    return connection.link().Close(welcome != nullptr ? goodbye_ : v1::Goodbye());
  if (welcome != nullptr) {
    v1::LinkMessage message;
    *message.mutable_welcome() = *welcome;
    connection.link().Send(message);
  }
  connection.link().Start(&connection);
}

absl::Status Stream::Handle(Party sender, transport::Link& link, const v1::LinkMessage& message,
                            const transport::Pixels& pixels) {
  if (message.has_strip()) {
    const v1::Strip& strip = message.strip();
    TW_RETURN_IF_ERROR(CheckStripAddress(deployment_, sender, strip));
    return strip.sequence() == 0 ? intake_.AddConstant(strip, pixels) : frames_.AddStrip(strip, pixels, link);
  }
  if (sender == kClient && message.has_frame_start()) {
    TW_ASSIGN_OR_RETURN(std::vector<CameraOrder> orders, intake_.Read(message.frame_start(), link));
    return frames_.Start(message.frame_start(), std::move(orders));
  }
  if (sender == kClient && message.has_verdict()) {
    frames_.Judge(message.verdict());
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("a worker takes no LinkMessage of kind %d on this link", message.kind_case()));
}

v1::Goodbye Stream::Unreachable(Party peer, const absl::Status& cause) const {
  const std::string& name = deployment_.parties[peer].name();
  v1::Goodbye goodbye = GoodbyeFor(absl::UnavailableError(absl::StrFormat(
      "worker %s has no link with worker %s: %s", Quoted(resources_.name), Quoted(name), cause.message())));
  // A peer that answers, but has already freed the stream, is not to blame.
  if (!absl::IsNotFound(cause)) goodbye.set_unreachable_worker(name);
  return goodbye;
}

void Stream::End(const v1::Goodbye& goodbye) {
  frames_.Stop();
  absl::MutexLock lock(&mu_);
  if (std::exchange(ended_, true)) return;
  goodbye_ = goodbye;
  for (const std::unique_ptr<Connection>& connection : connections_) {
    if (connection->loan() != Loan::kNone) continue;
    connection->link().Close(connection->party() == kClient ? goodbye : v1::Goodbye());
  }
}

bool Stream::HasClient() {
  absl::MutexLock lock(&mu_);
  return has_called_[kClient];
}

void Stream::AwaitEnd() {
  const auto called = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return ended_ || has_called_[kClient]; };
  const bool in_time = mu_.LockWhenWithDeadline(absl::Condition(&called), tickets_.expiry);
  mu_.Unlock();
  if (!in_time) End(GoodbyeFor(TicketExpired()));
  absl::MutexLock lock(&mu_, absl::Condition(&ended_));
  const std::string& reason = goodbye_.status().message();
  Log(LogLevel::kDebug, "a stream ended: " + (reason.empty() ? "its client closed it" : reason),
      {.stream = deployment_.stream_id, .epoch = deployment_.epoch, .worker = resources_.name});
}

}  // namespace tilewire::worker
