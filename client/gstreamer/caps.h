// The caps of a graph's values. An image is raw video if GStreamer has its format. Any other value is
// application/x-tilewire, and its buffers hold the packed carrier.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/data/value.h"
#include "core/media/gstreamer/refs.h"
#include "graph/verifier.h"

namespace tilewire::gst {

bool IsVideo(const ValueSpec& spec);

// For pad templates: one camera's values; batches; and both.
Ref<GstCaps> AnyValueCaps();
Ref<GstCaps> AnyBatchCaps();
Ref<GstCaps> AnyCaps();

// The `pattern` of the node that demosaics one of the graph's values, or empty if there is none.
std::string BayerPatternOf(const graph::VerifiedGraph& graph, const graph::VerifiedValue& value);

// All that a pad for this value can carry, batches included. In a query, batch caps have their members' caps
// as the field `members`. An empty `bayer_pattern` allows any.
Ref<GstCaps> PossibleCaps(const ValueSpec& declared, GstPadDirection direction,
                          const std::string& bayer_pattern);

// The caps that members may have, by such an answer.
Ref<GstCaps> MemberCaps(const GstCaps* batches);

// Answers a caps or accept-caps query. False for any other.
bool AnswerCapsQuery(GstQuery* query, GstCaps* possible);

// What the fixed caps of one camera say.
struct Layout {
  static absl::StatusOr<Layout> Of(GstCaps* caps);

  std::optional<GstVideoInfo> video;  // Bayer video is laid out as GRAY8.
  std::optional<graph::Size> size;    // Of an image or a pyramid.
  int rate_n = 0;
  int rate_d = 1;
};

// Fixed caps for `spec`, with what carries over from the input: the frame rate, and the pixels' shape and so
// on.
Ref<GstCaps> OutputCaps(const ValueSpec& spec, const Layout& input);

}  // namespace tilewire::gst
