// How costs grow with pixels and with nodes, and what the least use costs.
#include <algorithm>
#include <cstdio>
#include <string_view>

#include "absl/strings/str_format.h"
#include "bench/scaling/sections.h"
#include "core/transport/process.h"

namespace tilewire::bench {

std::string Judged(double figure, const char* unit, double most) {
  const char* bold = figure > most ? "**" : "";
  return absl::StrFormat("%s%.3g%s%s", bold, figure, unit, bold);
}

namespace {

struct Section {
  std::string_view name;
  absl::Status (*measure)(const std::string& photo);
};
constexpr Section kSections[] = {
    {"pixels", MeasurePixels}, {"nodes", MeasureNodes}, {"footprint", MeasureFootprint}};

}  // namespace
}  // namespace tilewire::bench

int main(int argc, char** argv) {
  using tilewire::bench::kSections;
  using tilewire::bench::Section;
  if (argc != 2 && (argc != 3 || std::ranges::count(kSections, argv[2], &Section::name) == 0)) {
    std::fputs("usage: scaling_bench PHOTO [pixels|nodes|footprint]\n", stderr);
    return 2;
  }
  tilewire::transport::PrepareProcess();
  for (const Section& section : kSections) {
    if (argc == 3 && section.name != argv[2]) continue;
    if (const absl::Status status = section.measure(argv[1]); !status.ok()) {
      absl::FPrintF(stderr, "scaling_bench: %s\n", status.message());
      return 1;
    }
    std::puts("");
    std::fflush(stdout);
  }
}
