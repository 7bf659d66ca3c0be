// Uses LLVM's C interface, which compiles many times faster than its C++ one.
#include "kernels/cpu/jit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "kernels/cpu/emit_loop.h"
#include "kernels/cpu/llvm_handle.h"

namespace tilewire::cpu {
namespace {

// The code is already vectors in a loop, so it needs only tidying. The full pipeline would triple the time.
constexpr char kLlvmPasses[] = "function(early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm))";

// Code and constants take whole pages, and ORC keeps records beside them.
constexpr size_t kBytesBesideCode = 16 * kKiB;

using Machine = LlvmHandle<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;
using Orc = LlvmHandle<LLVMOrcLLJITRef, LLVMOrcDisposeLLJIT>;

absl::Status LlvmFailure(const std::string& message) { return absl::InternalError("LLVM: " + message); }

absl::Status ToStatus(LLVMErrorRef error) {
  if (!error) return absl::OkStatus();
  return LlvmFailure(LlvmHandle<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get());
}

class OrcJit : public Jit, public std::enable_shared_from_this<OrcJit> {
 public:
  OrcJit(VectorUnit unit, Orc orc, Machine machine)
      : unit_(std::move(unit)), orc_(std::move(orc)), machine_(std::move(machine)) {}

  const VectorUnit& unit() const override { return unit_; }

  std::string Identity() const override {
    return absl::StrCat(LLVM_VERSION_STRING, " ", unit_.cpu, " ", unit_.features);
  }

  absl::StatusOr<CompiledLoop> Compile(const RowSignature& signature) override {
    const LanePlan plan(signature, unit_);
    absl::MutexLock lock(&mutex_);
    const std::string name = absl::StrCat("row_loop_", ++compiled_);
    TW_ASSIGN_OR_RETURN(LLVMMemoryBufferRef object, MakeObject(name, signature, plan));
    CompiledLoop loop{.lanes = plan.lanes(), .bytes = LLVMGetBufferSize(object) + kBytesBesideCode};

    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(orc_.get()));
    loop.owner = {tracker,
                  [self = shared_from_this()](LLVMOrcResourceTrackerRef owned) { self->Unload(owned); }};
    TW_RETURN_IF_ERROR(ToStatus(LLVMOrcLLJITAddObjectFileWithRT(orc_.get(), tracker, object)));
    LLVMOrcExecutorAddress address = 0;
    TW_RETURN_IF_ERROR(ToStatus(LLVMOrcLLJITLookup(orc_.get(), &address, name.c_str())));
    loop.function = reinterpret_cast<RowFunction>(address);
    return loop;
  }

 private:
  absl::StatusOr<LLVMMemoryBufferRef> MakeObject(const std::string& name, const RowSignature& signature,
                                                 const LanePlan& plan) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    // A context never frees its constants, so each loop gets its own.
    const LlvmHandle<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext(name.c_str(), context.get());
    LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(orc_.get()));
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(orc_.get()));
    EmitLoop(module, name, signature, plan, unit_);
    char* message = nullptr;
    const bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    if (const std::string faults = TakeMessage(message); broken) return LlvmFailure(faults);

    const LlvmHandle<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
        LLVMCreatePassBuilderOptions());
    TW_RETURN_IF_ERROR(ToStatus(LLVMRunPasses(module, kLlvmPasses, machine_.get(), options.get())));
    LLVMMemoryBufferRef object = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine_.get(), module, LLVMObjectFile, &message, &object)) {
      return LlvmFailure(TakeMessage(message));
    }
    return object;
  }

  // ORC guards its own state, so this does not wait for a compile.
  void Unload(LLVMOrcResourceTrackerRef tracker) {
    ToStatus(LLVMOrcResourceTrackerRemove(tracker)).IgnoreError();
    LLVMOrcReleaseResourceTracker(tracker);
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(orc_.get())));
  }

  const VectorUnit unit_;
  const Orc orc_;
  absl::Mutex mutex_;
  const Machine machine_ ABSL_GUARDED_BY(mutex_);
  int64_t compiled_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Jit>> Jit::Create(const VectorUnit& unit) {
  static const bool ready = !LLVMInitializeNativeTarget() && !LLVMInitializeNativeAsmPrinter();
  if (!ready) return LlvmFailure("it has no code generator for this processor");
  LLVMOrcLLJITRef made = nullptr;
  TW_RETURN_IF_ERROR(ToStatus(LLVMOrcCreateLLJIT(&made, nullptr)));
  Orc orc(made);
  const char* triple = LLVMOrcLLJITGetTripleString(made);
  LLVMTargetRef target = nullptr;
  if (char* message = nullptr; LLVMGetTargetFromTriple(triple, &target, &message))
    return LlvmFailure(TakeMessage(message));
  Machine machine(LLVMCreateTargetMachine(target, triple, unit.cpu.c_str(), unit.features.c_str(),
                                          LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall));
  return std::make_shared<OrcJit>(unit, std::move(orc), std::move(machine));
}

}  // namespace tilewire::cpu
