#include "server/decoded_pictures.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/media/picture.h"

namespace tilewire::server {

void DecodeBudget::TakeDecoder() {
  const auto idle = [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) { return idle_decoders_ > 0; };
  const absl::MutexLock lock(&mu_, absl::Condition(&idle));
  --idle_decoders_;
}

absl::Status DecodeBudget::Hold(uint64_t& held, uint64_t bytes) {
  const absl::MutexLock lock(&mu_);
  if (used_bytes_ - held + bytes > max_bytes_) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("the decoded pictures of the calls in progress pass the gateway's limit of %d MiB; "
                        "send fewer at a time, or smaller ones",
                        max_bytes_ / kMiB));
  }
  used_bytes_ += bytes - std::exchange(held, bytes);
  return absl::OkStatus();
}

absl::StatusOr<Image> DecodeBudget::Decode(std::string_view bytes, media::PixelFormat format) {
  TakeDecoder();
  uint64_t held = 0;
  absl::StatusOr<Image> picture = media::DecodePicture(bytes, format, [&](const ImageSpec& stored) {
    const ImageSpec converted{format.format, stored.width, stored.height};
    return Hold(held,
                stored.PackedBytes() + (stored.format == converted.format ? 0 : converted.PackedBytes()));
  });
  absl::Status status = picture.ok() ? Hold(held, picture->bytes().size()) : picture.status();
  const absl::MutexLock lock(&mu_);
  ++idle_decoders_;
  if (status.ok()) return picture;
  used_bytes_ -= held;
  return status;
}

void DecodeBudget::Release(const Image& picture) {
  const absl::MutexLock lock(&mu_);
  used_bytes_ -= picture.bytes().size();
}

DecodedPictures::~DecodedPictures() {
  for (const Image& picture : pictures_) budget_.Release(picture);
}

absl::StatusOr<ConstImageView> DecodedPictures::Add(std::string_view bytes, media::PixelFormat format) {
  TW_ASSIGN_OR_RETURN(Image picture, budget_.Decode(bytes, format));
  return std::as_const(pictures_.emplace_back(std::move(picture))).view();
}

}  // namespace tilewire::server
