#include "core/metrics/http_server.h"

#include <civetweb.h>
#include <netdb.h>

#include <chrono>
#include <future>
#include <mutex>
#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/endpoint.h"
#include "core/telemetry/log.h"

namespace tilewire::metrics {
namespace {

absl::Status CannotServe(const std::string& address, std::string_view why) {
  return absl::InvalidArgumentError(absl::StrFormat("cannot serve metrics on %s: %s", Quoted(address), why));
}

// As civetweb wants it: numbers, with brackets around IPv6. Of a name's addresses, IPv4 comes first.
absl::StatusOr<std::string> Resolve(const std::string& address, std::string host) {
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  int error = 0;
  for (const int family : {AF_INET, AF_INET6}) {
    const addrinfo hints{.ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    error = ::getaddrinfo(host.c_str(), nullptr, &hints, &found);
    if (error != 0) continue;
    char number[NI_MAXHOST];
    error =
        ::getnameinfo(found->ai_addr, found->ai_addrlen, number, sizeof number, nullptr, 0, NI_NUMERICHOST);
    ::freeaddrinfo(found);
    if (error == 0) return family == AF_INET ? std::string(number) : absl::StrFormat("[%s]", number);
  }
  return CannotServe(address, absl::StrFormat("its host does not resolve (%s)", ::gai_strerror(error)));
}

void Reply(mg_connection* connection, std::string_view status, std::string_view content_type,
           const std::string& body) {
  const bool head = std::string_view(mg_get_request_info(connection)->request_method) == "HEAD";
  const std::string reply = absl::StrFormat(
      "HTTP/1.1 %s\r\nAllow: GET, HEAD\r\nContent-Type: %s\r\nContent-Length: %d\r\nConnection: "
      "close\r\n\r\n%s",
      status, content_type, body.size(), head ? "" : body);
  mg_write(connection, reply.data(), reply.size());
}

// Answers every request, so none reaches civetweb's own handling of files and scripts.
int Serve(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const auto& pages = *static_cast<const std::map<std::string, Page>*>(request.user_data);
  const auto page = pages.find(request.local_uri != nullptr ? request.local_uri : "");
  if (page == pages.end()) {
    const auto path = [](std::string* out, const auto& entry) { *out += entry.first; };
    Reply(connection, "404 Not Found", "text/plain", "try " + absl::StrJoin(pages, " or ", path) + "\n");
    return 404;
  }
  if (const std::string_view method = request.request_method; method != "GET" && method != "HEAD") {
    Reply(connection, "405 Method Not Allowed", "text/plain", "this port is read-only\n");
    return 405;
  }
  Reply(connection, "200 OK", page->second.content_type, page->second.render());
  return 200;
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const std::string& address, bool allow_remote,
                                                              std::map<std::string, Page> pages) {
  if (address.starts_with("unix:") || address.starts_with("unix-abstract:") ||
      !rpc::CheckAddress(address).ok())
    return CannotServe(address, "write HOST:PORT, such as 127.0.0.1:9470, or [IPv6]:PORT");
  const std::string host = address.substr(0, address.rfind(':'));
  TW_ASSIGN_OR_RETURN(const std::string number, Resolve(address, host));
  if (!allow_remote && !number.starts_with("127.") && number != "[::1]") {
    return CannotServe(
        address,
        "it is not a loopback address; pass --credentials, or --insecure if you trust everyone "
        "on that network");
  }

  static std::once_flag once;
  std::call_once(once, [] { mg_init_library(0); });
  std::unique_ptr<HttpServer> server(new HttpServer(std::move(pages)));
  const std::string port = number + address.substr(host.size());
  const char* options[] = {"listening_ports",    port.c_str(), "num_threads", "4",
                           "request_timeout_ms", "2000",       nullptr};
  const mg_callbacks callbacks{.begin_request = Serve};
  server->context_ = mg_start(&callbacks, const_cast<std::map<std::string, Page>*>(&server->pages_), options);
  mg_server_port bound{};
  if (server->context_ == nullptr || mg_get_server_ports(server->context_, 1, &bound) != 1)
    return CannotServe(address, "the address is in use, or this host does not have it; choose another");
  server->number_ = number;
  server->port_ = bound.port;
  server->address_ = absl::StrFormat("%s:%d", host, bound.port);
  Log(LogLevel::kInfo, absl::StrFormat("serving metrics at http://%s/metrics", server->address_));
  return server;
}

// civetweb's listener looks at its stop flag only after a call, or every two seconds.
HttpServer::~HttpServer() {
  if (context_ == nullptr) return;
  const std::future<void> stopped = std::async(std::launch::async, mg_stop, context_);
  while (stopped.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    char error[64];
    if (mg_connection* call = mg_connect_client(number_.c_str(), port_, /*use_ssl=*/0, error, sizeof error))
      mg_close_connection(call);
  }
}

}  // namespace tilewire::metrics
