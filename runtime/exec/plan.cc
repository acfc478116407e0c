#include "runtime/exec/plan.h"

#include <algorithm>
#include <utility>

#include "core/limits.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "ops/evaluate.h"
#include "runtime/exec/arena_layout.h"

namespace planish {
namespace {

using Storage = Plan::Slot::Storage;
using Kind = Plan::Step::Kind;
using Liveness = Plan::Step::Liveness;

class Planner {
 public:
  Planner(const Graph& graph, CalleeTable& callees, ClusterKernelFactory make_cluster_kernel)
      : graph_(graph),
        callees_(callees),
        make_cluster_kernel_(make_cluster_kernel),
        first_slot_(graph),
        signals_(graph, kAlwaysLive) {}

  absl::StatusOr<Plan> Run() && {
    // Kernels keep pointers to the constants in slots, which therefore must not move.
    size_t slot_count = 0;
    for (const Node& node : graph_) slot_count += node.num_outputs();
    plan_.slots.reserve(slot_count);
    plan_.num_signals = static_cast<int>(slot_count);

    AddParameters();
    const InPlaceOrder order = OrderForInPlace(graph_);
    for (const Node* node : order.nodes) RETURN_IF_ERROR(AddNode(*node));
    for (const int slot : SlotsOf(graph_.results())) {
      plan_.results.push_back({slot, &graph_.result_names()[plan_.results.size()]});
    }
    ChooseStorage();
    LayOutMemory();
    DropIdleSteps();
    ScheduleReleases();
    MarkStores();
    return std::move(plan_);
  }

 private:
  static constexpr int kAlwaysLive = -1;

  void AddParameters() {
    for (int index = 0; index < std::ssize(graph_.parameters()); ++index) {
      const Node& parameter = *graph_.parameters()[index];
      const int slot = AddSlots(parameter)[0];
      if (!parameter.output()->uses().empty()) plan_.parameters.push_back({index, slot});
    }
  }

  Plan::SlotList AddSlots(const Node& node) {
    first_slot_[&node] = static_cast<int>(plan_.slots.size());
    for (const Value* output : node.outputs()) {
      backing_.push_back(static_cast<int>(plan_.slots.size()));
      plan_.slots.push_back({.type = output->type()});
    }
    return SlotsOf(node.outputs());
  }

  Plan::SlotList SlotsOf(absl::Span<Value* const> values) const {
    Plan::SlotList slots;
    for (const Value* value : values) slots.push_back(first_slot_[value->node()] + value->index());
    return slots;
  }

  absl::Status AddNode(const Node& node) {
    Poll();
    Plan::Step step{.node = &node, .inputs = SlotsOf(node.inputs()), .outputs = AddSlots(node)};
    DecideLiveness(step);
    if (node.Has(kConstant)) {
      step.kind = Kind::kReady;
      SetConstant(step.outputs[0], *node.output()->constant());
    } else if (node.Is("_Cluster")) {
      step.kind = Kind::kKernel;
      ASSIGN_OR_RETURN(ClusterKernels kernels, make_cluster_kernel_(node));
      step.uncompiled = kernels.compiled.run ? kernels.uncompiled.run : nullptr;
      step.kernel = std::move(kernels.compiled.run ? kernels.compiled : kernels.uncompiled);
    } else {
      SetUpIfStatic(step);
    }
    if (step.kind == Kind::kView && ForwardConstants(step)) step.kind = Kind::kReady;
    if (node.Has(kView)) {
      for (size_t i = 0; i < step.outputs.size(); ++i)
        backing_[step.outputs[i]] = backing_[step.inputs[i]];
    }
    plan_.steps.push_back(std::move(step));
    return absl::OkStatus();
  }

  void DecideLiveness(Plan::Step& step) {
    const Node& node = *step.node;
    // A ControlTrigger runs whatever became of the nodes that it waits for.
    if (node.Is("ControlTrigger")) return;
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (signals_[node.input(i)->node()] != kAlwaysLive) step.conditions.push_back(step.inputs[i]);
    }
    for (const Node* source : node.control_inputs()) {
      if (signals_[source] != kAlwaysLive) step.conditions.push_back(signals_[source]);
    }
    if (step.conditions.empty() && !IsSwitch(node)) return;
    step.liveness = IsMerge(node) ? Liveness::kAnyInput : Liveness::kAllConditions;
    step.signal = signals_[&node] = plan_.num_signals++;
  }

