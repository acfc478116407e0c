// If, Case and While, and the small ops that TensorFlow writes around them.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "ops/flow/container_op.h"
#include "ops/flow/register.h"
#include "ops/support/allocating.h"

namespace planish::flow {
namespace {

using Branches = std::vector<Callee*>;

absl::StatusOr<Branches> FindBranches(const KernelSetup& op,
                                      absl::Span<const FunctionRef> functions) {
  Branches branches;
  for (const FunctionRef& function : functions) {
    ASSIGN_OR_RETURN(branches.emplace_back(), op.FindCallee(function));
  }
  return branches;
}

absl::Status RunBranch(Callee& branch, const KernelArgs& args) {
  absl::InlinedVector<Tensor, 4> arguments;
  for (int i = 1; i < std::ssize(args.inputs()); ++i) arguments.push_back(args.TakeInput(i));
  return branch.CallConsuming(absl::MakeSpan(arguments), args.outputs(), args.context());
}

absl::StatusOr<Kernel> IfKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(const Branches branches,
                   FindBranches(op, {op.attrs().Get<FunctionRef>("else_branch"),
                                     op.attrs().Get<FunctionRef>("then_branch")}));
  return Kernel{[branches](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(const bool truth, TruthOf(args.input(0)));
    return RunBranch(*branches[truth ? 1 : 0], args);
  }};
}

absl::StatusOr<Kernel> CaseKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(const Branches branches,
                   FindBranches(op, op.attrs().ListOf<FunctionRef>("branches")));
  return Kernel{[branches](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(const int index, CaseOf(args.input(0), static_cast<int>(branches.size())));
    return RunBranch(*branches[index], args);
  }};
}

absl::Status RunWhile(Callee* cond, Callee* body, const KernelArgs& args) {
  std::vector<Tensor> variables(args.inputs().size());
  std::vector<Tensor*> pointers;
  for (int i = 0; i < std::ssize(variables); ++i) {
    ASSIGN_OR_RETURN(variables[i], args.TakeInput(i).Retained());
    pointers.push_back(&variables[i]);
  }
  const RunContext& context = args.context();
  while (true) {
    Poll();
    Tensor verdict;
    RETURN_IF_ERROR(cond->Call(pointers, {&verdict}, context));
    ASSIGN_OR_RETURN(const bool goes_on, TruthOf(verdict));
    if (!goes_on) break;
    RETURN_IF_ERROR(body->CallConsuming(absl::MakeSpan(variables), pointers, context));
  }
  for (int i = 0; i < std::ssize(variables); ++i) args.output(i) = std::move(variables[i]);
  return absl::OkStatus();
}

absl::StatusOr<Kernel> WhileKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(Callee * cond, op.FindCallee(op.attrs().Get<FunctionRef>("cond")));
  ASSIGN_OR_RETURN(Callee * body, op.FindCallee(op.attrs().Get<FunctionRef>("body")));
  RETURN_IF_ERROR(cond->PlanAhead());
  RETURN_IF_ERROR(body->PlanAhead());
  return Kernel{std::bind_front(RunWhile, cond, body)};
}

absl::Status RunToBool(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const bool truth, TruthOf(args.input(0)));
  args.output() = Tensor::Scalar(truth);
  return absl::OkStatus();
}

// What one branch returns in place of a value that only the other has. Nothing should read it.
absl::Status FakeParamShape(OpContext& op) {
  Dims dims = op.attrs().Get<Shape>("shape").dims();
  std::ranges::replace(dims, kUnknownDim, 0);
  op.set_output_shape(0, Shape(dims));
  return absl::OkStatus();
}

absl::StatusOr<Kernel> FakeParamKernel(const KernelSetup& op) {
  return Kernel{[dtype = op.output_dtype(), shape = op.output_shape()](const KernelArgs& args) {
    return Assign(args.output(), Zeros(dtype, shape.dims()));
  }};
}

// The branch that a Case has for this kind of device, or else one past the last.
absl::StatusOr<Kernel> DeviceIndexKernel(const KernelSetup& op) {
  const std::vector<std::string> names = op.attrs().ListOf<std::string>("device_names");
  const auto index = static_cast<int32_t>(std::ranges::find(names, "CPU") - names.begin());
  return Kernel{[index = Tensor::Scalar(index)](const KernelArgs& args) {
    args.output() = index;
    return absl::OkStatus();
  }};
}

}  // namespace

void RegisterFunctionalOps(OpTable& ops) {
  // Whether one has effects depends on its functions, not on which form it uses.
  const auto add = [&](const std::string& name, const char* rest, const KernelFactory& kernel) {
    Add(ops, {.signature = name + rest, .traits = kControlFlow, .kernel = kernel});
    Add(ops, {.signature = "Stateless" + name + rest,
              .traits = kControlFlow,
              .kernel = kernel,
              .alias_of = name});
  };
  add("If", R"((cond: Tcond, input: list(Tin)) -> (output: list(Tout))
          {then_branch: func, else_branch: func, output_shapes: list(shape) = []})",
      IfKernel);
  add("Case", R"((branch_index: int32, input: list(Tin)) -> (output: list(Tout))
          {branches: list(func), output_shapes: list(shape) = []})",
      CaseKernel);
  add("While", R"((input: list(T)) -> (output: list(T)) {cond: func, body: func,
          output_shapes: list(shape) = [], parallel_iterations: int = 10})",
      WhileKernel);
  Add(ops, {.signature = "ToBool(input: T) -> (output: bool)",
            .shapes = {Shape()},
            .kernel = Always(RunToBool)});
  Add(ops, {.signature = "DeviceIndex() -> (index: int32) {device_names: list(string)}",
            .traits = kStateful,
            .shapes = {Shape()},
            .kernel = DeviceIndexKernel});
  ops.Add({.signature = "FakeParam() -> (output: dtype) {shape: shape}",
           .traits = kAssignsOutputs,
           .shape = FakeParamShape,
           .kernel = FakeParamKernel});
}

}  // namespace planish::flow
