#include "tests/cuda/batch.h"

#include <atomic>
#include <cstring>
#include <map>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "graph/expand.h"
#include "graph/program.h"
#include "kernels/cuda/codegen/cuda_device.h"
#include "kernels/reference/interpreter.h"
#include "tests/cuda/emulation/module.h"
#include "tests/kernels/device_harness.h"
#include "tests/kernels/kernel_harness.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::test {
namespace {

using cuda::Argument;

constexpr char kRubbish = '\xa5';
constexpr size_t kMostCasesInProgram = 64;

// Nodes [first, end) as a graph of their own.
graph::VerifiedGraph Cut(const graph::VerifiedGraph& whole, int first, int end) {
  std::vector<bool> leaves(whole.values.size());
  for (int value : whole.outputs) leaves[value] = true;
  for (size_t later = end; later < whole.nodes.size(); ++later) {
    for (int value : whole.nodes[later].inputs) leaves[value] = true;
  }
  graph::VerifiedGraph part;
  std::map<int, int> renamed;
  const auto rename = [&](int& value, int producer) {
    const auto [entry, is_new] = renamed.try_emplace(value, static_cast<int>(part.values.size()));
    if (is_new) part.values.push_back({whole.values[value].name, whole.values[value].spec, producer});
    if (is_new && producer == graph::kNone) part.inputs.push_back(entry->second);
    if (producer != graph::kNone && leaves[value]) part.outputs.push_back(entry->second);
    value = entry->second;
  };
  for (int index = first; index < end; ++index) {
    graph::VerifiedNode& node = part.nodes.emplace_back(whole.nodes[index]);
    for (int& input : node.inputs) rename(input, graph::kNone);
    for (int& output : node.outputs) {
      if (output != graph::kNone) rename(output, index - first);
    }
  }
  return part;
}

// One band of one case.
struct Job {
  const Case& of;
  RowRange steps;

  std::string Label() const { return absl::StrCat(of.label, ", steps ", steps.begin, " to ", steps.end); }

  // Between the sheets of a planar tensor lie rows that other bands write.
  bool Skips(const Image& output, int row) const {
    const auto index = static_cast<int>(&output - of.expected.data());
    const int sheets = of.kernel.Sheets(index);
    const RowRange rows = of.kernel.SheetRows(index, steps);
    const int in_sheet = row % (output.spec().height / sheets);
    return sheets > 1 && (in_sheet < rows.begin || in_sheet >= rows.end);
  }