  void SetConstant(int slot, Tensor value) {
    plan_.slots[slot] = {Storage::kConstant, value.type(), std::move(value)};
  }

  // Anything that goes wrong leaves the step dynamic, to go wrong again when it runs.
  void SetUpIfStatic(Plan::Step& step) {
    const Node& node = *step.node;
    OperandList operands;
    for (const int input : step.inputs) {
      const Plan::Slot& slot = plan_.slots[input];
      operands.push_back(
          {slot.type, slot.storage == Storage::kConstant ? &slot.constant : nullptr});
    }
    const absl::StatusOr<TypeVector> types = InferTypes(node, operands);
    if (!types.ok()) return;
    for (size_t i = 0; i < types->size(); ++i) plan_.slots[step.outputs[i]].type = (*types)[i];
    // A Merge's kernel needs no shapes, which is as well: a dead input has none.
    if (!HasStaticOperands(node, operands) && !IsMerge(node)) return;
    if (node.Has(kView)) {
      step.kind = Kind::kView;
    } else if (absl::StatusOr<Kernel> kernel = MakeKernel(node, operands, *types, callees_);
               kernel.ok()) {
      step.kind = Kind::kKernel;
      step.kernel = *std::move(kernel);
    }
  }

  bool ForwardConstants(const Plan::Step& view) {
    const auto is_constant = [&](int slot) {
      return plan_.slots[slot].storage == Storage::kConstant;
    };
    if (!std::ranges::all_of(view.inputs, is_constant)) return false;
    for (size_t i = 0; i < view.outputs.size(); ++i) {
      const Shape& shape = plan_.slots[view.outputs[i]].type.shape;
      SetConstant(view.outputs[i], plan_.slots[view.inputs[i]].constant.Reshaped(shape));
    }
    return true;
  }

  // For each slot, whether a variable, a function or another update may take its memory over.
  std::vector<bool> FindHandedOn() const {
    std::vector<bool> is_handed_on(plan_.slots.size());
    for (const Plan::Step& step : plan_.steps) {
      if (step.node->Has(kAssignsVariable | kAssignsOutputs)) {
        for (const int input : step.inputs) is_handed_on[backing_[input]] = true;
      } else if (InPlaceOf(*step.node).kind == InPlace::Kind::kOverwrite) {
        is_handed_on[backing_[step.inputs[0]]] = true;
      }
    }
    return is_handed_on;
  }

  // Working in place needs the heap, so an update that only has readers stays in the arena, unless
  // it ends a chain of updates. Adds the outputs that leave the arena to `escapes`.
  void ChooseInPlace(std::vector<bool>& escapes) {
    const std::vector<bool> is_handed_on = FindHandedOn();
    std::vector<bool> is_updated(plan_.slots.size());
    for (Plan::Step& step : plan_.steps) {
      const InPlace in_place = InPlaceOf(*step.node);
      if (in_place.kind == InPlace::Kind::kNever) continue;
      const int output = step.outputs[0];
      const bool is_state = in_place.kind == InPlace::Kind::kOverwrite &&
                            (is_handed_on[output] || is_updated[backing_[step.inputs[0]]]);
      if (!is_state && !escapes[output] && step.kind != Kind::kDynamic) continue;
      step.in_place = in_place;
      escapes[output] = is_updated[output] = true;
    }
  }

  void ChooseStorage() {
    std::vector<bool> escapes(plan_.slots.size());
    for (const Plan::Result& result : plan_.results) escapes[backing_[result.slot]] = true;
    ChooseInPlace(escapes);
    for (Plan::Step& step : plan_.steps) {
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        const int output = step.outputs[i];
        Plan::Slot& slot = plan_.slots[output];
        if (step.kind == Kind::kView && plan_.slots[step.inputs[i]].storage == Storage::kArena) {
          slot.storage = Storage::kArena;
        } else if (step.kind == Kind::kKernel && slot.type.is_static() &&
                   !step.node->Has(kAssignsOutputs)) {
          // An oversized tensor is left to fail at its own node.
          if (!escapes[output] && IsPlainData(slot.type.dtype) &&
              slot.type.byte_size() <= kMaxTensorBytes) {
            slot.storage = Storage::kArena;
          } else {
            step.allocate.push_back(output);
          }
        }
      }
    }
  }

