// The read-only HTTP port of a daemon. prometheus-cpp's own `Exposer` serves only metrics, whereas the
// coordinator also lists its workers, so this uses the same web server directly.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

struct mg_context;

namespace tilewire::metrics {

struct Page {
  std::string content_type;
  std::function<std::string()> render;  // Called on the server's threads.
};

class HttpServer {
 public:
  // `pages` is by path. INVALID_ARGUMENT if the address is malformed, taken, or not loopback without
  // `allow_remote`.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& address, bool allow_remote,
                                                           std::map<std::string, Page> pages);

  // Waits for the pages that are being rendered.
  ~HttpServer();

  const std::string& address() const { return address_; }  // With the port that was taken.

 private:
  explicit HttpServer(std::map<std::string, Page> pages) : pages_(std::move(pages)) {}

  const std::map<std::string, Page> pages_;
  mg_context* context_ = nullptr;
  std::string address_;
  std::string number_;  // Of its host.
  int port_ = 0;
};

}  // namespace tilewire::metrics
