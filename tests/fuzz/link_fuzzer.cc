// However the bytes of a link are cut up, they are refused or decode as protobuf would, and no strip or
// buffer reaches outside its memory.
#include <google/protobuf/util/message_differencer.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "core/base/status_macros.h"
#include "core/rpc/convert.h"
#include "core/transport/codec.h"
#include "core/transport/socket_wire.h"
#include "tests/fuzz/parse_message.h"

namespace tilewire::transport {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr size_t kPoolBytes = 4096;

// Each piece is an allocation of its own, so that ASan sees a read past its end.
void CheckDecoding(Bytes bytes, size_t piece_bytes) {
  std::vector<std::vector<std::byte>> copies;
  for (Bytes rest = bytes; !rest.empty(); rest = rest.subspan(copies.back().size()))
    copies.emplace_back(rest.begin(),
                        rest.begin() + static_cast<ptrdiff_t>(std::min(piece_bytes, rest.size())));
  const std::vector<Bytes> pieces(copies.begin(), copies.end());
  v1::LinkMessage ours;
  v1::LinkMessage whole;
  ScatteredPixels pixels;
  ScatteredPixels whole_pixels;
  const bool decoded = Decode(pieces, ours, pixels).ok();
  TW_CHECK(decoded == Decode({&bytes, 1}, whole, whole_pixels).ok());
  v1::LinkMessage theirs;
  if (!decoded || !theirs.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;

  TW_CHECK(pixels.size() == theirs.pixels().size());
  Image row({Format::kU8, static_cast<int>(std::max<size_t>(pixels.size(), 1)), 1});
  TW_CHECK(pixels.CopyTo(row.view()).ok() == (pixels.size() > 0));
  TW_CHECK(std::memcmp(row.bytes().data(), theirs.pixels().data(), pixels.size()) == 0);
  theirs.clear_pixels();
  // Maps come out in any order, and a NaN differs from itself.
  TW_CHECK(ours.SerializeAsString().size() == theirs.SerializeAsString().size());
  TW_CHECK(MessageDifferencer::Equals(ours.strip(), theirs.strip()));
}

void CheckBuffer(const v1::BufferRef& ref) {
  const absl::StatusOr<ImageSpec> spec = rpc::FromProto(ref.spec());
  if (!spec.ok()) return;
  std::vector<std::byte> pool(kPoolBytes);
  const absl::StatusOr<ImageView> view = rpc::ViewOf(*spec, ref.planes(), pool);
  if (!view.ok()) return;
  for (int plane = 0; plane < spec->planes(); ++plane) {
    for (const int row : {0, spec->PlaneRows(plane) - 1}) {
      const std::byte* first = view->Row(plane, row);
      TW_CHECK(first >= pool.data() && first + spec->RowBytes(plane) <= pool.data() + pool.size());
    }
  }
}

// The input as what a peer writes to a worker's socket before it hangs up.
void CheckFraming(const std::string& input) {
  int ends[2];
  TW_CHECK(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
  const std::unique_ptr<Wire> wire = MakeSocketWire(UniqueFd(ends[0])).value();
  TW_CHECK(::write(ends[1], input.data(), input.size()) >= 0);
  ::close(ends[1]);
  size_t offset = 0;
  for (absl::StatusOr<std::span<const Bytes>> next; (next = wire->Receive(absl::InfiniteFuture())).ok();) {
    const Bytes message = next->front();
    offset += sizeof(uint32_t) + message.size();
    TW_CHECK(offset <= input.size());
    TW_CHECK(std::memcmp(message.data(), input.data() + offset - message.size(), message.size()) == 0);
    CheckDecoding(message, 3);
  }
}

void Check(std::string input) {
  const google::protobuf::LogSilencer silence;
  CheckFraming(input);
  if (v1::LinkMessage message; test::ParseMessage(input, message)) {
    CheckBuffer(message.strip().buffer());
    for (const v1::FrameStart::Camera& camera : message.frame_start().cameras()) {
      for (const auto& [name, ref] : camera.buffers()) CheckBuffer(ref);
    }
    const std::string bytes = message.SerializeAsString();
    const auto length = static_cast<uint32_t>(bytes.size());
    const std::string framed = std::string(reinterpret_cast<const char*>(&length), sizeof length) + bytes;
    CheckFraming(framed + framed);
  }
  for (const size_t piece_bytes : {1, 7}) CheckDecoding(std::as_bytes(std::span(input)), piece_bytes);
}

}  // namespace
}  // namespace tilewire::transport

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tilewire::transport::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
