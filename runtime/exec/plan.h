// All that can be decided about running a graph before it runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph/graph.h"
#include "ops/kernel.h"
#include "passes/analysis/in_place.h"

namespace planish {

// Refers to the graph that it was made from.
struct Plan {
  using SlotList = absl::InlinedVector<int, 4>;

  // Holds one value during a run.
  struct Slot {
    enum class Storage {
      kConstant,
      kArena,
      // Gets its tensor during the run: a parameter, a result, or a value of data-dependent shape.
      kHeap,
    };

    Storage storage = Storage::kHeap;
    TensorType type;
    Tensor constant;
    int64_t arena_offset = 0;
    // The slot whose memory it uses: itself, unless it is a view.
    int backing = 0;
  };

  struct Step {
    enum class Kind {
      kKernel,
      kView,
      // Shapes are not known yet, so the kernel is set up when they are.
      kDynamic,
      // The outputs are there before the run starts. The step only tells whether they are live.
      kReady,
    };

    // Below a Switch, a step may be dead: it is skipped, and its outputs are dead too.
    enum class Liveness { kAlways, kAllConditions, kAnyInput };

    Kind kind = Kind::kDynamic;
    const Node* node = nullptr;
    Kernel kernel;
    int64_t scratch_offset = 0;
    // For a cluster: does the same op by op, and needs no scratch memory.
    decltype(Kernel::run) uncompiled;
    SlotList inputs;
    SlotList outputs;
    // Heap slots that need a tensor before the kernel runs, and those that are unused after it.
    SlotList allocate;
    SlotList release;
    // The positions of the inputs that the kernel may take away.
    SlotList expiring_inputs;
    // Unless this is kNever, the output is on the heap.
    InPlace in_place;
    // Whether the next step assigns the output to a variable.
    bool is_stored_next = false;

    Liveness liveness = Liveness::kAlways;
    SlotList conditions;
    int signal = 0;
  };

  struct Parameter {
    int index;
    int slot;
  };

  struct Result {
    int slot;
    const std::string* name;
    // Whether the slot is on the heap, and no later result is in it too.
    bool is_last_use = false;
  };

  std::vector<Slot> slots;
  std::vector<Step> steps;
  // Those that are read.
  std::vector<Parameter> parameters;
  std::vector<Result> results;
  // A signal says whether something is dead. The first are the slots', and then each step that may
  // be dead has one for those that wait for it.
  int num_signals = 0;
  int64_t arena_bytes = 0;
};

struct ClusterKernels {
  Kernel compiled;
  Kernel uncompiled;
};
using ClusterKernelFactory = absl::FunctionRef<absl::StatusOr<ClusterKernels>(const Node& cluster)>;

// A node that is sure to fail is planned all the same, and fails when its turn comes.
absl::StatusOr<Plan> MakePlan(const Graph& graph, CalleeTable& callees,
                              ClusterKernelFactory make_cluster_kernel);

}  // namespace planish
