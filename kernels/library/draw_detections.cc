// Boxes and captions. Every range of rows lays out all detections, and paints what falls in it.
#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_format.h"
#include "core/base/arithmetic.h"
#include "core/base/status_macros.h"
#include "core/base/utf8.h"
#include "core/data/detections.h"
#include "kernels/library/canvas.h"
#include "kernels/library/library.h"

namespace tilewire::library {
namespace {

// The defaults are these fractions of the mean side.
constexpr int kSidesForLine = 400;
constexpr int kSidesForText = 50;

int SizeParam(const ir::LibraryCall& call, const char* name, int fraction, int least, int most) {
  const ImageSpec& picture = call.inputs[0];
  if (call.params.contains(name)) return call.Int(name);
  return std::clamp((picture.width + picture.height) / 2 / fraction, least, most);
}

bool IsClass(const Detection& detection) { return detection.width == 0 && detection.height == 0; }

class DrawDetections final : public Executable {
 public:
  DrawDetections(const ir::LibraryCall& call, font::Font font)
      : picture_(call.inputs[0]),
        list_(call.inputs[1]),
        x_step_(Info(picture_.format).width_multiple),
        y_step_(Info(picture_.format).height_multiple),
        thickness_(static_cast<int>(RoundUp(SizeParam(call, "thickness", kSidesForLine, 2, 64), x_step_))),
        captions_(call.Param<std::string>("caption") != "none"),
        scores_(call.Param<std::string>("caption") == "label_and_score"),
        palette_(picture_),
        font_(std::move(font)),
        caption_height_(static_cast<int>(RoundUp(font_.line_height(), y_step_))) {}

  size_t ScratchBytes() const override { return 0; }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte>) const override {
    const RowRange rows = {steps.begin * y_step_, steps.end * y_step_};
    CopyPixels(CropRows(frame.inputs[0], rows), CropRows(frame.outputs[0], rows));
    const Canvas canvas(frame.outputs[0], rows);
    const ConstImageView& list = frame.inputs[1];
    const int count = ListCount(list_, list);
    // Captions come after all lines, so that no line crosses one.
    for (int i = count - 1; i >= 0; --i) {
      const Detection detection = DetectionAt(list, i);
      if (const std::optional<Rect> box = BoxOf(detection))
        Outline(canvas, *box, palette_.Of(detection.class_id));
    }
    if (!captions_) return;
    for (int i = count - 1; i >= 0; --i) {
      const Detection detection = DetectionAt(list, i);
      if (const std::optional<Rect> box = BoxOf(detection)) {
        Caption(canvas, detection, box->left,
                box->top >= caption_height_ ? box->top - caption_height_ : box->top);
      }
    }
    for (int i = 0, top = 0; i < count && top < rows.end; ++i) {
      const Detection detection = DetectionAt(list, i);
      if (!IsClass(detection)) continue;
      Caption(canvas, detection, 0, top);
      top += caption_height_;
    }
  }

 private:
  // Clipped to the picture. Nothing if no part is in it.
  std::optional<Rect> BoxOf(const Detection& detection) const {
    const double right = double{detection.x} + detection.width;
    const double bottom = double{detection.y} + detection.height;
    const bool seen = detection.width > 0 && detection.height > 0 && right > 0 && bottom > 0 &&
                      double{detection.x} < picture_.width && double{detection.y} < picture_.height;
    if (!seen || !std::isfinite(right + bottom)) return std::nullopt;
    const auto snap = [](double position, int least, int most, int step) {
      return static_cast<int>(std::lround(std::clamp<double>(position, least, most) / step)) * step;
    };
    const int left = snap(detection.x, 0, picture_.width - x_step_, x_step_);
    const int top = snap(detection.y, 0, picture_.height - y_step_, y_step_);
    return Rect{left, top, snap(right, left + x_step_, picture_.width, x_step_),
                snap(bottom, top + y_step_, picture_.height, y_step_)};
  }

  // The lines lie inside the box.
  void Outline(const Canvas& canvas, const Rect& box, const Ink& ink) const {
    if (!canvas.Shows(box.top, box.bottom)) return;
    const int across = std::min(thickness_, box.right - box.left);
    const int down = std::min(thickness_, box.bottom - box.top);
    canvas.Fill({box.left, box.top, box.right, box.top + down}, ink);
    canvas.Fill({box.left, box.bottom - down, box.right, box.bottom}, ink);
    canvas.Fill({box.left, box.top, box.left + across, box.bottom}, ink);
    canvas.Fill({box.right - across, box.top, box.right, box.bottom}, ink);
  }

  // It moves left if it would pass the picture's edge.
  void Caption(const Canvas& canvas, const Detection& detection, int left, int top) const {
    if (!canvas.Shows(top, top + caption_height_)) return;
    char buffer[2 * kMaxLabelBytes];  // The longest f32 has 39 digits before its point.
    const std::string_view label = detection.label();
    size_t length = label.empty() ? absl::SNPrintF(buffer, sizeof(buffer), "%d", detection.class_id)
                                  : label.copy(buffer, label.size());
    if (scores_) length += absl::SNPrintF(buffer + length, sizeof(buffer) - length, " %.2f", detection.score);
    const std::string_view text(buffer, length);

    const int margin = caption_height_ / 5;
    int width = 2 * margin;
    for (std::string_view rest = text; !rest.empty();) width += font_.GlyphOf(TakeCharacter(rest)).advance;
    width = static_cast<int>(RoundUp(width, x_step_));
    left = std::max(0, std::min(left, picture_.width - width));
    const Rect plate = {left, top, left + width, top + caption_height_};
    canvas.Fill(plate, palette_.Of(detection.class_id));
    int pen = left + margin;
    for (std::string_view rest = text; !rest.empty();) {
      const font::Glyph& glyph = font_.GlyphOf(TakeCharacter(rest));
      canvas.Write(glyph, pen, top, plate, palette_.TextOn(detection.class_id));
      pen += glyph.advance;
    }
  }

  const ImageSpec picture_;
  const ValueSpec list_;
  const int x_step_;  // The pixels that share a chroma sample, like the next.
  const int y_step_;
  const int thickness_;
  const bool captions_;
  const bool scores_;
  const Palette palette_;
  const font::Font font_;
  const int caption_height_;
};

}  // namespace

Made MakeDrawDetections(const ir::LibraryCall& call) {
  TW_ASSIGN_OR_RETURN(font::Font font,
                      font::Font::Render(SizeParam(call, "text_size", kSidesForText, 12, 128)));
  return std::make_unique<DrawDetections>(call, std::move(font));
}

}  // namespace tilewire::library
