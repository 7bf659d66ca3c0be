#include "tests/cluster/soak_clients.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "core/base/crypto.h"
#include "core/transport/link.h"
#include "core/transport/unix_socket.h"
#include "tests/testing/random.h"

namespace tilewire::test {
namespace {

constexpr absl::Duration kLongPatience = absl::Seconds(90);  // Faults may come one upon another.
constexpr int kBurst = 4;

// Pushes a burst, and reads a result for each of its frames. Returns why one had no pixels, if one had none.
absl::Status RunBurst(client::Stream& stream, const Workload& workload, int frames, uint64_t& sequence,
                      SoakCounts& counts) {
  absl::Status loss;
  int pushed = 0;
  while (pushed < frames && loss.ok()) {
    loss = stream.Push(workload.FrameAt(static_cast<int64_t>(sequence) + pushed), kLongPatience).status();
    pushed += loss.ok();
  }
  for (int i = 0; i < pushed; ++i) {
    const absl::StatusOr<client::FrameResult> result = stream.Next(kLongPatience);
    EXPECT_EQ(result.status(), absl::OkStatus()) << "frame " << sequence + 1 << " has no status";
    if (!result.ok()) return result.status();
    EXPECT_EQ(result->timestamp, sequence);
    EXPECT_EQ(result->sequence, ++sequence);
    const bool computed = result->status == v1::FRAME_STATUS_OK;
    EXPECT_TRUE(computed ? workload.Matches(*result) : ::testing::AssertionResult(!result->error.ok()));
    ++(computed ? counts.frames : counts.frames_given_up);
    loss.Update(result->error);
  }
  return loss;
}

// No result is left over, and the stream ends as it should, or says why not.
absl::Status Finish(client::Stream& stream) {
  stream.Finish();
  const absl::Status end = stream.Next(kLongPatience).status();
  EXPECT_FALSE(end.ok() || absl::IsDeadlineExceeded(end)) << "after the last frame came " << end;
  return absl::IsOutOfRange(end) ? absl::OkStatus() : end;
}

// What a caller is told to try again.
bool IsPassing(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsFailedPrecondition(status);
}

std::string Noise(Random& random) {
  std::string bytes(random.Between(1, 300), 0);
  for (char& byte : bytes) byte = static_cast<char>(random.Between(0, 255));
  return bytes;
}

absl::Status ForgeTicket(const SoakTarget& target, bool shared_memory) {
  v1::Hello hello;
  hello.set_stream_id(RandomToken());
  hello.set_ticket(RandomToken());
  hello.set_instance(target.worker.instance());
  return transport::DialWorker(target.worker, hello, {shared_memory, kPatience, target.credentials}).status();
}

absl::Status SendBadFrame(const SoakTarget& target, const Workload& workload, client::Path path) {
  client::StreamOptions options = workload.Options();
  options.path = path;
  const auto stream = target.client.OpenStream(options);
  if (!stream.ok()) return stream.status();
  const Image tiny({Format::kU8, 1, 1});
  if (const auto pushed = (*stream)->Push({.inputs = {{"in", tiny.view()}}}); !pushed.ok())
    return pushed.status();
  const auto result = (*stream)->Next(kLongPatience);
  return result.ok() ? result->error : result.status();
}

}  // namespace

void KeepStreaming(const std::stop_token& stop, client::Stream& stream, const Workload& workload,
                   bool lossless, SoakCounts& counts) {
  for (uint64_t sequence = 0; !stop.stop_requested(); absl::SleepFor(absl::Milliseconds(10))) {
    const absl::Status loss = RunBurst(stream, workload, kBurst, sequence, counts);
    if (loss.ok() || !lossless) continue;
    ADD_FAILURE() << "a lossless stream lost a frame near " << sequence << ": " << loss;
    break;
  }
  EXPECT_EQ(Finish(stream), absl::OkStatus());
}

void ComeAndGo(const std::stop_token& stop, const client::Client& client, const Workload& workload,
               bool faults_reach_it, uint32_t seed, SoakCounts& counts) {
  Random random(seed);
  while (!stop.stop_requested()) {
    if (faults_reach_it) absl::SleepFor(absl::Milliseconds(20));
    client::StreamOptions options = workload.Options();
    if (random.OneIn(10)) options.path = client::Path::kGateway;
    options.shared_memory = !random.OneIn(20);
    const auto stream = client.OpenStream(options);
    if (!stream.ok()) {
      ASSERT_TRUE(faults_reach_it && IsPassing(stream.status())) << stream.status();
      ++counts.failed_opens;
      continue;
    }
    ++counts.short_streams;
    if (random.OneIn(10)) {  // It leaves with a frame under way.
      (*stream)->Push(workload.FrameAt(0), kLongPatience).IgnoreError();
      continue;
    }
    uint64_t sequence = 0;
    const absl::Status loss =
        RunBurst(**stream, workload, static_cast<int>(random.Between(1, 2)), sequence, counts);
    // A gateway call ends with its coordinator, whose last word may be that a frame failed.
    const bool may_break = faults_reach_it && options.path == client::Path::kGateway;
    for (const absl::Status& status : {loss, Finish(**stream)})
      ASSERT_TRUE(status.ok() || (may_break && IsPassing(status))) << status << "; may break: " << may_break;
  }
}

void SendBadRequests(const std::stop_token& stop, const SoakTarget& target, uint32_t seed,
                     SoakCounts& counts) {
  const std::string& name = target.worker.name();
  const Workload workload(Chain(name, name, name));
  graph::Graph broken = workload.graph();
  broken.nodes[0].op = "no_such_op";
  const auto refused = [](const absl::Status& status, absl::StatusCode code) {
    EXPECT_TRUE(status.code() == code || IsPassing(status)) << status;
  };
  for (Random random(seed); !stop.stop_requested(); absl::SleepFor(absl::Milliseconds(20))) {
    const client::Path path = random.OneIn(2) ? client::Path::kDirect : client::Path::kGateway;
    switch (random.Between(0, 5)) {
      case 0:
        refused(target.stranger.OpenStream(workload.Options()).status(), absl::StatusCode::kUnauthenticated);
        break;
      case 1: refused(target.client.StoreGraph(broken).status(), absl::StatusCode::kInvalidArgument); break;
      case 2: refused(SendBadFrame(target, workload, path), absl::StatusCode::kInvalidArgument); break;
      case 3: EXPECT_TRUE(absl::IsNotFound(ForgeTicket(target, random.OneIn(2)))); break;
      case 4: Exchange(target.worker.address(), Noise(random)); break;
      default: {
        const std::string noise = Noise(random);
        ::send(transport::ConnectToSocket(target.worker.socket()).value().get(), noise.data(), noise.size(),
               MSG_NOSIGNAL);
      }
    }
    ++counts.bad_requests;
  }
}

std::string Exchange(const std::string& address, const std::string& request) {
  const size_t colon = address.rfind(':');
  const sockaddr_in peer{.sin_family = AF_INET,
                         .sin_port = htons(std::stoi(address.substr(colon + 1))),
                         .sin_addr = {::inet_addr(address.substr(0, colon).c_str())}};
  const UniqueFd fd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec = 5};
  ::setsockopt(fd.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  EXPECT_EQ(::connect(fd.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer), 0) << address;
  ::send(fd.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::string answer;
  char block[4096];
  for (ssize_t count = 0; (count = ::recv(fd.get(), block, sizeof block, 0)) > 0;)
    answer.append(block, count);
  return answer;
}

}  // namespace tilewire::test
