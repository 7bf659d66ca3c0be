#include "core/telemetry/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/base/json_text.h"

namespace tilewire {
namespace {

constexpr char kTextPattern[] = "%Y-%m-%dT%H:%M:%S.%e%z %l %v";
constexpr char kJsonPattern[] = R"({"time": "%Y-%m-%dT%H:%M:%S.%e%z", "level": "%l", %v})";

std::atomic<LogFormat> log_format = LogFormat::kText;

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr spdlog::level::level_enum kLevels[] = {
      spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err, spdlog::level::off};
  return kLevels[static_cast<int>(level)];
}

spdlog::logger& Logger() {
  // Never destroyed: threads may still log while the process exits.
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("tilewire", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern(kTextPattern);
    made->set_level(spdlog::level::warn);
    return made;
  }();
  return *logger;
}

std::string Line(std::string_view message, const LogFields& fields) {
  const bool json = log_format == LogFormat::kJson;
  std::string line = json ? "\"message\": " + DoubleQuoted(message) : Printable(message);
  const auto add = [&](const char* key, const auto& value) {
    absl::StrAppend(&line, json ? ", \"" : " ", key, json ? "\": " : "=", value);
  };
  if (!fields.stream.empty()) add("stream", DoubleQuoted(fields.stream));
  if (fields.epoch != 0) add("epoch", fields.epoch);
  if (fields.frame != 0) add("frame", fields.frame);
  if (!fields.worker.empty()) add("worker", DoubleQuoted(fields.worker));
  return line;
}

}  // namespace

void SetLogLevel(LogLevel level) { Logger().set_level(ToSpdlog(level)); }

void SetLogFormat(LogFormat format) {
  log_format = format;
  Logger().set_pattern(format == LogFormat::kJson ? kJsonPattern : kTextPattern);
}

bool IsLogged(LogLevel level) { return Logger().should_log(ToSpdlog(level)); }

void Log(LogLevel level, std::string_view message, const LogFields& fields) {
  if (!IsLogged(level)) return;
  const std::string line = Line(message, fields);
  Logger().log(ToSpdlog(level), spdlog::string_view_t(line));
}

}  // namespace tilewire
