// From a Bayer sensor's raw values to RGB.
#include <cmath>

#include "absl/strings/str_format.h"
#include "kernels/ops/contract.h"
#include "kernels/ops/op_builder.h"

namespace tilewire::ops {
namespace {

using ir::Expr;

constexpr int kGainBits = 20;

int BitsOf(const Params& params, const ImageSpec& raw) {
  return params.contains("bits") ? IntOf(params, "bits") : 8 * SampleBytes(Info(raw.format).sample);
}

// The two neighbours along an axis, summed. A mirror at the edge keeps the pattern, which no border rule
// does.
Expr Neighbours(const Expr& before, const Expr& after, const Expr& at) {
  return Select(Equal(at, 0), after, before) + Select(Equal(at, at->range.hi), before, after);
}

// Black level, white balance and gamma. `linear` lies in 0..`white`.
Expr Tone(const OpBuilder& op, const Expr& linear, int64_t white, double gain) {
  const int64_t black = op.Int("black_level");
  const double gamma = op.Param<double>("gamma");
  const double step = gain / static_cast<double>(white - black);
  if (gamma == 1) {
    const int64_t factor = std::llround(std::ldexp(255 * step, kGainBits));
    if (factor == 1 << kGainBits) return Saturate(linear - black, kU8Range);
    return Min(((Max(linear, black) - black) * factor + (1 << (kGainBits - 1))) >> kGainBits, 255);
  }
  IntList table(white + 1);
  for (int64_t value = black + 1; value <= white; ++value)
    table[value] = std::llround(255 * std::pow(std::min(1.0, step * (value - black)), 1 / gamma));
  return Lookup(std::move(table), linear);
}

void Demosaic(OpBuilder& op) {
  const ImageSpec& spec = op.InputSpec(0);
  const int64_t white = (int64_t{1} << BitsOf(op.call().params, spec)) - 1;
  const Expr x = ir::X(spec.width);
  const Expr y = ir::Y(spec.height);
  const auto raw = [&](int dy) {
    return Min(op.Read(ir::Access{.stage = op.Input(0).stage}.Shifted(0, dy)), white);
  };
  const auto beside = [&](const ir::Access& row) {
    return Neighbours(op.Read(row.Shifted(-1, 0)), op.Read(row.Shifted(1, 0)), x);
  };
  const ir::Access centres = op.Temporary("centres", raw(0));
  const ir::Access columns = op.Temporary("columns", Neighbours(raw(-1), raw(1), y));
  const auto named = [&](const char* name, const Expr& value) { return op.Read(op.Temporary(name, value)); };
  const Expr own = op.Read(centres);
  const Expr across = named("across", beside(centres));
  const Expr down = op.Read(columns);

  const auto red = static_cast<int>(op.Param<std::string>("pattern").find('r'));
  const Expr red_row = Equal(y & 1, red / 2);
  const Expr green_site = Equal((x ^ y) & 1, 1 - (red / 2 + red) % 2);
  // A row holds green and one other colour. The third lies in the rows above and below.
  const Expr in_row = named("in_row", Select(green_site, (across + 1) >> 1, own));
  const Expr off_row = named("off_row", Select(green_site, (down + 1) >> 1, (beside(columns) + 2) >> 2));
  const Expr linear[] = {Select(red_row, in_row, off_row), Select(green_site, own, (across + down + 2) >> 2),
                         Select(red_row, off_row, in_row)};
  for (int i = 0; i < 3; ++i) op.Emit(Tone(op, linear[i], white, op.Param<RealList>("white_balance")[i]));
}

void InferDemosaiced(Signature& signature) {
  const ValueSpec& raw = signature.inputs[0];
  const int bits = BitsOf(signature.params, raw);
  const int black = IntOf(signature.params, "black_level");
  const size_t gains = std::get<RealList>(signature.params.at("white_balance")).size();
  if (raw.format == Format::kU8 && bits > 8) {
    signature.faults.push_back(
        {"bits", "8 for a u8 input", std::to_string(bits), "declare the input as u16, or leave `bits` out"});
  } else if (black >= (1 << bits) - 1) {
    signature.faults.push_back({"black_level", absl::StrFormat("a value below %d", (1 << bits) - 1),
                                std::to_string(black), "give it in the units of the raw values"});
  }
  if (gains != 3) {
    signature.faults.push_back({"white_balance", "3 gains, for red, green and blue", std::to_string(gains),
                                "write it as [1.9, 1, 1.6]"});
  }
  if (raw.sized() && std::min(raw.width, raw.height) < 2) {
    signature.faults.push_back(
        {"raw", "at least 2x2 pixels", ToString(raw), "give it a whole cell of the pattern"});
  }
  SizeLikeInputs(signature, {Format::kRgb});
}

}  // namespace

std::vector<OpDef> DemosaicOps() {
  return {
      {.name = "demosaic",
       .doc =
           "Makes RGB of a Bayer mosaic. Raw values are first held to W = 2^bits - 1. A colour that a pixel "
           "lacks is (sum + n // 2) // n over its n = 2 or 4 nearest samples, and the image is mirrored "
           "about "
           "its outermost pixels. With d = max(value - black_level, 0) and s = gain / (W - black_level), the "
           "result is round(255 * min(d * s, 1)^(1 / gamma)). For a gamma of 1 it is sat((d * F + 2^19) >> "
           "20), where F = round(255 * s * 2^20).",
       .inputs = {{"raw", {Format::kU8, Format::kU16}}},
       .outputs = {{"dst", {Format::kRgb}}},
       .params = {ChoiceParam("pattern", {"rggb", "grbg", "gbrg", "bggr"},
                              "The colours of the top left 2 by 2 pixels, row by row."),
                  Derived(IntParam("bits", {}, {8, 16},
                                   "The low bits of each value that the sensor fills. All if left out.")),
                  IntParam("black_level", 0, {0, UINT16_MAX}, "The raw value of darkness."),
                  RealListParam("white_balance", RealList{1, 1, 1}, 0, 256,
                                "The gains of red, green and blue."),
                  RealParam("gamma", 1, 0.125, 8,
                            "1 keeps light linear, and 2.2 suits displays and models.")},
       .infer = InferDemosaiced,
       .body = Demosaic}};
}

}  // namespace tilewire::ops