  // Visits each plane of the inputs and then of the outputs, with the rows of it that the band may touch.
  void ForEachPlane(const std::function<void(bool input, const Image&, int plane, RowRange)>& visit) const {
    const std::vector<RowRange> input_rows = of.kernel.InputRows(steps);
    for (const bool input : {true, false}) {
      const std::vector<Image>& images = input ? of.inputs : of.expected;
      for (int i = 0; i < std::ssize(images); ++i) {
        const RowRange rows =
            input ? input_rows[i]
                  : Hull(of.kernel.WrittenRows(i, steps).front(), of.kernel.WrittenRows(i, steps).back());
        for (int plane = 0; plane < images[i].spec().planes(); ++plane) {
          const int y_step = Info(images[i].spec().format).planes[plane].y_step;
          visit(input, images[i], plane, {rows.begin / y_step, rows.end / y_step});
        }
      }
    }
  }
};

int PlanesOf(std::span<const Image> images) {
  int planes = 0;
  for (const Image& image : images) planes += image.spec().planes();
  return planes;
}

void Put(std::string& to, std::initializer_list<int64_t> numbers) {
  to.append(reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(int64_t));
}

void Put(std::string& to, const std::string& bytes) {
  Put(to, {std::ssize(bytes)});
  to += bytes;
}

// As emulation/runner.h reads it. The last buffer holds the temporaries.
void PutJob(std::string& to, const Job& job) {
  const Case& of = job.of;
  const int first_output = PlanesOf(of.inputs);
  const int temporary = first_output + PlanesOf(of.expected);
  Put(to, job.Label());
  Put(to, {temporary + 1});
  job.ForEachPlane([&](bool input, const Image& image, int plane, RowRange rows) {
    const auto pitch = static_cast<int64_t>(cuda::PitchOf(image.spec().RowBytes(plane)));
    std::string open(rows.size() * pitch, kRubbish);
    for (int y = rows.begin; y < rows.end && input; ++y) {
      std::memcpy(&open[(y - rows.begin) * pitch], image.view().Row(plane, y), image.spec().RowBytes(plane));
    }
    Put(to, {pitch * image.spec().PlaneRows(plane), pitch * rows.begin});
    Put(to, open);
  });
  Put(to, {static_cast<int64_t>(of.program.temporary_bytes), 0});
  Put(to, std::string(of.program.temporary_bytes, kRubbish));

  const std::vector<cuda::Launch> launches = of.program.launches(job.steps.begin, job.steps.end);
  Put(to, {std::ssize(launches)});
  for (const cuda::Launch& launch : launches) {
    Put(to, of.program.kernels[launch.kernel]);
    Put(to, {launch.grid_x, launch.grid_y, launch.threads, std::ssize(launch.arguments)});
    for (const auto& [kind, index, plane, value] : launch.arguments) {
      switch (kind) {
        case Argument::Kind::kInput: Put(to, {PlanesOf(std::span(of.inputs).first(index)) + plane, 0}); break;
        case Argument::Kind::kOutput:
          Put(to, {first_output + PlanesOf(std::span(of.expected).first(index)) + plane, 0});
          break;
        case Argument::Kind::kTemporary: Put(to, {temporary, value}); break;
        case Argument::Kind::kScalar: Put(to, {-1, of.kernel.pipeline.scalars[index]}); break;
        case Argument::Kind::kNumber: Put(to, {-1, value}); break;
      }
    }
  }
}

// Takes the job's buffers off `results`. Returns what is wrong, or "".
std::string CheckJob(const Job& job, std::string_view& results) {
  std::string wrong;
  job.ForEachPlane([&](bool input, const Image& image, int plane, RowRange rows) {
    const size_t row_bytes = image.spec().RowBytes(plane);
    for (int y = rows.begin; y < rows.end; ++y, results.remove_prefix(cuda::PitchOf(row_bytes))) {
      const std::string untouched(!input && job.Skips(image, y) ? row_bytes : 0, kRubbish);
      const char* want =
          untouched.empty() ? reinterpret_cast<const char*>(image.view().Row(plane, y)) : untouched.data();
      if (!wrong.empty() || std::memcmp(want, results.data(), row_bytes) == 0) continue;
      const size_t at = std::mismatch(want, want + row_bytes, results.data()).first - want;
      wrong = absl::StrCat(job.Label(), ": plane ", plane, " of ", input ? "input " : "output ",
                           ToString(image.spec()), " differs in row ", y, " at byte ", at, ": got ",
                           results[at] & 255, ", want ", want[at] & 255, "\n");
    }
  });
  results.remove_prefix(job.of.program.temporary_bytes);
  return wrong;
}

std::string CheckCases(const std::vector<const Case*>& cases) {
  std::vector<const cuda::Program*> programs;
  std::vector<Job> jobs;
  for (const Case* of : cases) {
    programs.push_back(&of->program);
    const int steps = of->kernel.steps();
    jobs.push_back({*of, {0, steps}});
    for (int begin = 0; begin < steps && of->band_steps > 0 && of->band_steps < steps;
         begin += of->band_steps) {
      jobs.push_back({*of, {begin, std::min(steps, begin + of->band_steps)}});
    }
  }
  std::string encoded;
  Put(encoded, {std::ssize(jobs)});
  for (const Job& job : jobs) PutJob(encoded, job);
  const BuildFolder folder;
  folder.Write("jobs", encoded);
  folder.Write("kernels.cc", EmulatedSource(cuda::JoinSources(programs)) + "#include \"runner.h\"\n");
  std::string wrong = folder.Compile(absl::StrCat("kernels.cc", kSanitizers, "-o runner"));
  if (wrong.empty()) wrong = folder.Run("ASAN_OPTIONS=symbolize=0 UBSAN_OPTIONS= ./runner <jobs");
  if (!wrong.empty())
    return wrong.substr(0, 3000) + "...\n" + wrong.substr(wrong.size() - std::min<size_t>(wrong.size(), 100));
  const std::string results = folder.Read("results");
  std::string_view rest = results;
  const Case* failed = nullptr;
  for (const Job& job : jobs) {
    const std::string finding = CheckJob(job, rest);
    if (!finding.empty() && std::exchange(failed, &job.of) != &job.of) wrong += finding;
  }
  return wrong;
}

}  // namespace

device::Profile CudaProfile(const std::string& name) {
  return ShippedProfile("cuda", name, cuda::ProfileKeys());
}

device::Profile NarrowProfile() {
  device::Profile profile = CudaProfile();
  profile.values["multiprocessors"] = 1;
  profile.values["memory_gb_per_s"] = 8;
  profile.values["launch_us"] = 0;
  return profile;
}

