#pragma once

#include <string>

#include "core/base/json_text.h"

namespace google::protobuf {
class Message;
}

namespace tilewire::cli {

// The message's JSON mapping, indented, with snake_case keys and with fields that are zero or empty.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace tilewire::cli
