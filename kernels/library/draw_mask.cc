// Tints a picture by the classes of a mask. Masks have long runs of one class, so it works run by run.
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/library/canvas.h"
#include "kernels/library/library.h"

namespace tilewire::library {
namespace {

constexpr int kOpaque = 256;

// The end of the run of `id` that holds pixel `x`.
int RunEnd(const uint8_t* mask, int x, int width, uint8_t id) {
  const uint64_t eight = 0x0101010101010101U * id;
  ++x;
  while (x + 8 <= width && std::memcmp(mask + x, &eight, sizeof(eight)) == 0) x += 8;
  while (x < width && mask[x] == id) ++x;
  return x;
}

// With a constant stride the compiler makes vectors of it.
template <int kStride>
void Tint(uint8_t* samples, int begin, int end, uint16_t kept, uint16_t added) {
  for (ptrdiff_t i = begin; i < end; ++i) {
    samples[i * kStride] = static_cast<uint16_t>(samples[i * kStride] * kept + added) >> 8;
  }
}
constexpr std::array kTints = {Tint<1>, Tint<2>, Tint<3>, Tint<4>};

class DrawMask final : public Executable {
 public:
  explicit DrawMask(const ir::LibraryCall& call)
      : y_step_(Info(call.inputs[0].format).height_multiple),
        channels_(PaintedChannels(call.inputs[0].format)),
        background_(call.Int("background")),
        palette_(call.inputs[0]) {}

  size_t ScratchBytes() const override { return 0; }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte>) const override {
    const auto opacity = static_cast<int>(std::lround(kOpaque * std::bit_cast<double>(frame.scalars[0])));
    const ImageView& picture = frame.outputs[0];
    const int width = picture.spec.width;
    for (int y = steps.begin * y_step_; y < steps.end * y_step_; ++y) {
      if (const RowRange rows = {y, y + y_step_}; y % y_step_ == 0) {
        CopyPixels(CropRows(frame.inputs[0], rows), CropRows(picture, rows));
      }
      const auto* const mask = reinterpret_cast<const uint8_t*>(frame.inputs[1].Row(0, y));
      for (int x = 0; x < width;) {
        const uint8_t id = mask[x];
        const int end = RunEnd(mask, x, width, id);
        if (id != background_) TintRun(picture, y, x, end, palette_.Of(id), opacity);
        x = end;
      }
    }
  }

 private:
  // Steps are 1 or 2, so shifts and masks stand for divisions.
  void TintRun(const ImageView& picture, int y, int begin, int end, const Ink& ink, int opacity) const {
    for (size_t i = 0; i < channels_.size(); ++i) {
      const ChannelLayout& channel = channels_[i];
      const int x_shift = channel.x_step - 1;
      const int y_shift = channel.y_step - 1;
      if ((y & y_shift) != 0) continue;
      kTints[channel.stride - 1](
          reinterpret_cast<uint8_t*>(picture.Row(channel.plane, y >> y_shift)) + channel.first,
          (begin + x_shift) >> x_shift, (end + x_shift) >> x_shift, kOpaque - opacity,
          ink[i] * opacity + kOpaque / 2);
    }
  }

  const int y_step_;
  const std::span<const ChannelLayout> channels_;
  const int background_;
  const Palette palette_;
};

}  // namespace

Made MakeDrawMask(const ir::LibraryCall& call) { return std::make_unique<DrawMask>(call); }

}  // namespace tilewire::library