cuda::Compiler& Nvrtc() {
  static const absl::StatusOr<std::shared_ptr<cuda::Compiler>> compiler = cuda::LoadNvrtc();
  return *compiler.value();
}

std::vector<std::string> ExampleNames() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator("examples")) {
    if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

graph::VerifiedGraph Chain(const std::string& format, const std::string& nodes, int width, int height) {
  return VerifiedText(absl::StrCat("{name: g, inputs: [{name: a, format: ", format, "}], nodes: [", nodes,
                                   "], outputs: [z]}"),
                      width, height);
}

std::string Repeated(const std::string& op, int count) {
  std::vector<std::string> nodes(count);
  for (int i = 0; i < count; ++i) {
    nodes[i] = absl::StrCat("{", op, ", inputs: [", i == 0 ? "a" : absl::StrCat("v", i), "], outputs: [",
                            i + 1 == count ? "z" : absl::StrCat("v", i + 1), "]}");
  }
  return absl::StrJoin(nodes, ",");
}

std::vector<Part> PartsOf(const graph::VerifiedGraph& graph, bool fused) {
  const graph::VerifiedGraph whole = graph::Expand(graph).value();
  std::vector<Part> parts;
  for (int first = 0, end = 0; first < std::ssize(whole.nodes); first = end) {
    for (++end; fused && end < std::ssize(whole.nodes) && graph::IsOneKernel(Cut(whole, first, end + 1));)
      ++end;
    Part part{Cut(whole, first, end)};
    if (part.graph.outputs.empty()) continue;
    part.step.kernel = Optimize(graph::Lower(part.graph));
    for (int value : part.graph.inputs) part.step.inputs.push_back(part.graph.values[value].name);
    for (int value : part.graph.outputs) part.step.outputs.push_back(part.graph.values[value].name);
    parts.push_back(std::move(part));
  }
  return parts;
}

void Batch::AddCase(Case added, const device::Profile& profile, cuda::Compiler* compiler) {
  absl::StatusOr<cuda::Built> built =
      cuda::Build(added.kernel, profile, compiler, absl::StrCat("case", cases_.size()));
  if (added.kernel.pipeline.library && absl::IsUnimplemented(built.status())) return;
  ASSERT_TRUE(built.ok()) << added.label << ": " << built.status();
  added.program = std::move(built->program);
  cases_.push_back(std::move(added));
}

void Batch::Add(const std::string& label, const ir::Pipeline& lowered, std::vector<Image> inputs,
                const device::Profile& profile, int band_steps, cuda::Compiler* compiler) {
  auto expected = reference::Interpret(lowered, ViewsOf(inputs), lowered.scalars);
  ASSERT_TRUE(expected.ok()) << label << ": " << expected.status();
  AddCase({label, Optimize(lowered), {}, std::move(inputs), *std::move(expected), band_steps}, profile,
          compiler);
}

void Batch::Add(const std::string& label, const graph::VerifiedGraph& graph, const device::Profile& profile,
                int band_steps, std::vector<Image> inputs) {
  std::map<std::string, Image> values;
  for (size_t i = 0; i < inputs.size(); ++i)
    values[graph.values[graph.inputs[i]].name] = std::move(inputs[i]);
  for (Part& part : PartsOf(graph)) {
    Case added{
        .label = label + ", " + part.step.outputs[0], .kernel = part.step.kernel, .band_steps = band_steps};
    for (int input : part.graph.inputs) {
      const graph::VerifiedValue& value = part.graph.values[input];
      if (!values.contains(value.name))
        values[value.name] = RandomImage(value.spec, values.size() + cases_.size());
      added.inputs.push_back(values[value.name]);
    }
    added.expected = RunReference(part.graph, added.inputs);
    for (size_t i = 0; i < added.expected.size(); ++i) values[part.step.outputs[i]] = added.expected[i];
    AddCase(std::move(added), profile);
  }
}

testing::AssertionResult Batch::MatchesReference() const {
  if (cases_.empty()) return testing::AssertionFailure() << "there is nothing to check";
  std::vector<std::vector<const Case*>> shares(
      std::min(cases_.size(), 2 + cases_.size() / (2 * kMostCasesInProgram) * 2));
  for (size_t i = 0; i < cases_.size(); ++i) shares[i % shares.size()].push_back(&cases_[i]);
  std::vector<std::string> findings(shares.size());
  InParallel(shares.size(), [&](size_t share) { findings[share] = CheckCases(shares[share]); });
  std::string wrong;
  for (const std::string& finding : findings) wrong += finding;
  return wrong.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << wrong;
}

void InParallel(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  const std::jthread helper(drain);
  drain();
}

}  // namespace tilewire::test
