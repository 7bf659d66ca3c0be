#pragma once

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <string>

namespace tilewire::test {

// Takes protobuf's text format, in which seeds can be read and mutations change values, or else the wire's.
template <typename Message>
bool ParseMessage(const std::string& input, Message& message) {
  struct Quiet : google::protobuf::io::ErrorCollector {
    void AddError(int /*line*/, int /*column*/, const std::string& /*text*/) override {}
  } quiet;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&quiet);
  parser.SetRecursionLimit(100);  // As on the wire.
  const google::protobuf::LogSilencer silence;
  const bool text = parser.ParseFromString(input, &message);
  return message.ParseFromString(text ? message.SerializeAsString() : input);
}

}  // namespace tilewire::test
