// Calls of the model's functions.

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "ops/structure/register.h"

namespace planish {
namespace {

absl::StatusOr<Kernel> CallKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(Callee * callee, op.FindCallee(op.attrs().Get<FunctionRef>("f")));
  RETURN_IF_ERROR(callee->PlanAhead());
  return Kernel{[callee](const KernelArgs& args) {
    absl::InlinedVector<Tensor, 4> arguments;
    for (int i = 0; i < std::ssize(args.inputs()); ++i) arguments.push_back(args.TakeInput(i));
    return callee->CallConsuming(absl::MakeSpan(arguments), args.outputs(), args.context());
  }};
}

}  // namespace

void RegisterCallOps(OpTable& ops) {
  // Whether a call has effects depends on its function, not on which of these it uses.
  for (const char* name : {"PartitionedCall", "StatefulPartitionedCall"}) {
    ops.Add({.signature = absl::StrCat(name, R"((args: list(Tin)) -> (output: list(Tout)) {f: func,
                 config: string = "", config_proto: string = "", executor_type: string = ""})"),
             .traits = kCall | kAssignsOutputs | kAcceptsUnranked,
             .shape = ProvenShapes,
             .kernel = CallKernel});
  }
  // It has no kernel, since loading a model turns it into a call.
  ops.Add({.signature = R"(XlaCallModule(args: list(Tin)) -> (output: list(Tout)) {version: int,
               module: string, Sout: list(shape), dim_args_spec: list(string) = [],
               platforms: list(string) = [], function_list: list(func) = [],
               has_token_input_output: bool = false, disabled_checks: list(string) = []})",
           .traits = kStateful});
  // Ours: `f` is to be compiled. Its shapes are static, and the planner gives it its kernel.
  ops.Add({.signature = "_Cluster(args: list(Tin)) -> (output: list(Tout)) {f: func}",
           .traits = kCall});
}

}  // namespace planish
