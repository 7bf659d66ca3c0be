#include "core/rpc/endpoint.h"

#include <grpc/grpc.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/base/unique_fd.h"
#include "core/rpc/tls.h"

namespace tilewire::rpc {
namespace {

constexpr std::string_view kUnixPrefix = "unix:";
constexpr std::string_view kAbstractPrefix = "unix-abstract:";

// gRPC shuts down with its last channel or server. If a write ever had to wait, that takes up to 10 s, which
// is how long its backup poller sleeps. So one reference is never given back.
void KeepGrpcRunning() {
  static std::once_flag once;
  std::call_once(once, grpc_init);
}

std::map<std::string, int> Keepalive(absl::Duration timeout) {
  return {
      {GRPC_ARG_KEEPALIVE_TIME_MS, 1000},
      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, static_cast<int>(absl::ToInt64Milliseconds(timeout))},
      {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0}};  // No limit: a stream's control call is silent for hours.
}

struct Address {
  std::string host;  // Without brackets. Empty for a Unix socket.
  int port = 0;
  std::string path;  // Of a Unix socket. An abstract name starts with a zero byte.
};

absl::Status Malformed(const std::string& address, std::string_view why) {
  return absl::InvalidArgumentError(
      absl::StrFormat("address %s %s; write HOST:PORT, such as 127.0.0.1:7470, or [IPv6]:PORT, or unix:PATH",
                      Quoted(address), why));
}

absl::StatusOr<Address> ParseUnix(const std::string& address) {
  const bool abstract = address.starts_with(kAbstractPrefix);
  const std::string name = address.substr((abstract ? kAbstractPrefix : kUnixPrefix).size());
  if (name.empty()) return Malformed(address, "names no socket");
  if (name.size() + abstract >= sizeof(sockaddr_un::sun_path)) {
    return Malformed(address, "is too long for a Unix socket");
  }
  return Address{.path = std::string(abstract, '\0') + name};
}

absl::StatusOr<Address> Parse(const std::string& address) {
  if (address.starts_with(kUnixPrefix) || address.starts_with(kAbstractPrefix)) return ParseUnix(address);
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || address.ends_with(']')) return Malformed(address, "has no port");
  Address parsed{.host = address.substr(0, colon)};
  const std::string port = address.substr(colon + 1);
  if (!std::ranges::all_of(port, absl::ascii_isdigit) || !absl::SimpleAtoi(port, &parsed.port) ||
      parsed.port > 65535) {
    return Malformed(address, "has no port from 0 to 65535");
  }
  const bool bracketed = parsed.host.starts_with('[') && parsed.host.ends_with(']');
  if (bracketed) parsed.host = parsed.host.substr(1, parsed.host.size() - 2);
  const std::string_view punctuation = bracketed ? ".-_:%" : ".-_";
  const auto fits = [&](char c) { return absl::ascii_isalnum(c) || punctuation.find(c) != punctuation.npos; };
  if (parsed.host.empty() || !std::ranges::all_of(parsed.host, fits)) {
    return Malformed(address, "has no valid host");
  }
  return parsed;
}

bool IsLoopback(const sockaddr& address) {
  if (address.sa_family == AF_INET) {
    return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  const in6_addr& ip = reinterpret_cast<const sockaddr_in6&>(address).sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&ip) || (IN6_IS_ADDR_V4MAPPED(&ip) && ip.s6_addr[12] == IN_LOOPBACKNET);
}

