#include "worker/outbox.h"

#include <utility>

namespace tilewire::worker {

void Outbox::Post(Letter letter) {
  absl::MutexLock lock(&mu_);
  waiting_.push_back(std::move(letter));
}

bool Outbox::Claim() {
  absl::MutexLock lock(&mu_);
  return !waiting_.empty() && std::exchange(idle_, false);
}

void Outbox::Send() {
  while (true) {
    {
      absl::MutexLock lock(&mu_);
      idle_ = waiting_.empty();
      if (idle_) return;
      sending_.swap(waiting_);
    }
    for (Letter& letter : sending_) Deliver(letter);
    sending_.clear();
  }
}

void Outbox::AwaitIdle() { absl::MutexLock lock(&mu_, absl::Condition(&idle_)); }

void Outbox::Deliver(Letter& letter) {
  transport::Link& link = *links_[letter.to];
  v1::Traffic& traffic = traffic_[letter.slot];
  if (letter.message.has_frame_done()) {
    v1::Traffic& total = *letter.message.mutable_frame_done()->mutable_traffic();
    total.set_messages(traffic.messages());
    total.set_message_bytes(traffic.message_bytes());
    total.set_copied_bytes(total.copied_bytes() + traffic.copied_bytes());
    total.set_shared_bytes(total.shared_bytes() + traffic.shared_bytes());
    if (metrics_ != nullptr)
      metrics_->AddSent({.shared_memory = total.shared_bytes(), .grpc = traffic.copied_bytes()});
    traffic.Clear();
    link.Send(letter.message);
  } else if (letter.image.pool == nullptr) {
    link.Send(letter.message, &traffic);
  } else if (link.kind() == v1::LINK_KIND_SHARED_MEMORY) {
    v1::Strip& strip = *letter.message.mutable_strip();
    *strip.mutable_buffer() = link.Share(letter.image);
    const ImageView rows = CropRows(letter.image.view, {strip.rows().begin(), strip.rows().end()});
    traffic.set_shared_bytes(traffic.shared_bytes() + static_cast<int64_t>(rows.spec.PackedBytes()));
    link.Send(letter.message, &traffic);
  } else {
    link.SendPixels(letter.message.strip(), letter.image, &traffic);
  }
}

}  // namespace tilewire::worker
