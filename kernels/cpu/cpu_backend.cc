#include "kernels/cpu/cpu_backend.h"

#include <algorithm>
#include <list>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "core/base/crypto.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "kernels/cpu/cpu_executable.h"
#include "kernels/cpu/jit.h"
#include "kernels/cpu/lazy_executable.h"
#include "kernels/cpu/row_interpreter.h"
#include "kernels/library/library.h"

namespace tilewire::cpu {
namespace {

// Caches single loops, so graphs that have a step in common often share its code, at most image sizes.
class CachingCompiler {
 public:
  CachingCompiler(std::shared_ptr<Jit> jit, size_t max_cache_bytes)
      : jit_(std::move(jit)), max_cache_bytes_(max_cache_bytes) {}

  absl::StatusOr<std::unique_ptr<Executable>> Compile(const FusedKernel& kernel) {
    if (kernel.pipeline.library) return library::Compile(*kernel.pipeline.library);
    const LoopPlan plan(kernel, jit_->unit());
    std::vector<CompiledLoop> code;
    for (const RowSignature& signature : plan.signatures) {
      TW_ASSIGN_OR_RETURN(code.emplace_back(), CodeFor(signature));
    }
    return MakeExecutable(plan, code);
  }

  // About what `Compile` would take now.
  double CompileNs(const FusedKernel& kernel) const {
    constexpr double kLoopNs = 4e6;
    constexpr double kOperationNs = 0.4e6;
    const LoopPlan plan(kernel, jit_->unit());
    double total = 0;
    for (const RowSignature& signature : plan.signatures) {
      const std::string key = KeyOf(signature);
      absl::MutexLock lock(&mutex_);
      if (!index_.contains(key)) total += kLoopNs + kOperationNs * signature.exprs().size();
    }
    return total;
  }

  CacheStats stats() const {
    absl::MutexLock lock(&mutex_);
    return stats_;
  }

 private:
  using Entries = std::list<std::pair<std::string, CompiledLoop>>;

  std::string KeyOf(const RowSignature& signature) const {
    return Sha256Hex(jit_->Identity() + signature.CanonicalText());
  }

  absl::StatusOr<CompiledLoop> CodeFor(const RowSignature& signature) {
    const std::string key = KeyOf(signature);
    {
      absl::MutexLock lock(&mutex_);
      if (const auto found = index_.find(key); found != index_.end()) {
        ++stats_.hits;
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->second;
      }
      ++stats_.misses;
    }
    TW_ASSIGN_OR_RETURN(CompiledLoop code, jit_->Compile(signature));
    absl::MutexLock lock(&mutex_);
    if (!index_.contains(key)) {
      index_[key] = entries_.emplace(entries_.begin(), key, code);
      stats_.bytes += code.bytes;
    }
    for (; stats_.bytes > max_cache_bytes_; entries_.pop_back()) {
      stats_.bytes -= entries_.back().second.bytes;
      index_.erase(entries_.back().first);
    }
    return code;
  }

  const std::shared_ptr<Jit> jit_;
  const size_t max_cache_bytes_;

  mutable absl::Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);  // Most recently used first.
  absl::flat_hash_map<std::string, Entries::iterator> index_ ABSL_GUARDED_BY(mutex_);
  CacheStats stats_ ABSL_GUARDED_BY(mutex_);
};

class CachingBackend : public CpuBackend {
 public:
  CachingBackend(std::shared_ptr<Jit> jit, size_t max_cache_bytes)
      : vector_unit_(jit->unit().name),
        compiler_(std::make_shared<CachingCompiler>(std::move(jit), max_cache_bytes)) {}

  absl::StatusOr<std::unique_ptr<Executable>> Compile(const FusedKernel& kernel) override {
    return compiler_->Compile(kernel);
  }

  // Compiles once interpreting has cost as much as that will, so the two never cost over twice the better
  // one.
  absl::StatusOr<std::unique_ptr<Executable>> CompileLazily(const FusedKernel& kernel) override {
    if (kernel.pipeline.library) return compiler_->Compile(kernel);
    const double compile_ns = compiler_->CompileNs(kernel);
    if (compile_ns <= InterpretedNs(kernel)) return compiler_->Compile(kernel);
    return MakeLazyExecutable(MakeRowInterpreter(kernel),
                              std::chrono::nanoseconds(static_cast<int64_t>(compile_ns)),
                              [compiler = compiler_, kernel] { return compiler->Compile(kernel); });
  }

  const std::string& vector_unit() const override { return vector_unit_; }
  CacheStats cache_stats() const override { return compiler_->stats(); }

 private:
  const std::string vector_unit_;
  const std::shared_ptr<CachingCompiler> compiler_;
};

}  // namespace

std::vector<std::string> HostVectorUnits() {
  std::vector<std::string> names;
  for (const VectorUnit& unit : DetectVectorUnits()) names.push_back(unit.name);
  return names;
}

absl::StatusOr<std::unique_ptr<CpuBackend>> MakeCpuBackend(const CpuOptions& options) {
  for (const VectorUnit& unit : DetectVectorUnits()) {
    if (!options.vector_unit.empty() && !SameName(options.vector_unit, unit.name)) continue;
    TW_ASSIGN_OR_RETURN(std::shared_ptr<Jit> jit, Jit::Create(unit));
    return std::make_unique<CachingBackend>(std::move(jit), options.max_cache_bytes);
  }
  return absl::InvalidArgumentError(absl::StrFormat("this processor has no vector unit %s; it has %s",
                                                    Quoted(options.vector_unit),
                                                    absl::StrJoin(HostVectorUnits(), ", ")));
}

}  // namespace tilewire::cpu
