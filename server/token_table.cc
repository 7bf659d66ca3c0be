#include "server/token_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"

namespace tilewire::server {
namespace {

constexpr size_t kMaxNameBytes = 64;
constexpr double kMaxBytes = 1e18;

bool ParseBytes(const std::string& text, int64_t* bytes) {
  constexpr std::pair<const char*, double> kUnits[] = {{"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
                                                       {"TiB", 0x1p40}, {"kB", 1e3},     {"MB", 1e6},
                                                       {"GB", 1e9},     {"TB", 1e12},    {"", 1}};
  const auto* unit = std::ranges::find_if(
      kUnits, [&](const auto& candidate) { return absl::EndsWithIgnoreCase(text, candidate.first); });
  double count = 0;
  if (!absl::SimpleAtod(text.substr(0, text.size() - std::string_view(unit->first).size()), &count))
    return false;
  const double total = count * unit->second;
  const bool in_range = total == 0 || (total >= 1 && total <= kMaxBytes);  // False for NaN.
  if (in_range) *bytes = static_cast<int64_t>(total);
  return in_range;
}

bool ParseLimit(const std::string& word, ClientLimits& limits) {
  const auto [key, value] =
      std::pair<std::string, std::string>(absl::StrSplit(word, absl::MaxSplits('=', 1)));
  if (key == "streams") return absl::SimpleAtoi(value, &limits.streams) && limits.streams >= 0;
  if (key == "graphs") return absl::SimpleAtoi(value, &limits.graphs) && limits.graphs >= 0;
  if (key == "memory") return ParseBytes(value, &limits.memory_bytes);
  return key == "compile" && absl::ParseDuration(value, &limits.compile_time) &&
         limits.compile_time >= absl::ZeroDuration();
}

absl::Status AddLine(const std::vector<std::string>& words, const ClientLimits& defaults, TokenTable& table) {
  const bool client = words[0] == "client";
  if (client ? words.size() < 3 : words[0] != "worker" || words.size() != 3) {
    return absl::InvalidArgumentError("write 'client NAME TOKEN [LIMIT=VALUE]...' or 'worker NAME TOKEN'");
  }
  TW_RETURN_IF_ERROR(CheckHolderName(words[1]));
  TW_RETURN_IF_ERROR(rpc::CheckToken(words[2]));
  if (!table.holders.insert({words[2], {client ? Role::kClient : Role::kWorker, words[1]}}).second)
    return absl::InvalidArgumentError("its token is on an earlier line too; give each line its own");
  if (!client) return absl::OkStatus();
  ClientLimits& limits = table.limits.try_emplace(words[1], defaults).first->second;
  for (size_t i = 3; i < words.size(); ++i) {
    if (ParseLimit(words[i], limits)) continue;
    return absl::InvalidArgumentError(absl::StrFormat(
        "word %d is not a limit such as streams=8, graphs=100, compile=20s or memory=2GiB", i + 1));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TokenTable> ParseTokenTable(const std::string& text, const ClientLimits& defaults) {
  TokenTable table;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    const std::vector<std::string> words =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty()) continue;
    const absl::Status status = AddLine(words, defaults, table);
    if (!status.ok())
      return WithContext(status, absl::StrFormat("line %d of the coordinator's tokens", number));
  }
  if (!table.holders.empty()) return table;
  return absl::InvalidArgumentError(
      "the coordinator's credentials list no tokens; give it DIR/server of 'tilewire credentials DIR', or "
      "set "
      "TILEWIRE_TOKENS");
}

absl::Status CheckHolderName(const std::string& name) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || c == '@';
  };
  if (!name.empty() && name.size() <= kMaxNameBytes && std::ranges::all_of(name, fits))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("a name must have 1 to %d letters, digits and .-_@ and nothing else", kMaxNameBytes));
}

}  // namespace tilewire::server
