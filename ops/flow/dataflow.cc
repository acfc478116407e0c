// TensorFlow 1's conditionals and loops. To a kernel, a dead tensor is one without a value.

#include <algorithm>
#include <string>

#include "core/status.h"
#include "graph/control_flow.h"
#include "ops/array/shape_rules.h"
#include "ops/flow/container_op.h"
#include "ops/flow/register.h"

namespace planish::flow {
namespace {

absl::Status SwitchShape(OpContext& op) {
  for (int i = 0; i < op.num_outputs(); ++i) op.set_output_shape(i, op.input_shape(0));
  return array::CheckRank(op, 1, "the selector", 0);
}

// A predicate is an index too: 0 or 1.
absl::Status RunSwitch(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const int port, CaseOf(args.input(1), static_cast<int>(args.outputs().size())));
  for (Tensor* output : args.outputs()) *output = Tensor();
  return Assign(args.output(port), args.input(0).Retained());
}

absl::Status MergeShape(OpContext& op) {
  if (op.num_inputs() == 0) return InvalidArgument("there must be at least one input");
  Shape shape = op.input_shape(0);
  for (int i = 1; i < op.num_inputs(); ++i) shape = shape.CommonWith(op.input_shape(i));
  op.set_output_shape(0, shape);
  op.set_output_shape(1, {});
  return absl::OkStatus();
}

absl::Status RunMerge(const KernelArgs& args) {
  const absl::Span<const Tensor* const> inputs = args.inputs();
  const auto* live = std::ranges::find_if(inputs, &Tensor::has_value);
  if (live == inputs.end()) return Internal("every input is dead");
  args.output(1) = Tensor::Scalar(static_cast<int32_t>(live - inputs.begin()));
  return Assign(args.output(0), (*live)->Retained());
}

// Shapes are inferred in one sweep, so none may travel along a back edge.
absl::Status UnknownShape(OpContext& /*op*/) { return absl::OkStatus(); }

absl::Status RunNothing(const KernelArgs& /*args*/) { return absl::OkStatus(); }

}  // namespace

void RegisterDataflowOps(OpTable& ops) {
  ops.Needs({"While"});
  const auto add = [&](std::string signature, ShapeRule shape, KernelFactory kernel = nullptr) {
    ops.Add({.signature = std::move(signature),
             .traits = kAssignsOutputs | kAcceptsUnranked,
             .shape = std::move(shape),
             .kernel = std::move(kernel)});
  };
  for (const std::string prefix : {"", "Ref"}) {
    add(prefix + "Switch(data: T, pred: bool) -> (output_false: T, output_true: T)", SwitchShape,
        Always(RunSwitch));
    add(prefix + "Merge(inputs: N * T) -> (output: T, value_index: int32)", MergeShape,
        Always(RunMerge));
    // A loop has become a While by the time that it runs.
    add(prefix + R"(Enter(data: T) -> (output: T)
            {frame_name: string, is_constant: bool = false, parallel_iterations: int = 10})",
        array::UnchangedShape);
    add(prefix + "Exit(data: T) -> (output: T)", array::UnchangedShape);
    add(prefix + "NextIteration(data: T) -> (output: T)", UnknownShape);
  }
  add("LoopCond(input: bool) -> (output: bool)", array::UnchangedShape);
  add("ControlTrigger() -> ()", UnknownShape, Always(RunNothing));
  // What TensorFlow lowers a Case to.
  add("_SwitchN(data: T, output_index: int32) -> (outputs: num_outs * T)", SwitchShape,
      Always(RunSwitch));
}

}  // namespace planish::flow
