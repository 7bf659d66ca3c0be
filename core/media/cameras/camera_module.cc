// tilewire_cameras.so: source ! decodebin ! videoconvert ! appsink.
#include <gst/app/gstappsink.h>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/passwords.h"
#include "core/base/status_macros.h"
#include "core/media/camera.h"
#include "core/media/gstreamer/raw_video.h"

namespace tilewire::media {
namespace {

using gst::Object;
using gst::Ref;

// Packets wait this long, to be put in order and evened out.
constexpr int kJitterMs = 100;

// TCP loses no packets and passes firewalls, so only rtspu:// uses UDP.
std::string Description(const CameraAddress& address) {
  const std::string source = address.is_device()
                                 ? "v4l2src name=source"
                                 : absl::StrFormat("rtspsrc name=source latency=%d protocols=%s", kJitterMs,
                                                   address.location.starts_with("rtspu:") ? "udp" : "tcp");
  return source +
         " ! decodebin ! videoconvert ! appsink name=sink sync=false max-buffers=2 enable-last-sample=false";
}

Ref<GstCaps> WantedCaps(const ImageSpec& spec) {
  Ref<GstCaps> caps = gst::RawVideoCaps(spec.format);
  if (spec.colour == ColourTags{}) return caps;
  const GstVideoInfo info = gst::VideoInfoOf({spec.format, 2, 2, spec.colour});
  gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING,
                      gst::TakeString(gst_video_colorimetry_to_string(&info.colorimetry)).c_str(), nullptr);
  return caps;
}

gboolean IsVideoStream(GstElement* /*source*/, guint /*number*/, GstCaps* caps, void* /*data*/) {
  return g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "media"), "video") == 0;
}

// An element's text is often general, and then the last line of its details has the cause.
std::string Explain(GstMessage* message) {
  GError* error = nullptr;
  gchar* details = nullptr;
  gst_message_parse_error(message, &error, &details);
  std::string text = error->message;
  const bool refused = g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED);
  g_error_free(error);
  const std::string cause = gst::TakeString(details);
  if (text.ends_with('.')) text.pop_back();
  if (const size_t line = cause.rfind('\n'); line != cause.npos) text += ": " + cause.substr(line + 1);
  return Printable(HidePasswords(text)) + (refused ? "; check the user and the password" : "");
}

class Pipeline final : public CameraModule::Connection {
 public:
  explicit Pipeline(GstElement* pipeline)
      : pipeline_(GST_ELEMENT(gst_object_ref_sink(pipeline))),
        bus_(gst_element_get_bus(pipeline)),
        sink_(gst_bin_get_by_name(GST_BIN(pipeline), "sink")) {}
  ~Pipeline() override { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  void Start(const CameraAddress& address, const ImageSpec& spec) {
    const Object<GstElement> source(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "source"));
    g_object_set(source.get(), address.is_device() ? "device" : "location", address.location.c_str(),
                 nullptr);
    if (!address.is_device()) {
      g_signal_connect(source.get(), "select-stream", G_CALLBACK(IsVideoStream), nullptr);
      if (!address.login.user.empty()) {
        g_object_set(source.get(), "user-id", address.login.user.c_str(), "user-pw",
                     address.login.password.c_str(), nullptr);
      }
    }
    gst_app_sink_set_caps(GST_APP_SINK(sink_.get()), WantedCaps(spec).get());
    // The system's clock is the monotonic one, which makes timestamps comparable across connections.
    gst_pipeline_use_clock(GST_PIPELINE(pipeline_.get()), Object<GstClock>(gst_system_clock_obtain()).get());
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);  // A failure is on the bus.
  }

  absl::StatusOr<std::optional<CameraFrame>> Read(absl::Duration timeout) override {
    // This also discards the other messages, which would pile up.
    if (const Ref error(gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ERROR)); error)
      return absl::UnavailableError(Explain(error.get()));
    GstAppSink* sink = GST_APP_SINK(sink_.get());
    const Ref sample(gst_app_sink_try_pull_sample(sink, absl::ToInt64Nanoseconds(timeout)));
    if (sample) return FrameOf(sample.get());
    if (!gst_app_sink_is_eos(sink)) return std::nullopt;
    const Ref error(gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ERROR));
    return absl::UnavailableError(error ? Explain(error.get()) : "it ended the stream");
  }

 private:
  absl::StatusOr<std::optional<CameraFrame>> FrameOf(GstSample* sample) const {
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)))
      return absl::InternalError("its frames have no usable caps");
    GstBuffer* buffer = gst_sample_get_buffer(sample);
    TW_ASSIGN_OR_RETURN(const std::shared_ptr<gst::MappedFrame> pixels, gst::MappedFrame::Map(buffer, info));
    const GstClockTime running =
        gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, buffer->pts);
    const GstClockTime taken = GST_CLOCK_TIME_IS_VALID(running)
                                   ? gst_element_get_base_time(pipeline_.get()) + running
                                   : gst_element_get_current_clock_time(pipeline_.get());
    return CameraFrame{pixels, pixels->view(), static_cast<double>(taken) / GST_SECOND,
                       1.0 * info.fps_n / info.fps_d};
  }

  const Object<GstElement> pipeline_;
  const Object<GstBus> bus_;
  const Object<GstElement> sink_;
};

class Module final : public CameraModule {
 public:
  Module() { gst_init(nullptr, nullptr); }

  absl::Status Check(const CameraAddress& address, Format format) const override {
    if (gst::VideoFormatsOf(format).empty()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "a camera cannot give %s; declare the input as u8, u16, rgb or a YUV format", Name(format)));
    }
    for (const char* element :
         {address.is_device() ? "v4l2src" : "rtspsrc", "decodebin", "videoconvert", "appsink"}) {
      if (Object<GstElementFactory>(gst_element_factory_find(element))) continue;
      return absl::FailedPreconditionError(absl::StrFormat(
          "GStreamer has no %s; install gstreamer1.0-plugins-base, gstreamer1.0-plugins-good, "
          "gstreamer1.0-plugins-bad and gstreamer1.0-libav",
          element));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Connection>> Connect(const CameraAddress& address,
                                                      const ImageSpec& spec) const override {
    GstElement* parsed =
        gst_parse_launch_full(Description(address).c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr);
    if (parsed == nullptr) return absl::InternalError("GStreamer cannot build " + Description(address));
    auto pipeline = std::make_unique<Pipeline>(parsed);
    pipeline->Start(address, spec);
    return pipeline;
  }
};

}  // namespace
}  // namespace tilewire::media

extern "C" const tilewire::media::CameraModule* TilewireModule() {
  static const auto* const module = new tilewire::media::Module;
  return module;
}
