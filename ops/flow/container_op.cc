#include "ops/flow/container_op.h"

#include "core/status.h"
#include "graph/control_flow.h"
#include "ops/array/shape_rules.h"

namespace planish::flow {

void Add(OpTable& ops, ContainerOp op) {
  auto rule = [checks = std::move(op.checks),
               shapes = std::move(op.shapes)](OpContext& context) -> absl::Status {
    for (const auto& [input, name, rank] : checks) {
      RETURN_IF_ERROR(rank == RankCheck::kAtLeastVector
                          ? array::CheckMinRank(context, input, name, 1)
                          : array::CheckRank(context, input, name, rank));
    }
    for (int i = 0; i < std::ssize(shapes); ++i) context.set_output_shape(i, shapes[i]);
    return ProvenShapes(context);
  };
  ops.Add({.signature = std::move(op.signature),
           .traits = op.traits | kAssignsOutputs | kAcceptsUnranked,
           .shape = std::move(rule),
           .kernel = std::move(op.kernel),
           .alias_of = std::move(op.alias_of)});
}

KernelFactory Always(absl::Status (*run)(const KernelArgs&)) {
  return [run](const KernelSetup&) { return Kernel{run}; };
}

KernelFactory WithOutputDType(absl::Status (*run)(DType, const KernelArgs&), int index) {
  return [run, index](const KernelSetup& op) {
    return Kernel{std::bind_front(run, op.output_dtype(index))};
  };
}

absl::Status Assign(Tensor& output, absl::StatusOr<Tensor> value) {
  ASSIGN_OR_RETURN(output, std::move(value));
  return absl::OkStatus();
}

}  // namespace planish::flow
