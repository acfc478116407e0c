#include "runtime/exec/executor.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "core/reusable_buffer.h"
#include "core/status.h"
#include "ops/state/variable.h"
#include "runtime/exec/dynamic_kernel.h"
#include "runtime/exec/step_observer.h"

namespace planish {
namespace {

using Storage = Plan::Slot::Storage;
using Kind = Plan::Step::Kind;

// A failure deep in a recursion names its own node and the outermost calls only.
constexpr int kCallsInMessages = 8;
// Frames pile up as a burst of runs ends. From this size, that is worth a look at the budget.
constexpr int64_t kLargeFrameBytes = 1 << 20;
// A caller may keep a result for long, so only this part of its size may be spare.
constexpr int64_t kSparePartOfResult = 4;

absl::Status NameNode(const absl::Status& error, const Node& node, const RunContext& context) {
  const bool is_noise = node.Is("_Cluster") || node.attrs().HasFlag("_deferred") ||
                        (node.Has(kCall | kControlFlow) && context.call_depth > kCallsInMessages);
  return is_noise ? error : WithContext(error, node.Describe());
}

absl::Status NoValue(const Plan::Result& result) {
  return InvalidArgument("'", *result.name, "' has no value, as its branch was not taken");
}

// The input's own memory if no reader could tell, and otherwise memory that the next step can
// reuse.
absl::StatusOr<Tensor> SuccessorOf(const Tensor& input, bool expires, InPlace::Kind kind,
                                   const TensorType& type) {
  const bool appends = kind == InPlace::Kind::kAppend;
  if (!IsWorthReusing(type) || (appends && !IsPrefix(input.shape(), type.shape))) {
    return Tensor::Allocate(type.dtype, type.shape);
  }
  if (appends) return Extend(input, type);
  if (expires && IsReusable(input) && HasAtMostOwners(input, 1)) return input;
  return AllocateReusable(type);
}

}  // namespace

// The memory of one run, kept for the next.
class Executor::Frame {
 public:
  // `pool` may be null.
  Frame(const Plan& plan, CalleeTable& callees, BufferPool* pool)
      : plan_(plan), callees_(callees), pool_(pool), is_dead_(plan.num_signals) {
    for (const Plan::Slot& slot : plan_.slots) {
      slots_.push_back(slot.storage == Storage::kArena
                           ? Tensor::Wrap(slot.type.dtype, slot.type.shape, nullptr)
                           : slot.constant);
    }
    for (const Plan::Step& step : plan_.steps) {
      Binding& binding = bindings_.emplace_back();
      for (const int slot : step.inputs) binding.inputs.push_back(&slots_[slot]);
      for (const int slot : step.outputs) binding.outputs.push_back(&slots_[slot]);
      if (!step.expiring_inputs.empty()) binding.expiring.resize(step.inputs.size());
      for (const int i : step.expiring_inputs) binding.expiring[i] = &slots_[step.inputs[i]];
      if (step.kind == Kind::kDynamic)
        binding.dynamic = std::make_unique<DynamicKernel>(plan, step);
    }
  }

  Tensor& slot(int index) { return slots_[index]; }

  int64_t bytes() const {
    const size_t tables = slots_.size() * sizeof(Tensor) + bindings_.size() * sizeof(Binding);
    return (arena_ ? plan_.arena_bytes : 0) + scratch_bytes_ + static_cast<int64_t>(tables);
  }
  // Since this was last asked.
  bool TakeHasGrown() { return std::exchange(has_grown_, false); }

  // Lets other plans use the arena until this one runs again.
  void ReturnBorrowedArena() {
    if (is_arena_borrowed_) arena_ = nullptr;
  }

  absl::Status RunSteps(const RunContext& context) {
    if (arena_ == nullptr) RETURN_IF_ERROR(AcquireArena());
    for (size_t i = 0; i < bindings_.size(); ++i) {
      Poll();
      const Plan::Step& step = plan_.steps[i];
      const absl::Status status = step.liveness == Plan::Step::Liveness::kAlways
                                      ? RunStep(step, bindings_[i], context)
                                      : RunStepIfLive(step, bindings_[i], context);
      if (!status.ok()) return NameNode(status, *step.node, context);
      for (const int slot : step.release) slots_[slot] = Tensor();
    }
    return absl::OkStatus();
  }

