#include "tests/jit/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "core/float_mode.h"
#include "core/status.h"
#include "jit/codegen/object_code.h"
#include "jit/compiler.h"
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

}  // namespace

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

absl::StatusOr<std::vector<Tensor>> CompileAndRun(const prim::Program& program,
                                                  absl::Span<const Tensor> arguments,
                                                  absl::Span<const TensorType> result_types,
                                                  const jit::Target& target,
                                                  CompileOptions options) {
  static auto* const pool = new ThreadPool(2);
  ASSIGN_OR_RETURN(const std::unique_ptr<CompiledCluster> cluster,
                   MakeJitCompiler(target)->Compile(program, options, *pool));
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
