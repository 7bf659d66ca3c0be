// The plugin's elements. docs/gstreamer.md describes them.
#pragma once

#include <gst/gst.h>

namespace tilewire::gst {

GType SingleElementType();  // tilewire
GType MultiElementType();   // tilewiremulti
GType MuxType();            // tilewiremux
GType DemuxType();          // tilewiredemux

}  // namespace tilewire::gst
