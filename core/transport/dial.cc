// The calling side of the handshake.
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/crypto.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/status.h"
#include "core/transport/grpc_wire.h"
#include "core/transport/link.h"
#include "core/transport/socket_wire.h"
#include "core/transport/unix_socket.h"
#include "core/transport/wire_link.h"

namespace tilewire::transport {
namespace {

// Says hello and waits for the answer. `refusal` is filled if that is a goodbye.
absl::StatusOr<Dialled> Greet(std::unique_ptr<Wire> wire, const v1::Hello& hello, std::shared_ptr<Pool> proof,
                              absl::Time deadline, v1::Goodbye& refusal) {
  auto link = std::make_unique<WireLink>(std::move(wire));
  v1::LinkMessage greeting;
  *greeting.mutable_hello() = hello;
  link->wire().Send({.head = greeting.SerializeAsString(), .attachment = std::move(proof)});
  TW_ASSIGN_OR_RETURN(const v1::LinkMessage answer, link->Receive(deadline));
  if (answer.has_welcome()) return Dialled{.link = std::move(link), .welcome = answer.welcome()};
  if (answer.goodbye().status().code() == 0) return absl::UnavailableError("no welcome came");
  refusal = answer.goodbye();
  return rpc::FromProto(refusal.status());
}

absl::StatusOr<Dialled> DialSharedMemory(const std::string& socket_name, const v1::Hello& hello,
                                         absl::Time deadline, v1::Goodbye& refusal) {
  TW_ASSIGN_OR_RETURN(UniqueFd socket, ConnectToSocket(socket_name));
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<Pool> proof, Pool::Create(kProofBytes));
  const std::string secret = absl::HexStringToBytes(RandomToken());
  std::memcpy(proof->bytes().data(), secret.data(), kProofBytes);
  TW_ASSIGN_OR_RETURN(std::unique_ptr<Wire> wire, MakeSocketWire(std::move(socket)));
  TW_ASSIGN_OR_RETURN(Dialled dialled, Greet(std::move(wire), hello, proof, deadline, refusal));
  if (dialled.welcome.proof() != secret) return absl::Status(kCannotShare, "the worker sees other pages");
  return dialled;
}

absl::StatusOr<Dialled> DialEitherWay(const v1::WorkerEndpoint& worker, const v1::Hello& hello,
                                      const DialOptions& options, v1::Goodbye& refusal) {
  const absl::Time deadline = absl::Now() + options.timeout;
  std::string why_not_shared =
      options.shared_memory ? "the worker offers no shared memory" : "shared memory is turned off";
  if (options.shared_memory && !worker.socket().empty()) {
    absl::StatusOr<Dialled> shared = DialSharedMemory(worker.socket(), hello, deadline, refusal);
    const bool refused = refusal.has_status() && shared.status().code() != kCannotShare;
    if (shared.ok() || refused || absl::IsDeadlineExceeded(shared.status())) return shared;
    why_not_shared = std::string(shared.status().message());
    refusal.Clear();
  }
  TW_ASSIGN_OR_RETURN(std::unique_ptr<Wire> wire,
                      DialGrpcWire(worker.address(), deadline - absl::Now(), options.credentials));
  TW_ASSIGN_OR_RETURN(Dialled dialled, Greet(std::move(wire), hello, nullptr, deadline, refusal));
  dialled.why_not_shared = why_not_shared;
  return dialled;
}

}  // namespace

absl::StatusOr<Dialled> DialWorker(const v1::WorkerEndpoint& worker, const v1::Hello& hello,
                                   const DialOptions& options, v1::Goodbye* refusal) {
  v1::Hello proven = hello;
  if (hello.from_worker().empty())
    proven.set_token_proof(rpc::TokenProof(options.credentials.token, hello.ticket()));
  v1::Goodbye goodbye;
  absl::StatusOr<Dialled> dialled = DialEitherWay(worker, proven, options, goodbye);
  if (refusal != nullptr) *refusal = goodbye;
  if (dialled.ok() || goodbye.has_status()) return dialled;
  return absl::UnavailableError(absl::StrFormat("cannot reach worker %s at %s: %s", Quoted(worker.name()),
                                                Quoted(worker.address()), dialled.status().message()));
}

// Abstract sockets belong to one network namespace of one running kernel. Containers have a namespace each,
// so those that share a socket folder say so by name.
std::string HostIdentity() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  const char* const group = std::getenv("TILEWIRE_SOCKET_GROUP");
  std::error_code unreadable;
  const std::string reach = group != nullptr && *group != 0
                                ? std::string(group)
                                : std::filesystem::read_symlink("/proc/self/ns/net", unreadable).string();
  return Sha256Hex(boot + reach).substr(0, 16);
}

}  // namespace tilewire::transport
