#pragma once

#include "absl/time/time.h"
#include "cli/command_line.h"
#include "tilewire/v1/stream.pb.h"

namespace tilewire::cli {

// The rate, the deadline and the guarantee that a stream asks for.
struct ServiceFlags {
  Flags Declare(const std::string& fps_help);
  void ApplyTo(v1::StreamSpec& spec) const;

  double fps = 0;
  absl::Duration deadline = absl::InfiniteDuration();
  bool best_effort = false;
};

// Says on stderr that a guarantee was lost or restored.
void NoteGuarantee(const v1::GuaranteeNotice& notice);

}  // namespace tilewire::cli
