#include "tests/kernels/kernel_harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <thread>

#include "core/base/status_macros.h"
#include "graph/reader.h"
#include "graph/verifier.h"
#include "kernels/reference/interpreter.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

constexpr int kUntouched = 0xa5;

graph::VerifiedGraph Sized(const absl::StatusOr<graph::Graph>& written, int width, int height) {
  EXPECT_TRUE(written.ok()) << written.status();
  graph::VerifyOptions options;
  for (const graph::Input& input : written.value().inputs) options.sizes[input.name] = {width, height};
  absl::StatusOr<graph::VerifiedGraph> verified = graph::Verify(*written, options);
  EXPECT_TRUE(verified.ok()) << verified.status();
  return std::move(verified).value();
}

// A packed image that touches a faulting page at its start or its end.
class FencedImage {
 public:
  FencedImage(const ImageSpec& spec, bool at_end) {
    const int64_t page = getpagesize();
    const int64_t usable = RoundUp(static_cast<int64_t>(spec.PackedBytes()), page);
    size_ = usable + 2 * page;
    base_ = static_cast<std::byte*>(mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    TW_CHECK(mprotect(base_ + page, usable, PROT_READ | PROT_WRITE) == 0);
    std::memset(base_ + page, kUntouched, usable);
    view = PackedView(spec, base_ + page + (at_end ? usable - spec.PackedBytes() : 0));
  }
  ~FencedImage() { munmap(base_, size_); }

  ImageView view;

 private:
  std::byte* base_;
  size_t size_;
};

testing::AssertionResult CheckBand(const FusedKernel& kernel, const Executable& executable, RowRange steps,
                                   bool at_end, std::span<const Image> inputs,
                                   std::span<const Image> expected) {
  std::list<FencedImage> memory;
  std::vector<ConstImageView> input_views;
  const std::vector<RowRange> input_rows = kernel.InputRows(steps);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ImageView view = memory.emplace_back(inputs[i].spec(), at_end).view;
    CopyPixels(CropRows(inputs[i].view(), input_rows[i]), CropRows(view, input_rows[i]));
    input_views.push_back(view);
  }
  std::vector<ImageView> output_views;
  for (const Image& image : expected) output_views.push_back(memory.emplace_back(image.spec(), at_end).view);

  executable.Run({input_views, output_views, kernel.pipeline.scalars}, steps, Scratch(executable).bytes());

  for (int i = 0; i < std::ssize(expected); ++i) {
    const FencedImage want(expected[i].spec(), at_end);
    for (const RowRange rows : kernel.WrittenRows(i, steps))
      CopyPixels(CropRows(expected[i].view(), rows), CropRows(want.view, rows));
    if (auto same = SameImage(output_views[i], want.view); !same) {
      return same << " in output " << i << " for steps " << steps.begin << " to " << steps.end;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

graph::VerifiedGraph VerifiedText(const std::string& yaml, int width, int height) {
  return Sized(graph::ParseGraph(yaml), width, height);
}

graph::VerifiedGraph Example(const std::string& name, int width, int height) {
  return Sized(graph::ReadGraphFile("examples/" + name + ".yaml"), width, height);
}

cpu::CpuBackend& BackendFor(const std::string& vector_unit) {
  static std::map<std::string, std::unique_ptr<cpu::CpuBackend>> backends;
  std::unique_ptr<cpu::CpuBackend>& backend = backends[vector_unit];
  if (!backend) backend = cpu::MakeCpuBackend({.vector_unit = vector_unit}).value();
  return *backend;
}

int Seeds(int usual) {
  const char* asked = std::getenv("TILEWIRE_SEEDS");
  return asked ? std::atoi(asked) : usual;
}

// Filled with rubbish, as memory that another kernel used would be.
Scratch::Scratch(const Executable& executable) : lines_(executable.ScratchBytes() / kScratchAlignment) {
  std::ranges::fill(bytes(), std::byte{0xfe});
}

testing::AssertionResult MatchesReference(const ir::Pipeline& lowered, const FusedKernel& kernel,
                                          Backend& backend, std::span<const Image> inputs, int band_steps) {
  const auto expected = reference::Interpret(lowered, ViewsOf(inputs), lowered.scalars);
  if (!expected.ok()) return testing::AssertionFailure() << expected.status();
  const auto executable = backend.Compile(kernel);
  if (!executable.ok()) return testing::AssertionFailure() << executable.status();

  std::vector results(CeilDiv(kernel.steps(), band_steps), testing::AssertionSuccess());
  {
    std::vector<std::jthread> threads;
    for (int band = 0; band < std::ssize(results); ++band) {
      threads.emplace_back([&, band] {
        const RowRange steps{band * band_steps, std::min(kernel.steps(), (band + 1) * band_steps)};
        results[band] =
            CheckBand(kernel, **executable, steps, band % 2 == 1 || results.size() == 1, inputs, *expected);
      });
    }
  }
  const auto failure =
      std::ranges::find_if(results, [](const testing::AssertionResult& result) { return !result; });
  return failure == results.end() ? testing::AssertionSuccess() : *failure;
}

}  // namespace tilewire::test
