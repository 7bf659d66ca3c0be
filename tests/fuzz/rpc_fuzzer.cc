// Any request is refused with a status that fits a trailer, or becomes checked values that stay in bounds.
#include <grpcpp/support/status.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/rpc/status.h"
#include "core/rpc/value_convert.h"
#include "graph/wire/graph_proto.h"
#include "server/frame_assembler.h"
#include "server/stream_spec.h"
#include "server/token_table.h"
#include "tests/fuzz/parse_message.h"

namespace tilewire::server {
namespace {

constexpr size_t kMostBytes = 1 * kMiB;  // Of a value that is really allocated.

template <typename T>
bool Accepted(const absl::StatusOr<T>& result) {
  if (result.ok()) return true;
  const grpc::Status sent = rpc::ToGrpc(result.status());
  TW_CHECK(sent.error_message().size() + sent.error_details().size() < 8 * kKiB);
  TW_CHECK(rpc::FromGrpc(sent).code() == result.status().code());
  return false;
}

void CheckRun(const v1::RunRequest& request) {
  const absl::StatusOr<graph::VerifiedGraph> graph = VerifyProto(request.graph(), nullptr);
  if (!Accepted(graph)) return;
  for (const int input : graph->inputs) {
    const graph::VerifiedValue& declared = graph->values[input];
    const auto given = request.inputs().find(declared.name);
    if (given == request.inputs().end()) continue;
    if (given->second.has_image()) {
      const absl::StatusOr<ConstImageView> view = rpc::ViewOf(given->second.image());
      if (Accepted(view) && view->spec.PackedBytes() <= kMostBytes)
        TW_CHECK(rpc::ToProto(*view).data().size() == view->spec.PackedBytes());
    } else if (!given->second.has_encoded() && declared.spec.PackedBytes() <= kMostBytes) {
      const absl::StatusOr<TypedValue> value = rpc::FromValue(given->second, declared.spec);
      if (Accepted(value)) rpc::ToValue(value->view());
    }
  }
}

// The messages of a `StreamFrames` call, parted by "---".
void CheckFrames(const std::string& input) {
  v1::Plan plan;
  std::optional<FrameAssembler> assembler;
  for (const absl::string_view piece : absl::StrSplit(input, "---")) {
    v1::StreamFramesRequest message;
    if (!test::ParseMessage(std::string(piece), message)) return;
    if (assembler) {
      if (!Accepted(assembler->Add(message))) return;
      continue;
    }
    const absl::StatusOr<CheckedSpec> spec = CheckSpec(message.open().spec(), "", GraphStore(), nullptr);
    if (!Accepted(spec)) return;
    for (const int value : spec->graph.inputs) {
      if (spec->graph.values[value].spec.PackedBytes() > kMostBytes) return;
      *plan.add_inputs() = graph::ToProto(spec->graph.values[value]);
    }
    assembler.emplace(plan, /*constants=*/false, spec->request.cameras, /*max_idle=*/1);
  }
}

}  // namespace
}  // namespace tilewire::server

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  if (tilewire::v1::RunRequest run; tilewire::test::ParseMessage(input, run)) tilewire::server::CheckRun(run);
  tilewire::server::CheckFrames(input);
  tilewire::server::Accepted(tilewire::server::ParseTokenTable(input, {}));
  return 0;
}
