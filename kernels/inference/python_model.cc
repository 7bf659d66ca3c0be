#include "kernels/inference/python_model.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/arithmetic.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::inference {
namespace {

constexpr int64_t kAlignment = 64;  // TVM takes tensors in place only at this.
constexpr char kUnknown[] = "?";

absl::Status Nonsense(const std::string& line) {
  return absl::InternalError("its helper process sent the senseless line " + Quoted(line));
}

bool ParseShape(absl::string_view text, Shape& shape) {
  for (const absl::string_view side : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(side, &shape.emplace_back())) return false;
  }
  return true;
}

absl::StatusOr<Ports> ParsePorts(const std::vector<std::string>& lines) {
  Ports ports;
  for (const std::string& line : lines) {
    const std::vector<absl::string_view> fields = absl::StrSplit(line, absl::MaxSplits(' ', 5));
    if (fields.size() != 6) return Nonsense(line);
    Port& port = (fields[0] == "in" ? ports.inputs : ports.outputs).emplace_back();
    if (fields[1] != kUnknown) port.type = ParseElementType(std::string(fields[1]));
    if ((fields[2] != kUnknown && !ParseShape(fields[2], port.shape.emplace())) ||
        !absl::SimpleAtof(fields[3], &port.quantisation.scale) ||
        !absl::SimpleAtoi(fields[4], &port.quantisation.zero_point)) {
      return Nonsense(line);
    }
    port.name = std::string(fields[5]);
  }
  return ports;
}

absl::StatusOr<Tensor> ParseTensor(const std::string& line, std::span<const std::byte> shared) {
  const std::vector<absl::string_view> fields = absl::StrSplit(line, ' ');
  Tensor tensor{ParseElementType(std::string(fields[0]))};
  size_t offset = 0;
  if (fields.size() != 3 || !ParseShape(fields[1], tensor.shape) || !absl::SimpleAtoi(fields[2], &offset))
    return Nonsense(line);
  const std::optional<int64_t> count = CountElements(tensor.shape);
  if (!count || offset > shared.size() || *count * ElementBytes(tensor.type) > shared.size() - offset)
    return Nonsense(line);
  tensor.data = shared.data() + offset;
  return tensor;
}

class PythonModel final : public Model {
 public:
  PythonModel(PythonSetup& setup, std::vector<std::string> arguments)
      : setup_(setup), arguments_(std::move(arguments)) {}

  const Ports& ports() const override { return *ports_; }

  absl::Status Revive() override {
    if (helper_ && helper_->IsAlive()) return absl::OkStatus();
    helper_.reset();
    TW_ASSIGN_OR_RETURN(auto helper, PythonHelper::Start(setup_, arguments_));
    TW_ASSIGN_OR_RETURN(const std::vector<std::string> greeting, helper->Receive());
    TW_ASSIGN_OR_RETURN(Ports ports, ParsePorts(greeting));
    if (!ports_) ports_ = ports;
    if (ports != *ports_)
      return absl::FailedPreconditionError("its inputs or outputs have changed; open the stream again");
    helper_ = std::move(helper);
    return absl::OkStatus();
  }

  absl::Status Run(std::span<const Feed> feeds, OutputReader read) override {
    if (!helper_) TW_RETURN_IF_ERROR(Revive());
    TW_ASSIGN_OR_RETURN(const std::string request, Share(feeds));
    const absl::StatusOr<std::vector<std::string>> answer = helper_->Ask(request);
    if (absl::IsAborted(answer.status())) helper_.reset();
    TW_RETURN_IF_ERROR(answer.status());
    TW_ASSIGN_OR_RETURN(const std::span<const std::byte> shared, helper_->outputs().All());
    std::vector<Tensor> outputs;
    for (const std::string& line : *answer) {
      TW_ASSIGN_OR_RETURN(outputs.emplace_back(), ParseTensor(line, shared));
    }
    return read(outputs);
  }

 private:
  // Returns the request that says where they lie.
  absl::StatusOr<std::string> Share(std::span<const Feed> feeds) {
    std::vector<int64_t> offsets = {0};
    for (const Feed& feed : feeds)
      offsets.push_back(offsets.back() +
                        CeilDiv(static_cast<int64_t>(feed.bytes()), kAlignment) * kAlignment);
    TW_ASSIGN_OR_RETURN(const std::span<std::byte> shared, helper_->inputs().GrowTo(offsets.back()));
    std::string request = "run";
    for (size_t i = 0; i < feeds.size(); ++i) {
      feeds[i].write(shared.data() + offsets[i]);
      absl::StrAppend(&request, "\n", Name(feeds[i].type), " ", absl::StrJoin(feeds[i].shape, ","), " ",
                      offsets[i]);
    }
    return request;
  }

  PythonSetup& setup_;
  const std::vector<std::string> arguments_;
  std::optional<Ports> ports_;            // As the first helper gave them.
  std::unique_ptr<PythonHelper> helper_;  // Null after a death.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> LoadPythonModel(PythonSetup& setup, const std::string& runtime,
                                                       const std::string& path, int threads) {
  auto model = std::make_unique<PythonModel>(setup, std::vector{runtime, path, std::to_string(threads)});
  TW_RETURN_IF_ERROR(model->Revive());
  return model;
}

}  // namespace tilewire::inference
