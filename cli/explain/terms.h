// What the text and the drawing of a plan both call its pieces.
#pragma once

#include <string>

#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "tilewire/v1/plan.pb.h"

namespace tilewire::cli {

template <typename Names>
std::string Listed(const Names& names) {
  return Printable(absl::StrJoin(names, ", "));
}

// An op that this program does not know is a plugin's.
bool IsLibraryCall(const v1::Part& part);

std::string SpecOf(const v1::ValueInfo& value);
std::string LinkName(v1::LinkKind kind);
std::string MemoryOf(const v1::Part& part);

// Such as "part 0 on a, b".
std::string PartTitle(const v1::Plan& plan, int part);

// Such as "1.25 ms".
std::string Milliseconds(const google::protobuf::Duration& duration);

}  // namespace tilewire::cli
