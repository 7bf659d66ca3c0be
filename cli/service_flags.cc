#include "cli/service_flags.h"

#include <algorithm>

#include "cli/console.h"
#include "client/cpp/service.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/rpc/convert.h"

namespace tilewire::cli {

Flags ServiceFlags::Declare(const std::string& fps_help) {
  return {{"--fps", &fps, "F", fps_help, false, 0.01, kMaxFrameRate},
          {"--deadline", &deadline, "TIME", "Ask for a guarantee that no frame takes longer, such as 33ms"},
          {"--best-effort", &best_effort, "",
           "With --deadline: ask for no guarantee, and run whatever the load"}};
}

void ServiceFlags::ApplyTo(v1::StreamSpec& spec) const {
  spec.set_frame_rate(fps);
  if (deadline == absl::InfiniteDuration()) return;
  *spec.mutable_deadline() = rpc::ToProto(deadline);
  if (best_effort) return;
  spec.set_guarantee(client::kGuaranteed);
  // A caller that waits for each frame is promised one for each deadline. Any more are best effort.
  if (fps == 0)
    spec.set_frame_rate(std::clamp(1 / absl::ToDoubleSeconds(deadline), kMinFrameRate, kMaxFrameRate));
}

void NoteGuarantee(const v1::GuaranteeNotice& notice) {
  const bool held = notice.state() == v1::GUARANTEE_STATE_HELD;
  Note((held ? "the guarantee is restored: " : "the guarantee is lost: ") + Printable(notice.reason()));
}

}  // namespace tilewire::cli
