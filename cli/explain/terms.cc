#include "cli/explain/terms.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "cli/console.h"
#include "core/rpc/convert.h"
#include "core/rpc/value_convert.h"
#include "kernels/ops/op_def.h"

namespace tilewire::cli {

bool IsLibraryCall(const v1::Part& part) {
  if (part.nodes_size() != 1) return false;
  const ops::OpDef* op = ops::FindAnyOp(part.nodes(0).op());
  return op == nullptr || op->library != nullptr;
}

std::string SpecOf(const v1::ValueInfo& value) {
  const absl::StatusOr<ValueSpec> spec = rpc::SpecOf(value);
  return (spec.ok() ? ToString(*spec) : "unknown") + (value.constant() ? ", constant" : "");
}

std::string LinkName(v1::LinkKind kind) {
  return kind == v1::LINK_KIND_LOCAL           ? "in place"
         : kind == v1::LINK_KIND_SHARED_MEMORY ? "shared memory"
                                               : "gRPC";
}

std::string PartTitle(const v1::Plan& plan, int part) {
  std::set<std::string> workers;
  for (const v1::Replica& replica : plan.replicas()) {
    for (const v1::Task& task : replica.tasks()) {
      if (task.part() != part) continue;
      const v1::DeviceUse& device = task.device();
      workers.insert(task.worker() + (device.simulated() ? " (simulated " + device.target() + ")" : ""));
    }
  }
  return absl::StrFormat("part %d on %s", part, Listed(workers));
}

std::string MemoryOf(const v1::Part& part) {
  if (IsLibraryCall(part)) return "a library call on whole buffers";
  if (part.unfused_bytes() == 0) {
    return part.line_buffer_bytes() == 0 ? "no intermediate images"
                                         : ByteCount(part.line_buffer_bytes()) + " of line buffers a thread";
  }
  const int64_t saved = std::max<int64_t>(part.unfused_bytes() - part.line_buffer_bytes(), 0);
  return absl::StrFormat("%s saved: %s of line buffers a thread in place of %s of intermediate images",
                         ByteCount(saved), ByteCount(part.line_buffer_bytes()),
                         ByteCount(part.unfused_bytes()));
}

std::string Milliseconds(const google::protobuf::Duration& duration) {
  return absl::StrFormat("%.2f ms", absl::ToDoubleMilliseconds(rpc::FromProto(duration)));
}

}  // namespace tilewire::cli
