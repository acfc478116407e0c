#include "jit/codegen/object_code.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "jit/codegen/back_end.h"
#include "jit/codegen/float16.h"
#include "jit/codegen/nest_emitter.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/TargetParser/Host.h"

namespace planish::jit {
namespace {

// Each object costs a set-up of LLVM's back end, and each thread should get a few.
constexpr int64_t kNestsInObject = 8;
// What any function costs LLVM, in the units of CodeSize.
constexpr int64_t kSizeOfEmptyNest = 100;
constexpr double kNanosecondsToCompileObject = 5e7;

// The emitter has vectorized, tiled and unrolled already. What is left is to put variables in
// registers, merge the copies within a tile, and lift invariants.
constexpr const char* kPipeline =
    "function(mem2reg,early-cse,instsimplify,loop-mssa(licm),simplifycfg)";

// Through the C interface, whose header compiles in a fraction of the time.
absl::Status Optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  const absl::Cleanup dispose = [options] { LLVMDisposePassBuilderOptions(options); };
  LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&module), kPipeline,
                                     reinterpret_cast<LLVMTargetMachineRef>(&machine), options);
  return error == nullptr ? absl::OkStatus() : Internal(llvm::toString(llvm::unwrap(error)));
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

// Roughly the instructions of its function, which LLVM's time follows.
int64_t CodeSize(const ScheduledNest& code) {
  const auto& [nest, schedule] = code;
  int64_t points = 1;
  int64_t terms = 1;
  for (int loop = 0; loop < nest.loop_count(); ++loop) {
    const int64_t lanes = loop == schedule.vector_loop ? schedule.lanes : 1;
    (nest.IsReductionLoop(loop) ? terms : points) *= CeilDiv(schedule.loops[loop].tile, lanes);
  }
  return points * (terms + std::ssize(nest.exprs));
}

// As many batches for each thread, of about equal size: the largest nest that is left goes to the
// smallest batch.
std::vector<std::vector<NamedNest>> Batch(absl::Span<const NamedNest> nests, int threads) {
  const int64_t count = std::min<int64_t>(
      std::ssize(nests), RoundUp(CeilDiv(std::ssize(nests), kNestsInObject), threads));
  std::vector<NamedNest> sorted(nests.begin(), nests.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const NamedNest& nest) { return CodeSize(*nest.code); });
  std::vector<std::vector<NamedNest>> batches(count);
  std::vector<int64_t> sizes(count);
  for (const NamedNest& nest : sorted) {
    const auto smallest = std::ranges::min_element(sizes);
    *smallest += kSizeOfEmptyNest + CodeSize(*nest.code);
    batches[smallest - sizes.begin()].push_back(nest);
  }
  return batches;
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
  const std::vector<std::vector<NamedNest>> batches = Batch(nests, pool.threads());
  std::vector<absl::StatusOr<std::string>> compiled(batches.size());
  pool.ParallelFor(std::ssize(batches), kNanosecondsToCompileObject,
                   [&](int64_t begin, int64_t end) {
                     for (int64_t i = begin; i < end; ++i)
                       compiled[i] = CompileToObject(batches[i], target);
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
  // LLVM 19 does not ask Linux about these.
  if (CpuRuns(Isa::kArmV8DotProd)) flags.emplace_back("+dotprod");
  if (CpuRuns(Isa::kArmV8I8mm)) flags.emplace_back("+i8mm");
  std::ranges::sort(flags);
  target.features = absl::StrJoin(flags, ",");
  target.resources = HostCpuResources();
  return target;
}

}  // namespace planish::jit
