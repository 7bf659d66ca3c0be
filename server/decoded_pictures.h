// Decodes the pictures of `Run` calls. A file of 300 KB can hold 256 MiB of pixels, so the limit on a message
// does not bound them.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "core/media/convert.h"

namespace tilewire::server {

// What all calls share. Thread-safe.
class DecodeBudget {
 public:
  // A picture counts from when its header is read. `decoders` bounds the copies that only decoding needs.
  DecodeBudget(uint64_t max_bytes, int decoders) : max_bytes_(max_bytes), idle_decoders_(decoders) {}

  // Waits for a decoder. RESOURCE_EXHAUSTED if the picture does not fit; if it does, `Release` must follow.
  absl::StatusOr<Image> Decode(std::string_view bytes, media::PixelFormat format);
  void Release(const Image& picture);

 private:
  void TakeDecoder();
  absl::Status Hold(uint64_t& held, uint64_t bytes);  // In place of `held`, unless that fails.

  const uint64_t max_bytes_;

  absl::Mutex mu_;
  uint64_t used_bytes_ ABSL_GUARDED_BY(mu_) = 0;
  int idle_decoders_ ABSL_GUARDED_BY(mu_);
};

// The pictures of one call, which count against the budget while this lives.
class DecodedPictures {
 public:
  explicit DecodedPictures(DecodeBudget& budget) : budget_(budget) {}
  DecodedPictures(const DecodedPictures&) = delete;
  DecodedPictures& operator=(const DecodedPictures&) = delete;
  ~DecodedPictures();

  absl::StatusOr<ConstImageView> Add(std::string_view bytes, media::PixelFormat format);

 private:
  DecodeBudget& budget_;
  std::deque<Image> pictures_;
};

}  // namespace tilewire::server