// Binds a socket as gRPC would, and closes it. Returns errno, or 0.
int TryBind(const sockaddr* address, socklen_t length) {
  const UniqueFd fd(::socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return errno;
  const int on = 1;
  ::setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return ::bind(fd.get(), address, length) == 0 ? 0 : errno;
}

absl::Status CannotListen(const std::string& address, std::string_view why) {
  return absl::InvalidArgumentError(absl::StrFormat("cannot listen on %s: %s", Quoted(address), why));
}

absl::Status BindStatus(const std::string& address, int error) {
  if (error == 0) return absl::OkStatus();
  if (error == EADDRNOTAVAIL) return CannotListen(address, "it is not an address of this host");
  if (error != EADDRINUSE) return CannotListen(address, std::strerror(error));
  return CannotListen(address, "the address is already in use; stop what holds it or choose another");
}

// gRPC would delete the file of a socket that another daemon still serves.
absl::Status CheckUnix(const std::string& address, const std::string& path) {
  sockaddr_un name{.sun_family = AF_UNIX};
  path.copy(name.sun_path, path.size());
  const auto* generic = reinterpret_cast<const sockaddr*>(&name);
  const socklen_t length = offsetof(sockaddr_un, sun_path) + path.size();
  const bool is_file = path[0] != '\0';
  if (struct stat file; is_file && ::lstat(path.c_str(), &file) == 0 && S_ISSOCK(file.st_mode)) {
    const UniqueFd fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const bool stale = ::connect(fd.get(), generic, length) != 0 && errno == ECONNREFUSED;
    return BindStatus(address, stale ? 0 : EADDRINUSE);
  }
  const int error = TryBind(generic, length);
  if (error == 0 && is_file) ::unlink(path.c_str());
  return BindStatus(address, error);
}

// gRPC is content if any one address of a name binds, which would let two daemons share "localhost:7470".
absl::Status CheckTcp(const std::string& address, const Address& parsed, bool may_be_public) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          ::getaddrinfo(parsed.host.c_str(), std::to_string(parsed.port).c_str(), &hints, &found)) {
    return CannotListen(address, absl::StrFormat("its host does not resolve (%s)", ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, ::freeaddrinfo);
  bool bound = false;
  for (const addrinfo* entry = found; entry; entry = entry->ai_next) {
    if (!may_be_public && !IsLoopback(*entry->ai_addr)) {
      return CannotListen(address,
                          "it is not a loopback address, and connections are neither encrypted nor "
                          "authenticated; give --credentials for TLS and tokens, or pass --insecure if you "
                          "trust everyone on that network");
    }
    const int error = TryBind(entry->ai_addr, entry->ai_addrlen);
    // "localhost" often names ::1 on a host that has no IPv6.
    if (error != EADDRNOTAVAIL && error != EAFNOSUPPORT) TW_RETURN_IF_ERROR(BindStatus(address, error));
    bound |= error == 0;
  }
  return BindStatus(address, bound ? 0 : EADDRNOTAVAIL);
}

}  // namespace

absl::Status CheckAddress(const std::string& address) { return Parse(address).status(); }

absl::StatusOr<Listening> Listen(const std::string& address, bool insecure,
                                 const std::function<void(grpc::ServerBuilder&)>& configure,
                                 const Credentials& credentials, TokenCheck check) {
  TW_ASSIGN_OR_RETURN(const Address parsed, Parse(address));
  const bool tcp = parsed.path.empty();
  TW_RETURN_IF_ERROR(tcp ? CheckTcp(address, parsed, insecure || credentials.secure())
                         : CheckUnix(address, parsed.path));
  if (credentials.secure()) TW_RETURN_IF_ERROR(CheckCertificate(credentials));

  KeepGrpcRunning();
  static std::once_flag once;
  std::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, ForServer(credentials, std::move(check)), &port);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetMaxSendMessageSize(kMaxMessageBytes);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);  // No limit.
  for (const auto& [name, value] : Keepalive(kKeepaliveTimeout)) builder.AddChannelArgument(name, value);
  configure(builder);

  Listening listening{builder.BuildAndStart(), address};
  if (!listening.server) return CannotListen(address, "the server did not start");
  if (tcp) listening.address = address.substr(0, address.rfind(':') + 1) + std::to_string(port);
  return listening;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& address, absl::Duration timeout,
                                                    const Credentials& credentials, Daemon daemon,
                                                    absl::Duration keepalive_timeout) {
  TW_ASSIGN_OR_RETURN(const Address parsed, Parse(address));
  KeepGrpcRunning();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetMaxSendMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  for (const auto& [key, value] : Keepalive(keepalive_timeout)) arguments.SetInt(key, value);
  const bool tcp = parsed.path.empty();
  const std::string name = daemon == Daemon::kWorker ? kWorkerCertificateName
                           : tcp                     ? parsed.host
                                                     : "localhost";
  if (credentials.secure() && name != parsed.host) arguments.SetSslTargetNameOverride(name);
  // The scheme keeps a host's name from being taken for one.
  const std::string target = tcp ? "dns:///" + address : address;
  auto channel =
      grpc::CreateCustomChannel(target, ForChannel(credentials, daemon == Daemon::kCoordinator), arguments);

  const auto deadline = absl::ToChronoTime(absl::Now() + timeout);
  while (true) {
    const grpc_connectivity_state state = channel->GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return channel;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || state == GRPC_CHANNEL_SHUTDOWN) {
      const absl::Status why =
          tcp ? DiagnoseHandshake(parsed.host, parsed.port, credentials, name) : absl::OkStatus();
      if (!why.ok()) return WithContext(why, "cannot connect to " + Quoted(address));
      return absl::UnavailableError(absl::StrFormat(
          "cannot connect to %s: nothing listens there, or the host cannot be found", Quoted(address)));
    }
    if (!channel->WaitForStateChange(state, deadline)) {
      return absl::UnavailableError(absl::StrFormat("cannot connect to %s: no answer within %s",
                                                    Quoted(address), absl::FormatDuration(timeout)));
    }
  }
}

}  // namespace tilewire::rpc
