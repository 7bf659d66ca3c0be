#include "server/sim/scenario_fields.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "core/base/names.h"
#include "graph/literal.h"
#include "graph/target_names.h"

namespace tilewire::sim {
namespace {

constexpr size_t kMaxNameLength = 48;
constexpr std::ptrdiff_t kMostChoicesListed = 8;

std::string Describe(const YamlNode& yaml) { return graph::Describe(graph::ReadLiteral(yaml)); }

bool IsName(const std::string& text) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.'; };
  return !text.empty() && text.size() <= kMaxNameLength && absl::ascii_isalnum(text[0]) &&
         absl::ascii_isalnum(text.back()) && std::ranges::all_of(text, fits);
}

}  // namespace

std::optional<int64_t> ParseTime(const std::string& text) {
  absl::Duration time;
  if (!absl::ParseDuration(
          absl::StrReplaceAll(text,
                              {{" s", "s"}, {" m", "m"}, {" u", "u"}, {" n", "n"}, {" µ", "u"}, {"µ", "u"}}),
          &time)) {
    return std::nullopt;
  }
  if (time < absl::ZeroDuration() || time > absl::Nanoseconds(kMaxTimeNs)) return std::nullopt;
  return absl::ToInt64Nanoseconds(time);
}

std::optional<double> ScenarioFields::ReadNumber(const YamlNode& yaml, const Place& place, double min,
                                                 double max) {
  const std::optional<double> number = graph::AsNumber(graph::ReadLiteral(yaml));
  if (number && *number >= min && *number <= max) return number;
  Refuse(place, "BAD_VALUE", absl::StrFormat("a number from %g to %g", min, max), Describe(yaml));
  return std::nullopt;
}

std::optional<int> ScenarioFields::ReadInteger(const YamlNode& yaml, const Place& place, int min, int max) {
  const std::optional<double> number = graph::AsWholeNumber(graph::ReadLiteral(yaml));
  if (number && *number >= min && *number <= max) return static_cast<int>(*number);
  Refuse(place, "BAD_VALUE", absl::StrFormat("a whole number from %d to %d", min, max), Describe(yaml));
  return std::nullopt;
}

std::optional<int64_t> ScenarioFields::ReadTime(const YamlNode& yaml, const Place& place, int64_t min_ns) {
  const std::optional<int64_t> time_ns = ParseTime(yaml.text);
  if (time_ns && *time_ns >= min_ns) return time_ns;
  Refuse(place, "BAD_VALUE",
         absl::StrFormat("a time from %s to 1h", absl::FormatDuration(absl::Nanoseconds(min_ns))),
         Describe(yaml), "write it with its unit, such as 33ms or 2s");
  return std::nullopt;
}

std::optional<int> ScenarioFields::Choose(const std::string& text, const Place& place,
                                          std::span<const std::string> choices) {
  auto found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    found = std::ranges::find_if(choices, [&](const std::string& choice) { return SameName(choice, text); });
  }
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::vector<std::string> listed(choices.begin(),
                                  choices.begin() + std::min(std::ssize(choices), kMostChoicesListed));
  if (choices.size() > listed.size())
    listed.push_back(absl::StrFormat("%d others", choices.size() - listed.size()));
  Refuse(place, "UNKNOWN_NAME", graph::OneOf(listed), Quoted(text), graph::Suggestion(text, choices, ""));
  return std::nullopt;
}

Field ScenarioFields::Name(const char* key, std::string& target) {
  return {key, [this, &target](const YamlNode& yaml, const Place& place) {
            if (IsName(yaml.text)) {
              target = yaml.text;
              return;
            }
            Refuse(place, "BAD_NAME",
                   absl::StrFormat(
                       "up to %d letters, digits, '_', '-' and '.', with a letter or digit at each end",
                       kMaxNameLength),
                   Describe(yaml));
          }};
}

