// Detections as region-of-interest metas, in the pixels of the frame that carries them.
#pragma once

#include <gst/gst.h>

#include <string>

#include "core/data/typed_value.h"
#include "graph/verified_graph.h"

namespace tilewire::gst {

// `found` is the sized graph's value `detections`, and `frame`, which is writable, its value `picture`. Boxes
// follow the crops, mosaics and resizing between the two; one that `picture` does not show is left out.
void AttachRegions(const graph::VerifiedGraph& graph, const std::string& detections, const TypedView& found,
                   const std::string& picture, GstBuffer* frame);

}  // namespace tilewire::gst
