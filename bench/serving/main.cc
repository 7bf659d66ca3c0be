// The contenders that are written in C++. serving_contenders.py starts them.
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "bench/serving/grpc_peer.h"
#include "bench/serving/tilewire_caller.h"
#include "core/transport/process.h"

int main(int argc, char** argv) {
  tilewire::transport::PrepareProcess();
  const std::vector<std::string> words(argv + 1, argv + argc);
  absl::Status status = absl::InvalidArgumentError(
      "expected tilewire GRAPH SERVER copied|in-place, grpc-server GRAPH ADDRESS, or grpc-client ADDRESS");
  if (words.size() == 4 && words[0] == "tilewire") {
    status = tilewire::bench::CallTilewire(words[1], words[2], words[3] == "in-place");
  } else if (words.size() == 3 && words[0] == "grpc-server") {
    status = tilewire::bench::ServeGrpc(words[1], words[2]);
  } else if (words.size() == 2 && words[0] == "grpc-client") {
    status = tilewire::bench::CallGrpc(words[1]);
  }
  if (!status.ok()) absl::FPrintF(stderr, "serving_bench: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