  absl::Status HandOver(absl::Span<Tensor* const> results) {
    for (size_t i = 0; i < results.size(); ++i) {
      const Plan::Result& result = plan_.results[i];
      Tensor& tensor = slots_[result.slot];
      if (is_dead_[result.slot]) return NoValue(result);
      if (result.is_last_use && tensor.owner() != nullptr) {
        *results[i] = std::move(tensor);
      } else {
        ASSIGN_OR_RETURN(*results[i], tensor.Retained());
      }
      if (result.is_last_use) tensor = Tensor();
    }
    return absl::OkStatus();
  }

  // Most results are in place already.
  absl::Status CopyOut(absl::Span<void* const> results) {
    for (size_t i = 0; i < results.size(); ++i) {
      const Plan::Result& result = plan_.results[i];
      Tensor& tensor = slots_[result.slot];
      if (is_dead_[result.slot]) return NoValue(result);
      if (tensor.raw() != results[i]) {
        std::copy_n(tensor.raw(), tensor.byte_size(), static_cast<std::byte*>(results[i]));
      }
      if (result.is_last_use) tensor = Tensor();
    }
    return absl::OkStatus();
  }

 private:
  using Pointers = absl::InlinedVector<Tensor*, 4>;

  // Where one step finds its tensors.
  struct Binding {
    Pointers inputs;
    Pointers outputs;
    Pointers expiring;
    std::unique_ptr<DynamicKernel> dynamic;
    std::shared_ptr<const TraceSite> site;
    // The step before has done this one's work too.
    bool is_done = false;
  };

  bool IsPooled(int64_t bytes) const { return pool_ != nullptr && BufferPool::Serves(bytes); }

