// The part of a link that differs between a Unix socket and gRPC: moving serialised messages in order.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/limits.h"
#include "core/base/unique_fd.h"
#include "core/transport/pool.h"

namespace tilewire::transport {

// The longest message that a link accepts.
inline constexpr size_t kMaxLinkMessageBytes = 4 * kMiB;

using Bytes = std::span<const std::byte>;

// A message on its way out. Its bytes are `head` and then `pixels`.
struct Parcel {
  std::string head;
  std::vector<Bytes> pixels;
  std::shared_ptr<Pool> pixel_owner;
  std::shared_ptr<Pool> attachment;  // Its descriptor travels with the message.
  std::shared_ptr<void> token;       // Held while the message is queued, for its sender to count.
};

// `Send` and `Interrupt` are thread-safe and never block. The rest is for one thread at a time, and what is
// queued leaves only while that thread is in `Receive` or `Finish`.
class Wire {
 public:
  virtual ~Wire() = default;

  virtual bool shares_memory() const = 0;

  // The peer showed a worker's certificate.
  virtual bool from_certified_worker() const { return false; }

  virtual void Send(Parcel parcel) = 0;

  // The next message, in pieces that are valid until the next call.
  virtual absl::StatusOr<std::span<const Bytes>> Receive(absl::Time deadline) = 0;

  // The descriptor that came with the last message; invalid if none did.
  virtual UniqueFd TakeDescriptor() { return {}; }

  // Makes a `Receive` that waits, now or later, fail.
  virtual void Interrupt() = 0;

  // Sends what is queued, until `deadline` at most, and hangs up. Called once.
  virtual void Finish(absl::Time deadline) = 0;
};

}  // namespace tilewire::transport
