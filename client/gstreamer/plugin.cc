#include "client/gstreamer/elements.h"

namespace tilewire::gst {
namespace {

gboolean Register(GstPlugin* plugin) {
  return gst_element_register(plugin, "tilewire", GST_RANK_NONE, SingleElementType()) &&
         gst_element_register(plugin, "tilewiremulti", GST_RANK_NONE, MultiElementType()) &&
         gst_element_register(plugin, "tilewiremux", GST_RANK_NONE, MuxType()) &&
         gst_element_register(plugin, "tilewiredemux", GST_RANK_NONE, DemuxType());
}

}  // namespace
}  // namespace tilewire::gst

#define PACKAGE "tilewire"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, tilewire, "Runs Tilewire vision graphs",
                  tilewire::gst::Register, TILEWIRE_VERSION, GST_LICENSE_UNKNOWN, "Tilewire", "Tilewire")
