#include "kernels/inference/opencv/dnn_module.h"

#include <algorithm>
#include <fstream>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/dnn.hpp>
#include <set>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "kernels/inference/opencv/sleeping_pool.h"
#include "onnx_ports.pb.h"

namespace tilewire::inference {
namespace {

template <typename Work>
absl::Status Catching(Work work) {
  try {
    work();
    return absl::OkStatus();
  } catch (const cv::Exception& error) {
    return absl::InvalidArgumentError(error.err);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

Port PortOf(const onnx::Value& value) {
  const onnx::Value::TensorType& tensor = value.type().tensor_type();
  Port port{.name = value.name(), .type = FromOnnxType(tensor.elem_type())};
  if (!tensor.has_shape()) return port;
  port.shape.emplace();
  for (const onnx::Value::Side& side : tensor.shape().dim())
    port.shape->push_back(side.dim_value() > 0 ? side.dim_value() : kOpenSide);
  return port;
}

// OpenCV crashes on weights that are missing, and reads past the end of those that are short.
absl::Status CheckWeights(const onnx::Graph& graph) {
  std::set<std::string> known = {""};  // An input that is left out.
  for (const onnx::Initializer& weight : graph.initializer()) {
    known.insert(weight.name());
    if (weight.data_location() != 0)
      return absl::InvalidArgumentError("OpenCV reads no external data; save the model as one file");
    const ElementType type = FromOnnxType(weight.data_type());
    const std::optional<int64_t> count = CountElements({weight.dims().begin(), weight.dims().end()});
    if (weight.has_raw_data() && type != ElementType::kOther &&
        (!count || weight.raw_data().size() != *count * ElementBytes(type)))
      return absl::InvalidArgumentError("the weights " + Quoted(weight.name()) + " do not fill their shape");
  }
  for (const onnx::Value& value : graph.input()) known.insert(value.name());
  for (const onnx::Node& node : graph.node()) {
    for (const std::string& input : node.input()) {
      if (!known.contains(input)) return absl::InvalidArgumentError("it lacks the tensor " + Quoted(input));
    }
    known.insert(node.output().begin(), node.output().end());
  }
  return absl::OkStatus();
}

absl::StatusOr<Ports> ReadPorts(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  onnx::Model model;
  if (!model.ParseFromIstream(&file) || model.graph().output().empty())
    return absl::InvalidArgumentError("it is not an ONNX model, or is cut short");
  TW_RETURN_IF_ERROR(CheckWeights(model.graph()));
  std::set<std::string> weights;
  for (const onnx::Initializer& weight : model.graph().initializer()) weights.insert(weight.name());
  Ports ports;
  for (const onnx::Value& value : model.graph().input()) {
    if (weights.contains(value.name())) continue;
    const Port& port = ports.inputs.emplace_back(PortOf(value));
    if (port.type == ElementType::kF32) continue;
    return absl::InvalidArgumentError(absl::StrFormat("OpenCV takes only float32 inputs, and %s is %s",
                                                      Quoted(port.name), Name(*port.type)));
  }
  for (const onnx::Value& value : model.graph().output()) ports.outputs.push_back(PortOf(value));
  return ports;
}

// OpenCV gives every tensor at least two sides.
Tensor ViewOf(const cv::Mat& result, const Port& port) {
  Tensor tensor{result.type() == CV_32F ? ElementType::kF32 : ElementType::kOther,
                {result.size.p, result.size.p + result.dims},
                reinterpret_cast<const std::byte*>(result.data)};
  if (port.shape && port.shape->size() < 2) tensor.shape = {static_cast<int64_t>(result.total())};
  return tensor;
}

class DnnModel final : public Model {
 public:
  DnnModel(const cv::dnn::Net& net, Ports ports)
      : net_(net), ports_(std::move(ports)), rooms_(ports_.inputs.size()) {}

  const Ports& ports() const override { return ports_; }

  absl::Status Run(std::span<const Feed> feeds, OutputReader read) override {
    std::vector<cv::Mat> results;
    TW_RETURN_IF_ERROR(Catching([&] {
      for (size_t i = 0; i < feeds.size(); ++i) {
        std::vector<int> sides(feeds[i].shape.begin(), feeds[i].shape.end());
        if (sides.empty()) sides = {1};
        void* elements = const_cast<std::byte*>(feeds[i].Elements(rooms_[i]));  // It only copies them.
        net_.setInput(cv::Mat(sides, CV_32F, elements), ports_.inputs[i].name);
      }
      std::vector<std::string> names;
      for (const Port& port : ports_.outputs) names.push_back(port.name);
      net_.forward(results, names);
      for (cv::Mat& result : results) {
        if (result.type() != CV_32F || !result.isContinuous()) result.clone().convertTo(result, CV_32F);
      }
    }));
    std::vector<Tensor> outputs;
    for (size_t i = 0; i < std::min(results.size(), ports_.outputs.size()); ++i)
      outputs.push_back(ViewOf(results[i], ports_.outputs[i]));
    return read(outputs);
  }

 private:
  cv::dnn::Net net_;
  const Ports ports_;
  std::vector<std::vector<std::byte>> rooms_;  // By input.
};

class Module final : public DnnModule {
 public:
  void StartThreads(int threads) const override {
    std::call_once(started_, [&] {
      cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);  // Errors come as exceptions.
      static const auto& pool = *new auto(std::make_shared<SleepingPool>(threads));
      cv::parallel::setParallelForBackend(pool, /*propagateNumThreads=*/false);
      cv::setNumThreads(threads);
    });
  }

  absl::StatusOr<std::unique_ptr<Model>> LoadOnnx(const std::string& path) const override {
    TW_ASSIGN_OR_RETURN(Ports ports, ReadPorts(path));
    cv::dnn::Net net;
    TW_RETURN_IF_ERROR(Catching([&] { net = cv::dnn::readNetFromONNX(path); }));
    return std::make_unique<DnnModel>(net, std::move(ports));
  }

 private:
  mutable std::once_flag started_;
};

}  // namespace

extern "C" const DnnModule* TilewireModule() {
  static const auto* const module = new Module;
  return module;
}

}  // namespace tilewire::inference
