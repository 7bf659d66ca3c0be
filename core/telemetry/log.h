// Log lines go to stderr. Control characters are escaped, so client text cannot forge a line.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilewire {

enum class LogLevel { kDebug, kInfo, kWarning, kError, kOff };

// A line is time, level, message and `key=value` fields, or one JSON object.
enum class LogFormat { kText, kJson };

// What a line is about. Fields that are empty or 0 are left out.
struct LogFields {
  std::string_view stream;  // Its id, which is the same in every daemon.
  int epoch = 0;
  uint64_t frame = 0;  // Its sequence number.
  std::string_view worker;
};

// Lines below `level` are dropped. The default is kWarning, which keeps libraries quiet.
void SetLogLevel(LogLevel level);
void SetLogFormat(LogFormat format);

// For paths so hot that building a message would show.
bool IsLogged(LogLevel level);

void Log(LogLevel level, std::string_view message, const LogFields& fields = {});

}  // namespace tilewire
