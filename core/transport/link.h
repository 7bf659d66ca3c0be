// One interface over the two kinds of link that link.proto describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/data/image.h"
#include "core/rpc/credentials.h"
#include "core/transport/pool.h"
#include "tilewire/v1/link.pb.h"

namespace tilewire::transport {

// The `pixels` of a received strip, still in the link's own buffers. Valid during `OnMessage` only.
class Pixels {
 public:
  virtual ~Pixels() = default;
  virtual size_t size() const = 0;

  // Fails, writing nothing, unless `size()` is `rows.spec.PackedBytes()`.
  virtual absl::Status CopyTo(const ImageView& rows) const = 0;
};

// Called on a link's own thread, one call at a time and in order. It may call `Send` and `Close` on any link.
class LinkReceiver {
 public:
  virtual ~LinkReceiver() = default;

  // Every message but those of the handshake, those about pools, and `Goodbye`.
  virtual void OnMessage(const v1::LinkMessage& message, const Pixels& pixels) = 0;

  // The peer took back a pool that `Resolve` may have returned.
  virtual void OnPoolReleased(const Pool& /*pool*/) {}

  // The last call, unless `Close` came first. `status` is the goodbye's, so it is ok after a normal close. A
  // link that broke gives UNAVAILABLE and an empty `goodbye`.
  virtual void OnClosed(const absl::Status& status, const v1::Goodbye& goodbye) = 0;
};

// Pixels, and the pool that keeps them mapped.
struct SharedImage {
  std::shared_ptr<Pool> pool;
  ImageView view;
};

// Thread-safe. No call but the destructor blocks on the peer: what cannot leave at once is queued, and credit
// bounds the queue. What is sent after the link has ended is dropped.
class Link {
 public:
  // Closes, and waits for a receiver call in progress; so it must not run inside one of its own.
  virtual ~Link() = default;

  virtual v1::LinkKind kind() const = 0;

  // Begins to deliver messages. `receiver` outlives the link.
  virtual void Start(LinkReceiver* receiver) = 0;

  // Adds what it sends to `traffic`, if that is not null. Counting `shared_bytes` is left to the caller.
  virtual void Send(const v1::LinkMessage& message, v1::Traffic* traffic = nullptr) = 0;

  // Sends `strip.rows()` of `image`, which is the whole image, as pixels, in as many strips as the message
  // limit asks. `image.pool` is held until they have left.
  virtual void SendPixels(const v1::Strip& strip, const SharedImage& image,
                          v1::Traffic* traffic = nullptr) = 0;

  // Shared-memory links only. Names an image for the peer, attaching its pool first if the pool is new to
  // this link. The link does not keep the pool alive.
  virtual v1::BufferRef Share(const SharedImage& image) = 0;

  // Takes a pool back from the peer, if it was attached.
  virtual void Release(const Pool& pool) = 0;

  // The image that the peer named, checked against the true size of its pool.
  virtual absl::StatusOr<SharedImage> Resolve(const v1::BufferRef& ref) = 0;

  // Sends `goodbye` after what is queued and ends the link, without waiting.
  virtual void Close(const v1::Goodbye& goodbye = {}) = 0;
};

// A goodbye that gives `status` as its reason.
v1::Goodbye GoodbyeFor(const absl::Status& status);

// Names `image` as lying in the pool that its sender numbered `pool`.
v1::BufferRef MakeBufferRef(uint32_t pool, const SharedImage& image);

struct Dialled {
  std::unique_ptr<Link> link;
  v1::Welcome welcome;
  std::string why_not_shared;  // Empty for a shared-memory link.
};

struct DialOptions {
  bool shared_memory = true;
  absl::Duration timeout = absl::Seconds(5);  // For a client, it covers the worker's dialling of its peers.
  rpc::Credentials credentials;
};

// Links to a worker by shared memory if that handshake succeeds, and by gRPC if not. If the worker refuses,
// returns its status and fills `refusal`.
absl::StatusOr<Dialled> DialWorker(const v1::WorkerEndpoint& worker, const v1::Hello& hello,
                                   const DialOptions& options, v1::Goodbye* refusal = nullptr);

// This process's `WorkerEndpoint.host`.
std::string HostIdentity();

}  // namespace tilewire::transport
