// How an op runs. A kernel is set up once for given shapes, then run any number of times.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/cancellation.h"
#include "core/tensor.h"
#include "core/thread_pool.h"
#include "graph/op_def.h"
#include "graph/origin.h"

namespace planish {

class ResourceTable;
class StepObserver;

// What all kernels of one run share.
struct RunContext {
  ThreadPool& pool;
  // Null outside a session, where no stateful op runs.
  ResourceTable* resources = nullptr;
  int call_depth = 0;
  // Null unless the run is traced or profiled.
  StepObserver* observer = nullptr;
};

// A function of the model, ready to be called by a kernel.
class Callee {
 public:
  virtual ~Callee() = default;
  // The results own their elements.
  virtual absl::Status Call(absl::Span<const Tensor* const> arguments,
                            absl::Span<Tensor* const> results, const RunContext& context) = 0;
  // As Call, but it takes the arguments away, so that a list among them can be updated in place.
  // A result may be put where an argument was.
  virtual absl::Status CallConsuming(absl::Span<Tensor> arguments,
                                     absl::Span<Tensor* const> results,
                                     const RunContext& context) = 0;
  // Does now what the first call would, if the arguments' shapes are known already.
  virtual absl::Status PlanAhead() = 0;
};

class CalleeTable {
 public:
  virtual ~CalleeTable() = default;
  // The callee lives as long as the table.
  virtual absl::StatusOr<Callee*> Find(const FunctionRef& function) = 0;
};

// For an op that runs outside any module.
class NoCallees : public CalleeTable {
 public:
  absl::StatusOr<Callee*> Find(const FunctionRef& function) override {
    return absl::NotFoundError("there is no function '" + function.name + "'");
  }
};

// Every input's shape is static, and the shape rule has accepted them. An input's value, if it is
// given, is the one that every run will have, and outlives the kernel.
class KernelSetup : public OpContext {
 public:
  KernelSetup(const OpContext& context, const Origin& origin, CalleeTable& callees)
      : OpContext(context), origin_(origin), callees_(callees) {}

  // The user's node. Unlike a node's name, it is the same in every plan.
  const Origin& origin() const { return origin_; }

  absl::StatusOr<Callee*> FindCallee(const FunctionRef& function) const {
    return callees_.Find(function);
  }

 private:
  const Origin& origin_;
  CalleeTable& callees_;
};

// An output whose shape the rule knew arrives allocated but uninitialized, and overlaps no input.
// The kernel assigns any other output, and every output of a kAssignsOutputs op, a tensor that owns
// its elements. An input's elements may be borrowed, and are valid only during the run.
class KernelArgs {
 public:
  KernelArgs(absl::Span<const Tensor* const> inputs, absl::Span<Tensor* const> outputs,
             std::byte* scratch, const RunContext& context, absl::Span<Tensor* const> expiring = {})
      : inputs_(inputs),
        outputs_(outputs),
        expiring_(expiring),
        scratch_(scratch),
        context_(context) {}

  absl::Span<const Tensor* const> inputs() const { return inputs_; }
  const Tensor& input(int index) const { return *inputs_[index]; }
  // The input, moved out if nothing else in the run reads it. It must not be read again.
  Tensor TakeInput(int index) const {
    if (expiring_.empty() || expiring_[index] == nullptr) return input(index);
    return std::exchange(*expiring_[index], Tensor());
  }
  absl::Span<Tensor* const> outputs() const { return outputs_; }
  Tensor& output(int index = 0) const { return *outputs_[index]; }

  // Kernel::scratch_bytes of uninitialized memory, aligned to kBufferAlignment.
  std::byte* scratch() const { return scratch_; }
  ThreadPool& pool() const { return context_.pool; }
  const RunContext& context() const { return context_; }

 private:
  absl::Span<const Tensor* const> inputs_;
  absl::Span<Tensor* const> outputs_;
  // Empty, or for each input the input itself if this is its last read, and otherwise null.
  absl::Span<Tensor* const> expiring_;
  std::byte* scratch_;
  const RunContext& context_;
};

struct Kernel {
  // Many threads may run it at once. It should look up no attribute and allocate nothing, and its
  // errors need not name the node.
  std::function<absl::Status(const KernelArgs&)> run;
  int64_t scratch_bytes = 0;
};

// Fails with kUnimplemented for a dtype or attribute that the op has no kernel for.
using KernelFactory = std::function<absl::StatusOr<Kernel>(const KernelSetup&)>;

}  // namespace planish
