#include "server/frame_assembler.h"

#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cpp/tuning_table.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/rpc/value_convert.h"
#include "server/colour_tags.h"

namespace tilewire::server {
namespace {

absl::Status NotWhole(const std::string& input) {
  return absl::InvalidArgumentError(absl::StrFormat(
      "input %s: send either one chunk with only `typed`, or chunks with only `data`", Quoted(input)));
}

}  // namespace

FrameAssembler::FrameAssembler(const v1::Plan& plan, bool constants, int cameras, size_t max_idle)
    : constants_(constants),
      cameras_(cameras),
      chunks_([this](const std::string& input) -> absl::StatusOr<client::Buffer> {
        TW_ASSIGN_OR_RETURN(const client::BufferAllocator* allocator, Find(input));
        return allocator->Acquire();
      }) {
  for (const v1::ValueInfo& input : plan.inputs()) {
    if (input.constant() != constants) continue;
    allocators_.try_emplace(input.name(), rpc::SpecOf(input).value(), max_idle);
  }
}

absl::StatusOr<std::optional<AssembledFrame>> FrameAssembler::Add(const v1::StreamFramesRequest& message) {
  if (message.has_frame_begin() && !in_frame()) {
    if (message.frame_begin().constants() != constants_) {
      return absl::InvalidArgumentError(
          "if the graph has constant inputs, each camera sends them once, with `constants` set, before any "
          "frame");
    }
    begin_ = message.frame_begin();
    return std::nullopt;
  }
  if (message.has_chunk() && in_frame()) {
    const v1::Chunk& chunk = message.chunk();
    if (!chunk.has_typed() && !chunk.has_level()) {
      chunks_.Add(chunk);
    } else if (whole_fault_.ok()) {
      whole_fault_ = AddWhole(chunk);
    }
    return std::nullopt;
  }
  if (message.has_frame_end() && in_frame()) {
    AssembledFrame frame{begin_->camera(), begin_->timestamp(), TakeInputs(), rpc::FromProto(begin_->age())};
    begin_.reset();
    return frame;
  }
  return absl::InvalidArgumentError(in_frame() ? "expected `chunk` or `frame_end`, since a frame has begun"
                                               : "expected `frame_begin`, since no frame has begun");
}

absl::StatusOr<const client::BufferAllocator*> FrameAssembler::Find(const std::string& input) const {
  if (const auto found = allocators_.find(input); found != allocators_.end()) return &found->second;
  std::vector<std::string> names;
  for (const auto& [name, unused] : allocators_) names.push_back(name);
  return absl::InvalidArgumentError(absl::StrFormat("the graph has no %s input %s%s",
                                                    constants_ ? "constant" : "per-frame", Quoted(input),
                                                    DidYouMean(input, names)));
}

absl::Status FrameAssembler::AddWhole(const v1::Chunk& chunk) {
  TW_ASSIGN_OR_RETURN(const client::BufferAllocator* allocator, Find(chunk.value()));
  if (chunk.has_level() || !chunk.data().empty() || whole_.contains(chunk.value()))
    return NotWhole(chunk.value());
  const absl::StatusOr<TypedValue> value = rpc::FromValue(chunk.typed(), allocator->spec());
  if (!value.ok()) return WithContext(value.status(), "input " + Quoted(chunk.value()));
  TW_ASSIGN_OR_RETURN(whole_[chunk.value()], allocator->CopyOf(value->view()));
  return absl::OkStatus();
}

absl::StatusOr<std::map<std::string, client::Buffer>> FrameAssembler::TakeInputs() {
  absl::StatusOr<std::map<std::string, client::Buffer>> inputs = chunks_.Take();
  const std::map<std::string, client::Buffer> whole = std::exchange(whole_, {});
  TW_RETURN_IF_ERROR(std::exchange(whole_fault_, absl::OkStatus()));
  for (const auto& [name, buffer] : whole) {
    if (inputs.ok() && !inputs->emplace(name, buffer).second) return NotWhole(name);
  }
  TW_RETURN_IF_ERROR(client::CheckCamera(begin_->camera(), cameras_));
  if (rpc::FromProto(begin_->age()) < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("its age is negative; give how long ago the frame was submitted");
  }
  for (const auto& [name, proto] : begin_->specs()) {
    TW_ASSIGN_OR_RETURN(const client::BufferAllocator* allocator, Find(name));
    TW_ASSIGN_OR_RETURN(ImageSpec spec, rpc::FromProto(proto));
    spec.colour = TagsOr(allocator->spec(), spec, proto);
    if (spec == allocator->spec().carrier()) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("input %s: expected %s, got %s; open another stream for another size or format",
                        Quoted(name), ToString(allocator->spec().carrier()), ToString(spec)));
  }
  for (const auto& [name, unused] : allocators_) {
    if (inputs.ok() && !inputs->contains(name)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("input %s is missing; send its chunks", Quoted(name)));
    }
  }
  return inputs;
}

}  // namespace tilewire::server
