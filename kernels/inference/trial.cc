#include "kernels/inference/trial.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/status_macros.h"

namespace tilewire::inference {
namespace {

using Clock = std::chrono::steady_clock;

// The first run allocates, so it is timed only if it is so long that this hardly shows.
constexpr std::chrono::seconds kLongRun{1};
constexpr std::chrono::milliseconds kEnoughTiming{50};
constexpr int kMostTimedRuns = 5;

// Of an output's largest value. A runtime may sum in another order for another batch size.
constexpr float kBatchTolerance = 1e-3f;

// One camera's values.
struct Sample {
  // Reals lie from 0 to `level`, and bytes likewise. Other integers are 1, since they may be sizes or masks.
  Sample(std::span<const ValueSpec> specs, float level) {
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a trial is repeatable.
    for (const ValueSpec& spec : specs) {
      std::vector<float> values(ElementCount(spec), 1);
      if (spec.format == Format::kF32 || spec.format == Format::kU8) {
        std::uniform_real_distribution<float> draw(0, spec.format == Format::kU8 ? level * UINT8_MAX : level);
        std::ranges::generate(values, [&] { return draw(random); });
      }
      const ImageView carrier = images.emplace_back(spec.carrier()).view();
      Unpack(std::as_bytes(std::span(values)).data(), std::ssize(values), ElementType::kF32, {}, carrier, 0);
      carriers.inputs.push_back(carrier);
    }
  }
  Sample(const Sample&) = delete;

  void AddOutputs(const Wiring& wiring) {
    for (const OutputWire& wire : wiring.outputs)
      carriers.outputs.push_back(images.emplace_back(wire.spec.carrier()).view());
  }

  std::vector<Image> images;  // Their pixels stay where they are when it grows.
  Carriers carriers;
};

std::vector<float> RealsOf(const ValueSpec& spec, const ConstImageView& carrier) {
  std::vector<float> reals(ElementCount(spec));
  Pack(carrier, std::ssize(reals), ElementType::kF32, {}, std::as_writable_bytes(std::span(reals)).data());
  return reals;
}

bool AreClose(const std::vector<float>& alone, const std::vector<float>& batched) {
  float largest = 0;
  for (const float value : alone) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return std::ranges::equal(alone, batched, [&](float a, float b) {
    return a == b || std::abs(a - b) <= kBatchTolerance * largest;
  });
}

}  // namespace

absl::StatusOr<std::chrono::nanoseconds> TryModel(Model& model, ops::Signature& signature, Wiring& wiring) {
  const Sample sample(signature.inputs, 1);
  const std::vector<Feed> feeds = MakeFeeds(wiring, {&sample.carriers, 1});
  Clock::time_point start = Clock::now();
  TW_RETURN_IF_ERROR(model.Run(feeds, [&](std::span<const Tensor> outputs) {
    WireOutputs(model.ports(), outputs, signature, wiring);
    return absl::OkStatus();
  }));
  std::chrono::nanoseconds least = Clock::now() - start;
  if (!signature.faults.empty() || least > kLongRun) return least;
  const Clock::time_point enough = Clock::now() + kEnoughTiming;
  for (int run = 0; run < kMostTimedRuns && (start = Clock::now()) < enough; ++run) {
    TW_RETURN_IF_ERROR(
        model.Run(feeds, [](std::span<const Tensor> /*outputs*/) { return absl::OkStatus(); }));
    least = std::min<std::chrono::nanoseconds>(least, Clock::now() - start);
  }
  return least;
}

bool TryBatch(Model& model, std::span<const ValueSpec> inputs, const Wiring& wiring) {
  if (!MayBatch(model.ports(), wiring)) return false;
  Sample alone(inputs, 0.5f);
  Sample other(inputs, 1);
  Sample batched(inputs, 0.5f);
  for (Sample* sample : {&alone, &other, &batched}) sample->AddOutputs(wiring);
  const Carriers both[] = {other.carriers, batched.carriers};
  if (!RunWired(model, wiring, both).ok() || !RunWired(model, wiring, {&alone.carriers, 1}).ok())
    return false;
  for (size_t port = 0; port < wiring.outputs.size(); ++port) {
    const ValueSpec& spec = wiring.outputs[port].spec;
    if (!AreClose(RealsOf(spec, alone.carriers.outputs[port]), RealsOf(spec, batched.carriers.outputs[port])))
      return false;
  }
  return true;
}

}  // namespace tilewire::inference
