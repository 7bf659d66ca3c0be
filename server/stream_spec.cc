#include "server/stream_spec.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cpp/service.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "graph/target_names.h"
#include "server/colour_tags.h"

namespace tilewire::server {
namespace {

// A field that is left out reads as 0.
absl::StatusOr<int> Count(std::string_view field, int value, int fallback,
                          int limit = std::numeric_limits<int>::max()) {
  if (value < 0) {
    return absl::InvalidArgumentError(absl::StrFormat("%s is %d; it cannot be negative", field, value));
  }
  if (value > limit) {
    return absl::InvalidArgumentError(absl::StrFormat("%s is %d, and the limit is %d", field, value, limit));
  }
  return value == 0 ? fallback : value;
}

// The word that `text` spells, or nothing for nothing.
absl::StatusOr<std::string> OneOf(std::string_view field, const std::string& text,
                                  const std::vector<std::string>& words) {
  if (text.empty()) return text;
  for (const std::string& word : words) {
    if (SameName(text, word)) return word;
  }
  return absl::InvalidArgumentError(absl::StrFormat("%s %s is not %s or %s%s", field, Quoted(text),
                                                    absl::StrJoin(words.begin(), words.end() - 1, ", "),
                                                    words.back(), DidYouMean(text, words)));
}

absl::Status CheckTiming(const v1::StreamSpec& spec) {
  const double rate = spec.frame_rate();
  const bool rate_in_range = rate >= kMinFrameRate && rate <= kMaxFrameRate;  // False for NaN.
  if (rate != 0 && !rate_in_range) {
    return absl::InvalidArgumentError(
        absl::StrFormat("frame_rate is %g; it must be from %g to %.0f, or 0 if it is not known", rate,
                        kMinFrameRate, kMaxFrameRate));
  }
  const absl::Duration deadline = rpc::FromProto(spec.deadline());
  if (deadline < absl::ZeroDuration() || deadline > absl::Seconds(kMaxDeadlineSeconds)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("deadline is %s; it cannot be negative, and the limit is %d s",
                        absl::FormatDuration(deadline), kMaxDeadlineSeconds));
  }
  const bool has_deadline = deadline != absl::ZeroDuration();
  if (client::WantsGuarantee(spec) && (rate == 0 || !has_deadline)) {
    return absl::InvalidArgumentError("a guaranteed stream must state its frame_rate and its deadline");
  }
  if (spec.drop_late() && !has_deadline) return absl::InvalidArgumentError("drop_late needs a deadline");
  return absl::OkStatus();
}

absl::Status ReadService(const v1::StreamSpec& spec, planner::Request& request) {
  TW_RETURN_IF_ERROR(
      OneOf("guarantee", spec.guarantee(), {client::kGuaranteed, client::kBestEffort}).status());
  TW_RETURN_IF_ERROR(CheckTiming(spec));
  request.guaranteed = client::WantsGuarantee(spec);
  request.frame_rate = spec.frame_rate();
  request.deadline_ns = absl::ToInt64Nanoseconds(rpc::FromProto(spec.deadline()));
  TW_ASSIGN_OR_RETURN(request.policy, CheckPolicy(spec.policy()));
  TW_ASSIGN_OR_RETURN(const std::string objective,
                      OneOf("objective", spec.objective(), {"latency", "load", "energy"}));
  if (objective == "latency") request.objective = planner::Objective::kLatency;
  if (objective == "load") request.objective = planner::Objective::kLoad;
  if (objective == "energy") request.objective = planner::Objective::kEnergy;
  return absl::OkStatus();
}

absl::Status ReadShape(const v1::StreamSpec& spec, planner::Request& request) {
  TW_ASSIGN_OR_RETURN(request.target, OneOf("target", spec.target(), graph::TargetNames()));
  TW_ASSIGN_OR_RETURN(request.replicas, Count("replicas", spec.replicas(), 0));
  TW_ASSIGN_OR_RETURN(request.bands, Count("bands", spec.bands(), 0));
  TW_ASSIGN_OR_RETURN(request.cameras, Count("cameras", spec.cameras(), 1, kMaxCameras));
  TW_ASSIGN_OR_RETURN(request.frames_in_flight, Count("frames_in_flight", spec.frames_in_flight(),
                                                      client::FramesInFlight(spec), kMaxFramesInFlight));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> CheckPolicy(const std::string& name) {
  return OneOf("policy", name, planner::PolicyNames());
}

absl::StatusOr<graph::VerifiedGraph> VerifyProto(const v1::Graph& graph, const Plugins& plugins,
                                                 const google::protobuf::Map<std::string, v1::Size>& sizes,
                                                 bool require_sizes) {
  TW_ASSIGN_OR_RETURN(const graph::Graph plain, graph::FromProto(graph));
  graph::VerifyOptions options{.require_sizes = require_sizes};
  for (const auto& [name, size] : sizes) {
    // The verifier knows whether the input's format takes tags.
    const absl::StatusOr<ColourTags> tags =
        ParseColourTags(Format::kNv12, size.color_matrix(), size.color_range());
    if (!tags.ok()) return WithContext(tags.status(), "input " + Quoted(name));
    options.sizes[name] = {size.width(), size.height(), *tags};
  }
  TW_ASSIGN_OR_RETURN(graph::VerifiedGraph verified, graph::Verify(plain, options, plugins));
  // The verifier cannot tell default tags that were spelt out from none.
  for (const int input : verified.inputs) {
    const graph::VerifiedValue& value = verified.values[input];
    const auto size = sizes.find(value.name);
    if (size == sizes.end()) continue;
    const ImageSpec given = {.format = value.spec.format, .colour = options.sizes[value.name].colour};
    if (const ColourTags tags = TagsOr(value.spec, given, size->second); tags != value.spec.colour) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "input %s: expected %s, as the graph declares, got %s; convert the image, or change the input",
          Quoted(value.name), ToString(value.spec.colour), ToString(tags)));
    }
  }
  return verified;
}

absl::StatusOr<CheckedSpec> CheckSpec(const v1::StreamSpec& spec, const std::string& client_host,
                                      const GraphStore& store, const Plugins& plugins) {
  CheckedSpec checked{.request = {.watched_nodes = {spec.watched_nodes().begin(), spec.watched_nodes().end()},
                                  .strict_pins = spec.strict_pins(),
                                  .client_host = client_host},
                      .drop_late = spec.drop_late(),
                      .quick_start = spec.quick_start() && !spec.has_deadline()};
  TW_RETURN_IF_ERROR(ReadService(spec, checked.request));
  TW_RETURN_IF_ERROR(ReadShape(spec, checked.request));
  // Anything taller means the same, and this much cannot overflow a worker's arithmetic.
  TW_ASSIGN_OR_RETURN(checked.strip_rows, Count("strip_rows", std::min(spec.strip_rows(), kMaxImageSide), 0));
  TW_ASSIGN_OR_RETURN(const v1::Graph graph, GraphOf(spec, store));
  TW_ASSIGN_OR_RETURN(checked.graph, VerifyProto(graph, plugins, spec.input_sizes(), /*require_sizes=*/true));
  TW_ASSIGN_OR_RETURN(checked.workload, planner::Prepare(checked.graph, checked.request.watched_nodes));
  return checked;
}

}  // namespace tilewire::server
