#include "jit/codegen/back_end.h"

#include <algorithm>
#include <mutex>

#include "core/status.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"

namespace planish::jit {
namespace {

// As `llc -debug-pass=Arguments` names them. All are optimizations.
constexpr llvm::StringLiteral kSkippedPasses[] = {
    // Scheduling lifts loads until a tile no longer fits the registers, and one spill then leads to
    // all.
    "machine-scheduler",
    // Strength reduction weighs every address of an unrolled tile, which takes longer than all
    // other passes together. TileCursor steps the pointers instead.
    "loop-reduce", "canon-freeze",
    // A nest has no calls, no branches but those of its loops, and no logic on scalars.
    "mergeicmps", "expand-memcmp", "replace-with-veclib", "partially-inline-libcalls", "tlshoist",
    "consthoist", "x86-domain-reassignment", "x86-cf-opt", "x86-avoid-SFB", "x86-cmov-conversion",
    "early-ifcvt", "early-tailduplication", "tailduplication", "shrink-wrap",
    "postra-machine-sink"};

// A target's configuration can disable only some of the passes that it adds, and LLVM's flags would
// reach its other users in the process.
class SkippingPassManager : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override {
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info != nullptr && std::ranges::count(kSkippedPasses, info->getPassArgument()) > 0) {
      delete pass;
    } else {
      PassManager::add(pass);
    }
  }
};

// Keeps the scheduler that follows register allocation to the functions that ask for it.
class SchedulerGate : public llvm::OptPassGate {
 public:
  explicit SchedulerGate(const llvm::Module& module) {
    for (const llvm::Function& function : module) {
      if (function.hasFnAttribute(kScheduleAttribute))
        scheduled_.insert(("function (" + function.getName() + ")").str());
    }
  }

  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef unit) override {
    return !pass.starts_with("Post RA top-down") || scheduled_.contains(unit);
  }

 private:
  llvm::StringSet<> scheduled_;
};

}  // namespace

void RegisterBackEnds() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
}

absl::StatusOr<std::unique_ptr<llvm::LLVMTargetMachine>> MakeTargetMachine(const Target& target) {
  RegisterBackEnds();
  std::string error;
  const llvm::Target* backend = llvm::TargetRegistry::lookupTarget(target.triple, error);
  if (backend == nullptr) return Unimplemented("can't compile for ", target.triple, ": ", error);
  return std::unique_ptr<llvm::LLVMTargetMachine>(
      static_cast<llvm::LLVMTargetMachine*>(backend->createTargetMachine(
          target.triple, target.cpu, target.features, {}, llvm::Reloc::PIC_, llvm::CodeModel::Small,
          llvm::CodeGenOptLevel::Default)));
}

absl::StatusOr<std::string> RunBackEnd(llvm::Module& module, llvm::LLVMTargetMachine& machine,
                                       llvm::CodeGenFileType type) {
  llvm::SmallVector<char, 0> file;
  llvm::raw_svector_ostream stream(file);
  SkippingPassManager passes;
  llvm::TargetPassConfig* config = machine.createPassConfig(passes);
  auto* info = new llvm::MachineModuleInfoWrapperPass(&machine);
  passes.add(config);
  passes.add(info);
  config->setDisableVerify(true);
  if (config->addISelPasses()) return Internal("LLVM can't select instructions");
  config->addMachinePasses();
  config->setInitialized();
  if (machine.addAsmPrinter(passes, stream, nullptr, type, info->getMMI().getContext())) {
    return Unimplemented("LLVM can't write code for ", module.getTargetTriple());
  }
  passes.add(llvm::createFreeMachineFunctionPass());
  llvm::LLVMContext& context = module.getContext();
  llvm::OptPassGate& usual = context.getOptPassGate();
  SchedulerGate gate(module);
  context.setOptPassGate(gate);
  passes.run(module);
  context.setOptPassGate(usual);
  return std::string(file.begin(), file.end());
}

}  // namespace planish::jit
