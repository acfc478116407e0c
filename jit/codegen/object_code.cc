#include "jit/codegen/object_code.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "jit/codegen/float16.h"
#include "jit/codegen/nest_emitter.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

namespace planish::jit {
namespace {

// Each object costs a set-up of LLVM's back end, and each thread should get a few.
constexpr int64_t kNestsInObject = 8;
constexpr double kNanosecondsToCompileObject = 5e7;

// The emitter has vectorized, tiled and unrolled already. What is left is to put variables in
// registers, merge the copies within a tile, and lift invariants.
constexpr const char* kPipeline =
    "function(mem2reg,early-cse,instsimplify,loop-mssa(licm),simplifycfg)";

absl::StatusOr<std::unique_ptr<llvm::LLVMTargetMachine>> MakeTargetMachine(const Target& target) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
  std::string error;
  const llvm::Target* backend = llvm::TargetRegistry::lookupTarget(target.triple, error);
  if (backend == nullptr) return Unimplemented("can't compile for ", target.triple, ": ", error);
  return std::unique_ptr<llvm::LLVMTargetMachine>(
      static_cast<llvm::LLVMTargetMachine*>(backend->createTargetMachine(
          target.triple, target.cpu, target.features, {}, llvm::Reloc::PIC_, llvm::CodeModel::Small,
          llvm::CodeGenOptLevel::Default)));
}

// Through the C interface, whose header compiles in a fraction of the time.
absl::Status Optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  const absl::Cleanup dispose = [options] { LLVMDisposePassBuilderOptions(options); };
  LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&module), kPipeline,
                                     reinterpret_cast<LLVMTargetMachineRef>(&machine), options);
  return error == nullptr ? absl::OkStatus() : Internal(llvm::toString(llvm::unwrap(error)));
}

// LLVM's own back end, less its instruction scheduler. That lifts loads until a tile no longer fits
// the registers, and one spill then leads to all; a CPU that runs out of order has no need of it.
absl::StatusOr<std::string> RunBackEnd(llvm::Module& module, llvm::LLVMTargetMachine& machine,
                                       llvm::CodeGenFileType type) {
  llvm::SmallVector<char, 0> file;
  llvm::raw_svector_ostream stream(file);
  llvm::legacy::PassManager passes;
  llvm::TargetPassConfig* config = machine.createPassConfig(passes);
  auto* info = new llvm::MachineModuleInfoWrapperPass(&machine);
  passes.add(config);
  passes.add(info);
  config->setDisableVerify(true);
  config->disablePass(&llvm::MachineSchedulerID);
  if (config->addISelPasses()) return Internal("LLVM can't select instructions");
  config->addMachinePasses();
  config->setInitialized();
  if (machine.addAsmPrinter(passes, stream, nullptr, type, info->getMMI().getContext())) {
    return Unimplemented("LLVM can't write code for ", module.getTargetTriple());
  }
  passes.add(llvm::createFreeMachineFunctionPass());
  passes.run(module);
  return std::string(file.begin(), file.end());
}

// If `llvm_ir` is not null, it receives the optimized module.
absl::StatusOr<std::string> Compile(absl::Span<const NamedNest> nests, const Target& target,
                                    llvm::CodeGenFileType type, std::string* llvm_ir) {
  ASSIGN_OR_RETURN(const std::unique_ptr<llvm::LLVMTargetMachine> machine,
                   MakeTargetMachine(target));
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("cluster", context);
  module.setTargetTriple(target.triple);
  module.setDataLayout(machine->createDataLayout());
  for (const auto& [symbol, code] : nests) EmitNest(*code, target, symbol, module);
  for (llvm::Function& function : module) {
    // Otherwise LLVM halves 512-bit vectors on CPUs that it believes slow down for them.
    if (!function.isDeclaration())
      function.addFnAttr("min-legal-vector-width", absl::StrCat(8 * target.resources.vector_bytes));
  }

  std::string problems;
  if (llvm::raw_string_ostream stream(problems); llvm::verifyModule(module, &stream)) {
    return Internal("generated code is invalid: ", problems);
  }
  if (machine->getTargetTriple().isX86() && !machine->getMCSubtargetInfo()->checkFeatures("+f16c"))
    ExpandFloat16Conversions(module);
  RETURN_IF_ERROR(Optimize(module, *machine));
  if (llvm_ir != nullptr) llvm::raw_string_ostream(*llvm_ir) << module;
  return RunBackEnd(module, *machine, type);
}

}  // namespace

absl::StatusOr<std::string> CompileToObject(absl::Span<const NamedNest> nests,
                                            const Target& target) {
  return Compile(nests, target, llvm::CodeGenFileType::ObjectFile, nullptr);
}

absl::StatusOr<CodeListings> CompileToText(absl::Span<const NamedNest> nests,
                                           const Target& target) {
  CodeListings text;
  ASSIGN_OR_RETURN(text.assembly,
                   Compile(nests, target, llvm::CodeGenFileType::AssemblyFile, &text.llvm_ir));
  return text;
}

absl::StatusOr<std::vector<std::string>> CompileToObjects(absl::Span<const NamedNest> nests,
                                                          const Target& target, ThreadPool& pool) {
  if (nests.empty()) return std::vector<std::string>();
  const int64_t size = std::min(kNestsInObject, CeilDiv(std::ssize(nests), pool.threads()));
  const int64_t count = CeilDiv(std::ssize(nests), size);
  std::vector<absl::StatusOr<std::string>> compiled(count);
  pool.ParallelFor(count, kNanosecondsToCompileObject, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      compiled[i] = CompileToObject(nests.subspan(i * size, size), target);
    }
  });
  std::vector<std::string> objects;
  for (absl::StatusOr<std::string>& object : compiled) {
    ASSIGN_OR_RETURN(objects.emplace_back(), std::move(object));
  }
  return objects;
}

Target HostTarget() {
  Target target{.triple = llvm::sys::getProcessTriple(), .cpu = llvm::sys::getHostCPUName().str()};
  const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  std::vector<std::string> flags;
  for (const auto& feature : features)
    flags.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
  std::ranges::sort(flags);
  target.features = absl::StrJoin(flags, ",");
  target.resources = HostCpuResources();
  return target;
}

}  // namespace planish::jit
