// Network cameras and video devices, through GStreamer, which loads on first use.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/data/image.h"

namespace tilewire::media {

// Whether it is an RTSP URL or the path of a video device.
bool IsCameraAddress(std::string_view text);

struct CameraLogin {
  // Reads a file with the one line USER:PASSWORD. No error quotes it.
  static absl::StatusOr<CameraLogin> Read(const std::string& path);

  std::string user;
  std::string password;
};

struct CameraAddress {
  // No error quotes the password.
  static absl::StatusOr<CameraAddress> Parse(std::string_view text);

  bool is_device() const { return location.starts_with('/'); }

  std::string location;  // Without the login, though its query may still hold secrets.
  std::string shown;     // Fit for logs and outputs.
  CameraLogin login;
};

struct CameraFrame {
  std::shared_ptr<const void> owner;
  ConstImageView view;
  double seconds = 0;  // When it was taken, as nearly as is known, on the clock of `MonotonicSeconds`.
  double fps = 0;      // As the camera states it, or 0.
};

double MonotonicSeconds();

class CameraModule {
 public:
  // One connection. Destroying it hangs up.
  class Connection {
   public:
    virtual ~Connection() = default;

    // Nothing if no frame comes in time. An error is for good, and holds no password.
    virtual absl::StatusOr<std::optional<CameraFrame>> Read(absl::Duration timeout) = 0;
  };

  virtual ~CameraModule() = default;

  // Whether frames can be converted to this format, and GStreamer has the elements for this kind of camera.
  virtual absl::Status Check(const CameraAddress& address, Format format) const = 0;

  // Does not wait for the camera. Frames have the format of `spec`, and its tags unless those are the
  // default.
  virtual absl::StatusOr<std::unique_ptr<Connection>> Connect(const CameraAddress& address,
                                                              const ImageSpec& spec) const = 0;
};

// Thread-safe, as is the module.
absl::StatusOr<const CameraModule*> LoadCameraModule();

}  // namespace tilewire::media
