#include "core/metrics/catalog.h"

#include <prometheus/gauge.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "core/base/cpu_time.h"
#include "core/transport/pool_index.h"

namespace tilewire::metrics {
namespace {

double ResidentBytes() {
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

double OpenDescriptors() {
  double count = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    ++count;
  }
  return count;
}

void ReadProcess(Catalog& now) {
  now.Counter("process_cpu_seconds_total", "Processor time of the whole daemon.")
      .Increment(std::chrono::duration<double>(ProcessTime()).count());
  now.SetGauge("process_resident_bytes", "Resident memory, shared pages included.", ResidentBytes());
  now.SetGauge("process_descriptors", "Open file descriptors.", OpenDescriptors());
  const transport::PoolUse pools = transport::MappedPools();
  now.SetGauge("pools", "Shared-memory pools that are mapped, those of peers included.",
               static_cast<double>(pools.count));
  now.SetGauge("pool_bytes", "The size of the mapped pools.", static_cast<double>(pools.bytes));
}

template <typename Builder>
auto& Family(Builder builder, const std::string& name, const std::string& help, const Labels& common,
             prometheus::Registry& registry) {
  return builder.Name("tilewire_" + name).Help(help).Labels(common).Register(registry);
}

}  // namespace

prometheus::Counter& Catalog::Counter(const std::string& name, const std::string& help,
                                      const Labels& labels) {
  return Family(prometheus::BuildCounter(), name, help, common_, registry_).Add(labels);
}

prometheus::Histogram& Catalog::Histogram(const std::string& name, const std::string& help,
                                          const Labels& labels) {
  return Family(prometheus::BuildHistogram(), name, help, common_, registry_)
      .Add(labels, prometheus::Histogram::BucketBoundaries(kBucketSeconds.begin(), kBucketSeconds.end()));
}

void Catalog::SetGauge(const std::string& name, const std::string& help, double value, const Labels& labels) {
  Family(prometheus::BuildGauge(), name, help, common_, registry_).Add(labels).Set(value);
}

Page Catalog::AsPage(std::function<void(Catalog&)> read) const {
  return {"text/plain; version=0.0.4; charset=utf-8", [this, read = std::move(read)] {
            Catalog now(common_);
            read(now);
            ReadProcess(now);
            const prometheus::TextSerializer text;
            return text.Serialize(registry_.Collect()) + text.Serialize(now.registry_.Collect());
          }};
}

}  // namespace tilewire::metrics
