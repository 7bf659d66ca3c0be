#include "graph/profile_reader.h"

#include <set>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/literal.h"
#include "graph/yaml_fields.h"
#include "graph/yaml_text.h"

namespace tilewire::graph {
namespace {

constexpr size_t kMaxNameBytes = 64;

std::string Expected(const device::ProfileKey& key) {
  return absl::StrFormat("a %snumber from %.15g to %.15g", key.whole ? "whole " : "", key.least, key.most);
}

// The keys of another target would all be faults, which would bury the one that matters.
absl::Status CheckTarget(const YamlNode& root, const std::string& file, const std::string& target) {
  FaultList faults;
  for (size_t i = 0; root.kind == YamlNode::Kind::kMapping && i + 1 < root.children.size(); i += 2) {
    const YamlNode& value = *root.children[i + 1];
    if (!SameName(root.children[i]->text, "target") || SameName(value.text, target)) continue;
    faults.Add({.subject = "profile key 'target'", .line = value.line}, "BAD_VALUE", target,
               Quoted(value.text), "give a profile of the worker's target");
  }
  return faults.ToStatus(file);
}

class ProfileReader : FieldReader {
 public:
  absl::StatusOr<device::Profile> Read(const YamlNode& root, const std::string& file,
                                       const std::string& target, std::span<const device::ProfileKey> keys) {
    const Place place{.subject = "profile", .line = root.line};
    if (!Expect(root, YamlNode::Kind::kMapping, place, "a mapping of keys to values"))
      return faults_.ToStatus(file);
    profile_.target = target;
    std::vector<Field> fields = {{"target", [](const YamlNode&, const Place&) {}},
                                 Text("name", profile_.name)};
    for (const device::ProfileKey& key : keys) fields.push_back(Number(key));
    ReadFields(root, place, fields);
    if (profile_.name.empty() || profile_.name.size() > kMaxNameBytes ||
        Printable(profile_.name) != profile_.name) {
      faults_.Add(place, "BAD_NAME", absl::StrFormat("a 'name' of 1 to %d printable bytes", kMaxNameBytes),
                  profile_.name.empty() ? "none" : Quoted(profile_.name), "");
    }
    for (const device::ProfileKey& key : keys) {
      if (profile_.values.try_emplace(key.name, key.otherwise.value_or(0)).second && !key.otherwise)
        faults_.Add(place, "MISSING_KEY", Expected(key) + " for " + Quoted(key.name), "none", "add one");
    }
    TW_RETURN_IF_ERROR(faults_.ToStatus(file));
    return profile_;
  }

 private:
  Field Number(const device::ProfileKey& key) {
    return {key.name, [this, &key](const YamlNode& yaml, const Place& place) {
              const Literal literal = ReadLiteral(yaml);
              const std::optional<double> number = key.whole ? AsWholeNumber(literal) : AsNumber(literal);
              profile_.values[key.name] = number.value_or(0);
              if (number && *number >= key.least && *number <= key.most) return;
              faults_.Add(place, "BAD_VALUE", Expected(key), Describe(literal), "");
            }};
  }

  device::Profile profile_;
};

}  // namespace

absl::StatusOr<device::Profile> ParseProfile(std::string_view text, const std::string& file,
                                             const std::string& target,
                                             std::span<const device::ProfileKey> keys) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<const YamlNode> root, ParseYaml(text, file, "profile"));
  if (root->kind == YamlNode::Kind::kNull)
    return SyntaxError(file, 0, "an empty file", "start from a copy of one in profiles/" + target);
  TW_RETURN_IF_ERROR(CheckTarget(*root, file, target));
  return ProfileReader().Read(*root, file, target, keys);
}

}  // namespace tilewire::graph
