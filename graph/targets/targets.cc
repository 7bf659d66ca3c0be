#include "graph/targets/targets.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/fault_list.h"
#include "graph/profile_reader.h"
#include "graph/target_names.h"
#include "graph/yaml_text.h"
#include "kernels/cuda/codegen/cuda_device.h"
#include "kernels/dsp/dsp_device.h"
#include "kernels/fpga/fpga_device.h"

namespace tilewire::targets {
namespace {

struct Target {
  const char* name;
  bool simulated;
  const char* default_profile;
  std::span<const device::ProfileKey> (*keys)();
  absl::StatusOr<std::shared_ptr<const device::Device>> (*make)(const device::Profile&);
};

constexpr Target kTargets[] = {
    {"cuda", false, "t4", cuda::ProfileKeys, cuda::MakeDevice},
    {"dsp", true, "vliw512", dsp::ProfileKeys, dsp::MakeDevice},
    {"fpga", true, "modern", fpga::ProfileKeys, fpga::MakeDevice},
};
static_assert(std::ranges::equal(kTargets, std::span(graph::kTargetNames).subspan(1), {}, &Target::name),
              "graph/target_names.h lists the CPU and then these");

struct ShippedProfile {
  const char* target;
  const char* name;
  const char* text;
};

// The files of profiles/, so that the program needs none beside it.
constexpr ShippedProfile kShipped[] = {
#include "shipped_profiles.inc"
};

absl::StatusOr<const Target*> Find(const std::string& name) {
  const auto* found = std::ranges::find(kTargets, name, &Target::name);
  if (found != std::end(kTargets)) return found;
  return absl::InvalidArgumentError(absl::StrFormat("target %s has no profiles", Quoted(name)));
}

}  // namespace

absl::StatusOr<std::string> FindTarget(const std::string& name) {
  const std::vector<std::string> names = graph::TargetNames();
  const auto found =
      std::ranges::find_if(names, [&](const std::string& known) { return SameName(known, name); });
  if (found != names.end()) return *found;
  return absl::InvalidArgumentError(absl::StrFormat("there is no target %s; the targets are %s%s",
                                                    Quoted(name), graph::OneOf(names),
                                                    DidYouMean(name, names)));
}

bool IsSimulated(const std::string& target) {
  const absl::StatusOr<const Target*> found = Find(target);
  return found.ok() && (*found)->simulated;
}

absl::StatusOr<device::Profile> LoadProfile(const std::string& target, const std::string& which) {
  TW_ASSIGN_OR_RETURN(const Target* found, Find(target));
  std::vector<std::string> names;
  for (const ShippedProfile& shipped : kShipped) {
    if (target != shipped.target) continue;
    if (SameName(shipped.name, which.empty() ? found->default_profile : which))
      return graph::ParseProfile(shipped.text, shipped.name, target, found->keys());
    names.emplace_back(shipped.name);
  }
  const absl::StatusOr<std::string> text = graph::ReadYamlFile(which);
  if (text.ok()) return graph::ParseProfile(*text, which, target, found->keys());
  return absl::InvalidArgumentError(
      absl::StrFormat("cannot read the profile %s: %s; give the path of a YAML file, or for %s one of %s",
                      Quoted(which), text.status().message(), target, graph::OneOf(names)));
}

absl::StatusOr<std::shared_ptr<const device::Accelerator>> MakeAccelerator(const device::Profile& profile) {
  TW_ASSIGN_OR_RETURN(const Target* target, Find(profile.target));
  for (const device::ProfileKey& key : target->keys()) {
    const auto value = profile.values.find(key.name);
    if (value != profile.values.end() && value->second >= key.least && value->second <= key.most &&
        (!key.whole || value->second == std::floor(value->second))) {
      continue;
    }
    return absl::InvalidArgumentError(
        absl::StrFormat("profile %s has no valid %s", Quoted(profile.name), Quoted(key.name)));
  }
  absl::StatusOr<std::shared_ptr<const device::Device>> device = target->make(profile);
  if (!device.ok()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("profile %s: %s", Quoted(profile.name), device.status().message()));
  }
  return std::make_shared<const device::Accelerator>(profile, target->simulated, *std::move(device));
}

}  // namespace tilewire::targets