  absl::Status AcquireArena() {
    is_arena_borrowed_ = IsPooled(plan_.arena_bytes);
    absl::StatusOr<std::shared_ptr<std::byte>> arena =
        is_arena_borrowed_ ? pool_->Take(plan_.arena_bytes, /*max_spare_bytes=*/INT64_MAX)
                           : AllocateBuffer(plan_.arena_bytes);
    if (!arena.ok()) return WithContext(arena.status(), "memory for intermediate tensors");
    arena_ = *std::move(arena);
    if (std::exchange(last_arena_, arena_.get()) == arena_.get()) return absl::OkStatus();
    for (size_t i = 0; i < slots_.size(); ++i) {
      const Plan::Slot& slot = plan_.slots[i];
      if (slot.storage == Storage::kArena) slots_[i].Rebind(arena_.get() + slot.arena_offset);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> AllocateOutput(const TensorType& type) {
    const int64_t bytes = type.byte_size();
    if (!IsPooled(bytes) || !IsPlainData(type.dtype))
      return Tensor::Allocate(type.dtype, type.shape);
    const auto buffer = pool_->Take(bytes, bytes / kSparePartOfResult);
    if (!buffer.ok()) return WithContext(buffer.status(), "tensor ", type.ToString());
    return Tensor::Wrap(type.dtype, type.shape, buffer->get(), *buffer);
  }

  absl::Status RunStepIfLive(const Plan::Step& step, Binding& binding, const RunContext& context) {
    const auto is_dead = [&](int signal) { return is_dead_[signal]; };
    const bool merges = step.liveness == Plan::Step::Liveness::kAnyInput;
    const bool skips = merges ? std::ranges::all_of(step.inputs, is_dead)
                              : std::ranges::any_of(step.conditions, is_dead);
    if (!skips) {
      for (size_t i = 0; merges && i < step.inputs.size(); ++i) {
        binding.inputs[i] = is_dead(step.inputs[i]) ? &no_tensor_ : &slots_[step.inputs[i]];
      }
      RETURN_IF_ERROR(RunStep(step, binding, context));
    }
    is_dead_[step.signal] = skips;
    for (const int slot : step.outputs) is_dead_[slot] = skips || !slots_[slot].has_value();
    return absl::OkStatus();
  }

  absl::Status RunStep(const Plan::Step& step, Binding& binding, const RunContext& context) {
    if (std::exchange(binding.is_done, false)) return absl::OkStatus();
    const bool is_in_place = step.in_place.kind != InPlace::Kind::kNever;
    const auto args = [&](std::byte* scratch) {
      return KernelArgs(binding.inputs, binding.outputs, scratch, context, binding.expiring);
    };
    switch (step.kind) {
      case Kind::kKernel:
        if (is_in_place && !binding.outputs[0]->has_value()) {
          return RunInPlace(step, binding, step.kernel, plan_.slots[step.outputs[0]].type,
                            args(arena_.get() + step.scratch_offset));
        }
        for (const int slot : step.allocate) {
          // It is the caller's.
          if (slots_[slot].has_value()) continue;
          ASSIGN_OR_RETURN(slots_[slot], AllocateOutput(plan_.slots[slot].type));
        }
        RETURN_IF_ERROR(
            RunKernel(step, binding, step.kernel, args(arena_.get() + step.scratch_offset)));
        break;
      case Kind::kDynamic: {
        RETURN_IF_ERROR(binding.dynamic->SetUpFor(binding.inputs, callees_));
        if (!is_in_place) RETURN_IF_ERROR(binding.dynamic->MakeOutputs(args(nullptr)));
        if (step.node->Has(kView)) break;
        const Kernel& kernel = binding.dynamic->kernel();
        RETURN_IF_ERROR(ReserveScratch(kernel.scratch_bytes));
        if (is_in_place) {
          return RunInPlace(step, binding, kernel, binding.dynamic->output_types()[0],
                            args(scratch_.get()));
        }
        RETURN_IF_ERROR(RunKernel(step, binding, kernel, args(scratch_.get())));
        break;
      }
      case Kind::kView:
        for (size_t i = 0; i < binding.outputs.size(); ++i) {
          *binding.outputs[i] =
              binding.inputs[i]->Reshaped(plan_.slots[step.outputs[i]].type.shape);
        }
        break;
      case Kind::kReady:
        break;
    }
    return step.node->Has(kAssignsOutputs) ? CheckOutputs(step) : absl::OkStatus();
  }

  // Runs a step whose output, of `type`, is yet to be given memory.
  absl::Status RunInPlace(const Plan::Step& step, Binding& binding, const Kernel& kernel,
                          const TensorType& type, const KernelArgs& args) const {
    const Tensor& input = args.input(step.in_place.input);
    const bool expires = absl::c_linear_search(step.expiring_inputs, step.in_place.input);
    if (expires && step.is_stored_next) {
      // The variable may still hold the input. Updating and assigning are then one atomic op.
      Binding& store = *std::next(&binding);
      const absl::StatusOr<Variable*> variable = ObjectOf<Variable>(*store.inputs[0]);
      absl::Status status;
      store.is_done = variable.ok() && (*variable)->TryUpdate(input, [&] {
        args.output() = input;
        status = RunKernel(step, binding, kernel, args);
      });
      if (store.is_done) return status;
    }
    ASSIGN_OR_RETURN(args.output(), SuccessorOf(input, expires, step.in_place.kind, type));
    return RunKernel(step, binding, kernel, args);
  }

  absl::Status RunKernel(const Plan::Step& step, Binding& binding, const Kernel& kernel,
                         const KernelArgs& args) const {
    StepObserver* observer = args.context().observer;
    if (observer == nullptr) [[likely]] {
      return kernel.run(args);
    }
    return observer->ObserveStep({plan_, step, kernel.scratch_bytes, binding.site}, args,
                                 kernel.run);
  }

  // Later kernels were set up for the planned shapes, and would overrun anything else.
  absl::Status CheckOutputs(const Plan::Step& step) const {
    for (const int slot : step.outputs) {
      const Shape& planned = plan_.slots[slot].type.shape;
      if (!slots_[slot].has_value() || planned.IsCompatibleWith(slots_[slot].shape())) continue;
      return InvalidArgument("it gave a tensor of shape ", slots_[slot].shape().ToString(),
                             " where the graph promises ", planned.ToString());
    }
    return absl::OkStatus();
  }

  absl::Status ReserveScratch(int64_t bytes) {
    if (bytes <= scratch_bytes_) return absl::OkStatus();
    ASSIGN_OR_RETURN(scratch_, AllocateBuffer(bytes));
    scratch_bytes_ = bytes;
    has_grown_ = true;
    return absl::OkStatus();
  }

  const Plan& plan_;
  CalleeTable& callees_;
  BufferPool* const pool_;
  std::shared_ptr<std::byte> arena_;
  bool is_arena_borrowed_ = false;
  // Where the slots point.
  const std::byte* last_arena_ = nullptr;
  std::vector<Tensor> slots_;
  std::vector<Binding> bindings_;
  // By signal. A step sets its own before any other reads them.
  std::vector<bool> is_dead_;
  Tensor no_tensor_;
  // For dynamic steps.
  std::shared_ptr<std::byte> scratch_;
  int64_t scratch_bytes_ = 0;
  bool has_grown_ = true;
};

Executor::Executor(Plan plan, CalleeTable& callees, PlanActivity* activity)
    : plan_(std::move(plan)), callees_(callees), activity_(activity) {}

Executor::~Executor() = default;

int64_t Executor::idle_bytes() const {
  const std::lock_guard lock(mutex_);
  int64_t bytes = 0;
  for (const std::unique_ptr<Frame>& frame : idle_frames_) bytes += frame->bytes();
  return bytes;
}

void Executor::ReleaseFrames(size_t kept) const {
  const std::lock_guard lock(mutex_);
  if (idle_frames_.size() > kept) idle_frames_.resize(kept);
}

std::unique_ptr<Executor::Frame> Executor::TakeFrame() const {
  if (const std::lock_guard lock(mutex_); !idle_frames_.empty()) {
    std::unique_ptr<Frame> frame = std::move(idle_frames_.back());
    idle_frames_.pop_back();
    return frame;
  }
  return std::make_unique<Frame>(plan_, callees_,
                                 activity_ != nullptr ? &activity_->buffers : nullptr);
}

absl::Status Executor::Run(ArgumentSource argument, absl::Span<Tensor* const> results,
                           const RunContext& context) const {
  std::unique_ptr<Frame> frame = TakeFrame();
  for (const auto& [index, slot] : plan_.parameters) argument(index, frame->slot(slot));
  // A failed run's frame is dropped, with whatever it still holds.
  RETURN_IF_ERROR(frame->RunSteps(context));
  RETURN_IF_ERROR(frame->HandOver(results));
  frame->ReturnBorrowedArena();
  const std::lock_guard lock(mutex_);
  const bool has_grown =
      frame->TakeHasGrown() || (!idle_frames_.empty() && frame->bytes() >= kLargeFrameBytes);
  if (has_grown && activity_ != nullptr) activity_->has_grown = true;
  idle_frames_.push_back(std::move(frame));
  return absl::OkStatus();
}

Executor::Bound::Bound(const Executor& executor) : executor_(executor) {
  const Plan& plan = executor.plan();
  const auto loan = [&](int slot, int position) {
    const TensorType& type = plan.slots[slot].type;
    return Loan{slot, position, Tensor::Wrap(type.dtype, type.shape, nullptr)};
  };
  for (const auto& [index, slot] : plan.parameters) arguments_.push_back(loan(slot, index));
  absl::flat_hash_set<int> allocated;
  for (const Plan::Step& step : plan.steps) {
    allocated.insert(step.allocate.begin(), step.allocate.end());
  }
  for (int i = 0; i < std::ssize(plan.results); ++i) {
    const int slot = plan.slots[plan.results[i].slot].backing;
    if (allocated.erase(slot) > 0) results_.push_back(loan(slot, i));
  }
}

Executor::Bound::~Bound() = default;

absl::Status Executor::Bound::Run(absl::Span<const void* const> arguments,
                                  absl::Span<void* const> results, const RunContext& context) {
  if (frame_ == nullptr)
    frame_ = std::make_unique<Frame>(executor_.plan_, executor_.callees_, /*pool=*/nullptr);
  // A failed run's frame is dropped.
  std::unique_ptr<Frame> frame = std::move(frame_);
  for (const auto& [slot, position, tensor] : arguments_) {
    (frame->slot(slot) = tensor).Rebind(arguments[position]);
  }
  for (const auto& [slot, position, tensor] : results_) {
    (frame->slot(slot) = tensor).Rebind(results[position]);
  }
  RETURN_IF_ERROR(frame->RunSteps(context));
  RETURN_IF_ERROR(frame->CopyOut(results));
  frame_ = std::move(frame);
  return absl::OkStatus();
}

}  // namespace planish
