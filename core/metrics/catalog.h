// A daemon's metrics, kept by prometheus-cpp.
#pragma once

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/labels.h>
#include <prometheus/registry.h>

#include <array>
#include <functional>
#include <string>

#include "core/metrics/http_server.h"

namespace tilewire::metrics {

using Labels = prometheus::Labels;

// Of every histogram. Each has at most two significant digits, which clients' reports rely on.
inline constexpr std::array kBucketSeconds = {0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.0035, 0.005, 0.0075,
                                              0.01,   0.016,   0.025,  0.033, 0.05,  0.075,  0.1,   0.25,
                                              0.5,    1.0,     2.5,    5.0,   10.0,  30.0};

// Names get the prefix "tilewire_". A series is made when it is first asked for, and lasts as long as the
// catalog, so no label may hold what a client chose. Thread-safe, but a look-up is slow: keep the reference.
class Catalog {
 public:
  explicit Catalog(Labels common = {}) : common_(std::move(common)) {}

  prometheus::Counter& Counter(const std::string& name, const std::string& help, const Labels& labels = {});
  prometheus::Histogram& Histogram(const std::string& name, const std::string& help,
                                   const Labels& labels = {});
  void SetGauge(const std::string& name, const std::string& help, double value, const Labels& labels = {});

  // This catalog in Prometheus's text format, with the process's own use and with what `read` puts in a fresh
  // one at each scrape. What is no longer read, such as a lost worker's load, thus leaves no series behind.
  Page AsPage(std::function<void(Catalog&)> read) const;

 private:
  const Labels common_;
  prometheus::Registry registry_;
};

inline const char* BoolLabel(bool value) { return value ? "true" : "false"; }

}  // namespace tilewire::metrics