Field ScenarioFields::Number(const char* key, double& target, double min, double max) {
  return {key, [=, this, &target](const YamlNode& yaml, const Place& place) {
            target = ReadNumber(yaml, place, min, max).value_or(target);
          }};
}

Field ScenarioFields::Integer(const char* key, int& target, int min, int max) {
  return {key, [=, this, &target](const YamlNode& yaml, const Place& place) {
            target = ReadInteger(yaml, place, min, max).value_or(target);
          }};
}

Field ScenarioFields::Time(const char* key, int64_t& target_ns, int64_t min_ns) {
  return {key, [=, this, &target_ns](const YamlNode& yaml, const Place& place) {
            target_ns = ReadTime(yaml, place, min_ns).value_or(target_ns);
          }};
}

Field ScenarioFields::Choice(const char* key, std::vector<std::string> choices,
                             std::function<void(int)> set) {
  return {key, [this, choices = std::move(choices), set = std::move(set)](const YamlNode& yaml,
                                                                          const Place& place) {
            if (!Expect(yaml, YamlNode::Kind::kScalar, place, graph::OneOf(choices))) return;
            if (const std::optional<int> index = Choose(yaml.text, place, choices)) set(*index);
          }};
}

Field ScenarioFields::Host(const char* key, std::string& target) {
  return {key, [this, key, &target](const YamlNode& yaml, const Place& place) {
            Name(key, target).read(yaml, place);
            absl::AsciiStrToLower(&target);
          }};
}

Field ScenarioFields::Target(std::string& target) {
  return Choice("target", graph::TargetNames(),
                [&target](int index) { target = graph::kTargetNames[index]; });
}

KeyLines ScenarioFields::ReadMapping(const YamlNode& yaml, const Place& place,
                                     std::initializer_list<std::string> required, std::vector<Field> fields) {
  if (!Expect(yaml, YamlNode::Kind::kMapping, place, "a mapping of keys to values")) return {};
  std::set<std::string> given;
  for (Field& field : fields) {
    field.read = [&given, key = field.key, read = std::move(field.read)](const YamlNode& value,
                                                                         const Place& at) {
      given.insert(key);
      read(value, at);
    };
  }
  KeyLines lines = ReadFields(yaml, place, fields);
  for (const std::string& key : required) {
    if (!given.contains(key)) Refuse(place, "MISSING_KEY", "a value for " + Quoted(key), "none", "add one");
  }
  std::erase_if(lines, [&](const auto& line) { return !given.contains(line.first); });
  return lines;
}

void ScenarioFields::Refuse(const Place& place, std::string_view reason, std::string expected,
                            std::string got, std::string fix) {
  faults_.Add(place, reason, std::move(expected), std::move(got), std::move(fix));
}

void ScenarioFields::Adopt(const absl::Status& status, const Place& place, const std::string& other_file) {
  std::vector<graph::Fault> faults = graph::FaultsOf(status);
  if (faults.empty()) faults.push_back({.reason = "BAD_FILE", .message = std::string(status.message())});
  for (graph::Fault& fault : faults) {
    const bool elsewhere = !other_file.empty() && fault.line > 0;
    const std::string origin = elsewhere ? absl::StrFormat("%s:%d: ", Printable(other_file), fault.line) : "";
    fault.message = absl::StrFormat("%s: %s%s", place.subject, origin, fault.message);
    if (elsewhere || fault.line == 0) fault.line = place.line;
    faults_.Add(std::move(fault));
  }
}

Place PlaceOfItem(const std::string& kind, const YamlNode& mapping) {
  Place place = {.subject = kind, .line = mapping.line};
  for (size_t i = 0; i + 1 < mapping.children.size(); i += 2) {
    if (mapping.children[i]->text == "name")
      place.subject = kind + " " + Quoted(mapping.children[i + 1]->text);
  }
  return place;
}

Place PlaceOfKey(const Place& item, const KeyLines& lines, const char* key) {
  const auto line = lines.find(key);
  return line == lines.end() ? item : item.Part("key", key, line->second);
}

}  // namespace tilewire::sim
