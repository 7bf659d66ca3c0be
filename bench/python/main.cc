// The baseline for the script beside it: pseudo-Canny at 1080p, called in this process on one thread. It
// writes the input and the output to stdout, and then for each count on stdin a line with the milliseconds of
// that many frames.
#include <cstdio>
#include <iostream>

#include "absl/strings/str_format.h"
#include "bench/common/in_process.h"
#include "bench/common/timing.h"
#include "bench/common/workload.h"
#include "core/base/status_macros.h"

namespace tilewire::bench {
namespace {

absl::Status Run(const std::string& photo) {
  TW_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload("pseudo_canny", photo, 1920, 1080));
  TW_ASSIGN_OR_RETURN(const Serve kernel, InProcess(workload.verified));
  const Image& input = workload.inputs[0];
  Image output(workload.verified.values[workload.verified.outputs[0]].spec);
  kernel(input.bytes(), output.bytes());
  std::fwrite(input.bytes().data(), 1, input.bytes().size(), stdout);
  std::fwrite(output.bytes().data(), 1, output.bytes().size(), stdout);
  for (int frames = 0; std::fflush(stdout) == 0 && std::cin >> frames;) {
    while (frames-- > 0) absl::PrintF("%.4f ", TimeMs([&] { kernel(input.bytes(), output.bytes()); }));
    absl::PrintF("\n");
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tilewire::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: python_bench PHOTO\n", stderr);
    return 2;
  }
  const absl::Status status = tilewire::bench::Run(argv[1]);
  if (!status.ok()) absl::FPrintF(stderr, "python_bench: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
