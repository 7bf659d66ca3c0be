#include "bench/serving/grpc_peer.h"

#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>

#include <deque>
#include <iostream>
#include <opencv2/imgproc.hpp>

#include "absl/synchronization/mutex.h"
#include "bench/serving/turns.h"

namespace tilewire::bench {
namespace {

using google::protobuf::BytesValue;

constexpr char kMethod[] = "/Frames/Run";
constexpr size_t kPixels = size_t{kWidth} * kHeight;

// Registers its method as protoc's code would.
class Frames final : public grpc::Service {
 public:
  explicit Frames(bool canny) : canny_(canny) {
    using Message = google::protobuf::MessageLite;
    using Handler = grpc::internal::RpcMethodHandler<Frames, BytesValue, BytesValue, Message, Message>;
    AddMethod(new grpc::internal::RpcServiceMethod(kMethod, grpc::internal::RpcMethod::NORMAL_RPC,
                                                   new Handler(&Frames::Run, this)));
  }

 private:
  grpc::Status Run(grpc::ServerContext* /*context*/, const BytesValue* request, BytesValue* response) {
    const int channels = canny_ ? 3 : 1;
    if (request->value().size() != channels * kPixels) return {grpc::INVALID_ARGUMENT, "not a 1080p frame"};
    response->mutable_value()->resize(kPixels);
    const cv::Mat input(kHeight, kWidth, CV_8UC(channels), const_cast<char*>(request->value().data()));
    cv::Mat output(kHeight, kWidth, CV_8U, response->mutable_value()->data());
    const absl::MutexLock lock(&computing_);
    if (canny_) cv::cvtColor(input, luma_, cv::COLOR_RGB2GRAY);
    cv::GaussianBlur(canny_ ? luma_ : input, blurred_, {3, 3}, 0, 0, cv::BORDER_REPLICATE);
    if (canny_) {
      cv::spatialGradient(blurred_, gx_, gy_, 3, cv::BORDER_REPLICATE);
      cv::Canny(gx_, gy_, output, 100, 200, /*L2gradient=*/true);
    } else {
      cv::addWeighted(input, 2.5, blurred_, -1.5, 0, output);
    }
    return grpc::Status::OK;
  }

  const bool canny_;
  absl::Mutex computing_;
  cv::Mat luma_;
  cv::Mat blurred_;
  cv::Mat gx_;
  cv::Mat gy_;
};

class GrpcCaller final : public Caller {
 public:
  explicit GrpcCaller(std::shared_ptr<grpc::Channel> channel) : stub_(std::move(channel)) {}

  absl::Status Keep(std::string pixels) override {
    requests_.emplace_back().set_value(std::move(pixels));
    return absl::OkStatus();
  }

  absl::Status Send(int index) override {
    Call& call = calls_.emplace_back();
    call.reader = stub_.PrepareUnaryCall(&call.context, kMethod, requests_[index], &events_);
    call.reader->StartCall();
    call.reader->Finish(&call.response, &call.status, &call);
    return absl::OkStatus();
  }

  absl::StatusOr<std::span<const std::byte>> Receive() override {
    void* tag = nullptr;
    bool ok = false;
    while (!calls_.front().done && events_.Next(&tag, &ok)) static_cast<Call*>(tag)->done = true;
    if (!calls_.front().status.ok()) return absl::UnavailableError(calls_.front().status.error_message());
    last_ = std::move(calls_.front().response);
    calls_.pop_front();
    return std::as_bytes(std::span(last_.value()));
  }

 private:
  struct Call {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<BytesValue>> reader;
    BytesValue response;
    grpc::Status status;
    bool done = false;
  };

  grpc::TemplatedGenericStub<BytesValue, BytesValue> stub_;
  grpc::CompletionQueue events_;
  std::vector<BytesValue> requests_;
  std::deque<Call> calls_;
  BytesValue last_;
};

}  // namespace

absl::Status ServeGrpc(const std::string& example, const std::string& address) {
  cv::setNumThreads(1);
  Frames frames(example == "pseudo_canny");
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
  builder.SetMaxReceiveMessageSize(-1).RegisterService(&frames);
  // By default it would start and end a thread for most calls.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::UnavailableError("cannot listen on " + address);
  std::cout << port << '\n' << std::flush;
  server->Wait();
  return absl::OkStatus();
}

absl::Status CallGrpc(const std::string& address) {
  GrpcCaller caller(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));
  return TakeTurns(caller);
}

}  // namespace tilewire::bench
