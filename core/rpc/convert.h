// Between protos and checked values.
#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/data/image.h"
#include "google/protobuf/duration.pb.h"
#include "tilewire/v1/value.pb.h"

namespace tilewire::rpc {

// Sets a message's `color_matrix` and `color_range`, unless the tags are the default.
template <typename Proto>
void WriteTags(ColourTags tags, Proto& proto) {
  if (tags == ColourTags{}) return;
  proto.set_color_matrix(Name(tags.matrix));
  proto.set_color_range(Name(tags.range));
}

// Binds an input to an image's size and tags.
template <typename SizeProto>
void WriteSize(const ImageSpec& spec, SizeProto& size) {
  size.set_width(spec.width);
  size.set_height(spec.height);
  WriteTags(spec.colour, size);
}

v1::ImageSpec ToProto(const ImageSpec& spec);
absl::StatusOr<ImageSpec> FromProto(const v1::ImageSpec& proto);  // Must be sized.

v1::Image ToProto(const ConstImageView& image);

// Checks the format, size, colour tags, planes and length. The view borrows from `proto`.
absl::StatusOr<ConstImageView> ViewOf(const v1::Image& proto);

// Checks, safely against overflow, that every row of every plane lies inside `buffer`. Without `planes`, the
// image is packed at its start.
absl::StatusOr<ImageView> ViewOf(const ImageSpec& spec,
                                 const google::protobuf::RepeatedPtrField<v1::Plane>& planes,
                                 std::span<std::byte> buffer);

google::protobuf::Duration ToProto(absl::Duration duration);
absl::Duration FromProto(const google::protobuf::Duration& proto);

}  // namespace tilewire::rpc
