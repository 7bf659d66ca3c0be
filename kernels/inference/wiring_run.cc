// The half of wiring.h that moves a frame's elements.
#include <algorithm>
#include <cstring>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "kernels/inference/wiring.h"

namespace tilewire::inference {
namespace {

int64_t Product(std::span<const int64_t> sides) {
  return CountElements({sides.begin(), sides.end()}).value_or(0);
}

Shape Batched(Shape shape, size_t cameras) {
  if (!shape.empty()) shape[0] *= static_cast<int64_t>(cameras);
  return shape;
}

// A peer can change a carrier at any time, so wider integers, which a model may check once and then use as
// indices, are always copied.
const std::byte* InPlace(const ConstImageView& carrier, const InputWire& wire) {
  const auto& [data, stride] = carrier.planes[0];
  const bool usable = (wire.type == ElementType::kF32 || wire.type == ElementType::kU8) &&
                      wire.type == TypeOf(carrier.spec.format) &&
                      (carrier.spec.height == 1 || stride == carrier.spec.RowBytes(0)) &&
                      reinterpret_cast<uintptr_t>(data) % ElementBytes(wire.type) == 0;
  return usable ? data : nullptr;
}

absl::Status CheckOutput(const OutputWire& wire, const Tensor& tensor, size_t cameras) {
  Shape wanted = Batched(wire.shape, cameras);
  if (wire.counted_side && tensor.shape.size() == wanted.size())
    wanted[*wire.counted_side] = tensor.shape[*wire.counted_side];
  if (tensor.type == wire.type && tensor.shape == wanted) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "its output %s is %s %s, but was %s %s in the trial; if its length depends on the data, set "
      "`max_count`",
      Quoted(wire.name), ShapeText(tensor.shape), Name(tensor.type), ShapeText(wire.shape), Name(wire.type)));
}

void Clear(const ImageView& carrier, RowRange rows) {
  for (int row = rows.begin; row < rows.end; ++row)
    std::memset(carrier.Row(0, row), 0, carrier.spec.RowBytes(0));
}

void WriteCounted(const OutputWire& wire, const Tensor& tensor, const ImageView& carrier) {
  Clear(carrier, {0, carrier.spec.height});
  const int side = *wire.counted_side;
  const int64_t given = Product(std::span(tensor.shape).subspan(side));
  const int64_t room = Product(std::span(wire.shape).subspan(side));
  for (int64_t block = 0, blocks = Product(std::span(wire.shape).first(side)); block < blocks; ++block) {
    Unpack(tensor.data + block * given * ElementBytes(wire.type), std::min(given, room), wire.type,
           wire.quantisation, carrier, block * room);
  }
}

void Write(const OutputWire& wire, const Tensor& tensor, int64_t camera, const ImageView& carrier) {
  if (carrier.planes[0].data == nullptr) return;
  if (wire.counted_side) return WriteCounted(wire, tensor, carrier);
  const int64_t count = Product(wire.shape);
  Clear(carrier, {static_cast<int>(count / carrier.spec.width), carrier.spec.height});
  Unpack(tensor.data + camera * count * ElementBytes(wire.type), count, wire.type, wire.quantisation, carrier,
         0);
}

}  // namespace

std::vector<Feed> MakeFeeds(const Wiring& wiring, std::span<const Carriers> cameras) {
  std::vector<Feed> feeds;
  for (const InputWire& wire : wiring.inputs) {
    const std::byte* ready = cameras.size() == 1 ? InPlace(cameras[0].inputs[wire.port], wire) : nullptr;
    const auto write = [&wire, cameras](std::byte* packed) {
      const int64_t count = Product(wire.shape);
      for (const Carriers& camera : cameras) {
        Pack(camera.inputs[wire.port], count, wire.type, wire.quantisation, packed);
        packed += count * ElementBytes(wire.type);
      }
    };
    feeds.push_back({{wire.type, Batched(wire.shape, cameras.size()), ready}, write});
  }
  return feeds;
}

absl::Status RunWired(Model& model, const Wiring& wiring, std::span<const Carriers> cameras) {
  return model.Run(MakeFeeds(wiring, cameras), [&](std::span<const Tensor> tensors) {
    for (size_t port = 0; port < wiring.outputs.size(); ++port) {
      const OutputWire& wire = wiring.outputs[port];
      if (wire.index >= tensors.size()) return absl::InternalError("it gave fewer outputs than in the trial");
      TW_RETURN_IF_ERROR(CheckOutput(wire, tensors[wire.index], cameras.size()));
      for (int camera = 0; camera < std::ssize(cameras); ++camera)
        Write(wire, tensors[wire.index], camera, cameras[camera].outputs[port]);
    }
    return absl::OkStatus();
  });
}

}  // namespace tilewire::inference