  void LayOutMemory() {
    // One buffer a slot, most of them empty, then one a step for its scratch memory.
    std::vector<BufferLifetime> buffers(plan_.slots.size());
    for (int index = 0; index < std::ssize(plan_.steps); ++index) {
      const Plan::Step& step = plan_.steps[index];
      for (const int input : step.inputs) buffers[backing_[input]].last_step = index;
      for (const int output : step.outputs) {
        const Plan::Slot& slot = plan_.slots[output];
        if (step.kind == Kind::kKernel && slot.storage == Storage::kArena) {
          buffers[output] = {slot.type.byte_size(), index, index};
        }
      }
      buffers.push_back({std::min(step.kernel.scratch_bytes, kMaxTensorBytes + 1), index, index});
    }
    const ArenaLayout layout = LayOutArena(buffers);
    plan_.arena_bytes = layout.bytes;
    for (size_t i = 0; i < plan_.slots.size(); ++i) {
      plan_.slots[i].arena_offset = layout.offsets[backing_[i]];
      plan_.slots[i].backing = backing_[i];
    }
    for (size_t i = 0; i < plan_.steps.size(); ++i) {
      plan_.steps[i].scratch_offset = layout.offsets[plan_.slots.size() + i];
    }
  }

  void DropIdleSteps() {
    const auto is_in_arena = [&](int slot) { return plan_.slots[slot].storage == Storage::kArena; };
    for (Plan::Step& step : plan_.steps) {
      if (step.kind == Kind::kView && std::ranges::all_of(step.outputs, is_in_arena)) {
        step.kind = Kind::kReady;
      }
    }
    std::erase_if(plan_.steps, [](const Plan::Step& step) {
      return step.kind == Kind::kReady && step.liveness == Liveness::kAlways;
    });
  }

  void ScheduleReleases() {
    std::vector<bool> is_needed_later(plan_.slots.size());
    const auto is_last_use = [&](int slot) {
      if (plan_.slots[slot].storage != Storage::kHeap || is_needed_later[slot]) return false;
      is_needed_later[slot] = true;
      return true;
    };
    for (auto result = plan_.results.rbegin(); result != plan_.results.rend(); ++result) {
      result->is_last_use = is_last_use(result->slot);
    }
    std::vector<int> reads(plan_.slots.size());
    for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
      for (const int slot : step->outputs) {
        if (is_last_use(slot)) step->release.push_back(slot);
      }
      for (const int slot : step->inputs) ++reads[slot];
      for (int i = 0; i < std::ssize(step->inputs); ++i) {
        const int slot = step->inputs[i];
        if (!is_last_use(slot)) continue;
        step->release.push_back(slot);
        if (reads[slot] == 1) step->expiring_inputs.push_back(i);
      }
    }
  }

  void MarkStores() {
    for (size_t i = 1; i < plan_.steps.size(); ++i) {
      Plan::Step& update = plan_.steps[i - 1];
      const Plan::Step& store = plan_.steps[i];
      update.is_stored_next =
          update.in_place.kind == InPlace::Kind::kOverwrite && store.node->Has(kAssignsVariable) &&
          store.liveness == Liveness::kAlways && store.inputs[1] == update.outputs[0];
    }
  }

  const Graph& graph_;
  CalleeTable& callees_;
  ClusterKernelFactory make_cluster_kernel_;
  Plan plan_;
  NodeMap<int> first_slot_;
  NodeMap<int> signals_;
  // For each slot, the one whose memory it uses: itself, unless it is a view.
  std::vector<int> backing_;
};

}  // namespace

absl::StatusOr<Plan> MakePlan(const Graph& graph, CalleeTable& callees,
                              ClusterKernelFactory make_cluster_kernel) {
  return Planner(graph, callees, make_cluster_kernel).Run();
}

}  // namespace planish
