#include "tests/jit/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>

#include "core/float_mode.h"
#include "core/status.h"
#include "jit/aot/targets.h"
#include "jit/codegen/object_code.h"
#include "jit/compiler.h"
#include "jit/schedule/code_key.h"
#include "jit/text/parser.h"
#include "jit/text/printer.h"
#include "jit/transforms/pipeline.h"
#include "primitives/text/parser.h"
#include "primitives/text/printer.h"
#include "runtime/exec/graph_runner.h"

namespace planish {
namespace {

Tensor BeforeGuardPage(const TensorType& type) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t usable = RoundUp(type.byte_size(), page);
  auto* start = static_cast<std::byte*>(
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(start + usable, page, PROT_NONE);
  std::memset(start, 0xff, usable);
  std::shared_ptr<void> owner(start, [=](void* memory) { munmap(memory, usable + page); });
  return Tensor::Wrap(type.dtype, type.shape, start + usable - type.byte_size(), std::move(owner));
}

// Weights would only make it slow.
constexpr int64_t kMaxPrintedElements = 64;

absl::Status CheckReadsBack(const prim::Program& program) {
  const std::string text = PrintProgram(program, {kMaxPrintedElements});
  ASSIGN_OR_RETURN(const prim::Program read, prim::ParseProgram(text));
  if (PrintProgram(read, {kMaxPrintedElements}) == text) return absl::OkStatus();
  return Internal("this reads back as another program:\n", text);
}

absl::Status CheckReadsBack(const jit::ScheduledProgram& program) {
  const std::string text = PrintNests(program, {kMaxPrintedElements});
  ASSIGN_OR_RETURN(const jit::ScheduledProgram read, jit::ParseScheduledNests(text));
  const auto key = [](const jit::ScheduledNest& nest) { return jit::CodeKey(nest); };
  if (PrintNests(read, {kMaxPrintedElements}) == text &&
      std::ranges::equal(read.nests, program.nests, {}, key, key)) {
    return absl::OkStatus();
  }
  return Internal("this reads back as other nests:\n", text);
}

std::atomic<int> free_programs = 0;

class CheckedCompiler : public ClusterCompiler {
 public:
  explicit CheckedCompiler(const jit::Target& target)
      : target_(target), jit_(MakeJitCompiler(target)) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& pool) override {
    options.verifies = true;
    jit::WeightCache weights;
    ASSIGN_OR_RETURN(const jit::ScheduledProgram scheduled,
                     ScheduleProgram(program, options, target_, pool.threads(), weights));
    RETURN_IF_ERROR(CheckReadsBack(program));
    RETURN_IF_ERROR(CheckReadsBack(scheduled));
    return jit_->Compile(program, options, pool);
  }

  absl::StatusOr<std::unique_ptr<FreeCluster>> CompileFree(const prim::Program& program,
                                                           const CompileOptions& options,
                                                           ThreadPool& pool) override {
    // A session would take an error for a graph that needs constant sizes, and go on.
    CompileOptions verifying = options;
    verifying.verifies = true;
    absl::StatusOr<std::unique_ptr<FreeCluster>> code = jit_->CompileFree(program, verifying, pool);
    for (const absl::Status& status : {code.status(), CheckReadsBack(program)}) {
      if (status.ok()) continue;
      std::cerr << status << "\n" << PrintProgram(program, {kMaxPrintedElements});
      std::abort();
    }
    ++free_programs;
    return code;
  }

 private:
  const jit::Target target_;
  const std::unique_ptr<ClusterCompiler> jit_;
};

}  // namespace

std::unique_ptr<ClusterCompiler> MakeCheckedCompiler(const jit::Target& target) {
  return std::make_unique<CheckedCompiler>(target);
}

int FreeProgramsChecked() { return free_programs; }

std::vector<jit::Target> RunnableTargets() {
  const jit::Target host = jit::HostTarget();
  std::vector<jit::Target> targets = {host};
#if defined(__x86_64__)
  if (host.resources.vector_bytes >= 32)
    targets.push_back({host.triple, "x86-64-v3", "", {32, 16, 1 << 10, 8 << 10}});
  targets.push_back({host.triple, "x86-64-v2", "", {16, 16, 1 << 10, 8 << 10}});
#endif
  return targets;
}

std::vector<jit::Target> DotTargets() {
  std::vector<jit::Target> targets = RunnableTargets();
  for (const jit::NamedTarget& named : jit::NamedTargets()) {
    if (named.runs_here) targets.push_back(named.target);
  }
  return targets;
}

absl::StatusOr<std::vector<Tensor>> CompileAndRun(const prim::Program& program,
                                                  absl::Span<const Tensor> arguments,
                                                  absl::Span<const TensorType> result_types,
                                                  const jit::Target& target,
                                                  const CompileOptions& options) {
  static auto* const pool = new ThreadPool(2);
  ASSIGN_OR_RETURN(const std::unique_ptr<CompiledCluster> cluster,
                   MakeCheckedCompiler(target)->Compile(program, options, *pool));
  std::vector<Tensor> parameters;
  for (const Tensor& argument : arguments)
    parameters.emplace_back(BeforeGuardPage(argument.type())).CopyFrom(argument);
  std::vector<Tensor> results;
  for (const TensorType& type : result_types) results.push_back(BeforeGuardPage(type));
  Tensor scratch = BeforeGuardPage({DType::kUInt8, {cluster->scratch_bytes()}});

  const ScopedKernelFloatMode float_mode;
  if (!cluster->Run(PointersTo(absl::MakeConstSpan(parameters)),
                    PointersTo(absl::MakeSpan(results)), scratch.mutable_raw(), *pool, {})) {
    return absl::AbortedError("a guard failed");
  }
  return results;
}

}  // namespace planish
