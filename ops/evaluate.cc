#include "ops/evaluate.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/character_meter.h"
#include "core/status.h"
#include "ops/op.h"
#include "ops/tensor_sizes.h"

namespace planish {
namespace {

const KernelFactory* FindKernelFactory(const Node& node) {
  const auto* op = dynamic_cast<const Op*>(&node.op());
  return op != nullptr && op->make_kernel ? &op->make_kernel : nullptr;
}

Kernel CountingCharacters(Kernel kernel) {
  kernel.run = [run = std::move(kernel.run)](const KernelArgs& args) {
    RETURN_IF_ERROR(CharacterMeter::Around([&] { return run(args); }));
    for (const Tensor* output : args.outputs()) RETURN_IF_ERROR(output->ChargeCharacters());
    return absl::OkStatus();
  };
  return kernel;
}

}  // namespace

bool IsRunnable(const Node& node) {
  return node.Has(kConstant | kView) || FindKernelFactory(node) != nullptr;
}

absl::StatusOr<Kernel> MakeKernel(const Node& node, absl::Span<const Operand> operands,
                                  TypeVector output_types, CalleeTable& callees) {
  const KernelFactory* factory = FindKernelFactory(node);
  if (factory == nullptr) return Unimplemented("op ", node.op().name(), " is not supported");
  RETURN_IF_ERROR(CheckTensorSizes(operands, output_types));
  const OpContext context(node.attrs(), operands, absl::MakeSpan(output_types));
  ASSIGN_OR_RETURN(Kernel kernel,
                   (*factory)(KernelSetup(context, node.origins().front(), callees)));
  // Calls and control flow only hand on what other kernels have made.
  const bool makes_strings =
      std::ranges::count(output_types, DType::kString, &TensorType::dtype) > 0 &&
      !node.Has(kCall | kControlFlow);
  return makes_strings ? CountingCharacters(std::move(kernel)) : std::move(kernel);
}

absl::Status EvaluateNode(const Node& node, absl::Span<const Tensor* const> inputs,
                          absl::Span<Tensor* const> outputs, CalleeTable& callees,
                          const RunContext& context) {
  if (node.Has(kConstant)) {
    *outputs[0] = *node.output()->constant();
    return absl::OkStatus();
  }
  const OperandList operands = OperandsOf(inputs);
  ASSIGN_OR_RETURN(const TypeVector types, InferTypes(node, operands));
  if (node.Has(kView)) {
    for (size_t i = 0; i < outputs.size(); ++i) *outputs[i] = inputs[i]->Reshaped(types[i].shape);
    return absl::OkStatus();
  }

  ASSIGN_OR_RETURN(const Kernel kernel, MakeKernel(node, operands, types, callees));
  for (size_t i = 0; i < outputs.size(); ++i) {
    *outputs[i] = Tensor();
    if (!types[i].is_static() || node.Has(kAssignsOutputs)) continue;
    ASSIGN_OR_RETURN(*outputs[i], Tensor::Allocate(types[i].dtype, types[i].shape));
  }
  std::shared_ptr<std::byte> scratch;
  if (kernel.scratch_bytes > 0) {
    ASSIGN_OR_RETURN(scratch, AllocateBuffer(kernel.scratch_bytes));
  }
  return kernel.run(KernelArgs(inputs, outputs, scratch.get(), context));
}

}  // namespace planish
