#include "runtime/exec/dynamic_kernel.h"

#include <algorithm>

#include "core/status.h"
#include "ops/evaluate.h"

namespace planish {

DynamicKernel::DynamicKernel(const Plan& plan, const Plan::Step& step)
    : node_(*step.node), operands_(step.inputs.size()) {
  const absl::StatusOr<std::vector<Port>> ports = node_.op().signature.InputPorts(node_.attrs());
  for (int i = 0; i < std::ssize(operands_); ++i) {
    const Plan::Slot& slot = plan.slots[step.inputs[i]];
    if (slot.storage == Plan::Slot::Storage::kConstant) {
      operands_[i].value = &slot.constant;
    } else if (ports.ok() && i < std::ssize(*ports) && (*ports)[i].arg->is_static) {
      static_inputs_.push_back(i);
    }
  }
  static_values_.resize(static_inputs_.size());
}

bool DynamicKernel::IsSetUpFor(absl::Span<const Tensor* const> inputs) const {
  const auto input_at = [&](int index) -> const Tensor& { return *inputs[index]; };
  return is_set_up_ && std::ranges::equal(operands_, inputs, {}, &Operand::type, &Tensor::type) &&
         std::ranges::equal(static_values_, static_inputs_, {}, {}, input_at);
}

absl::Status DynamicKernel::SetUpFor(absl::Span<const Tensor* const> inputs, CalleeTable& callees) {
  if (IsSetUpFor(inputs)) return absl::OkStatus();
  is_set_up_ = false;
  for (size_t i = 0; i < inputs.size(); ++i) operands_[i].type = inputs[i]->type();
  for (size_t i = 0; i < static_inputs_.size(); ++i) {
    ASSIGN_OR_RETURN(static_values_[i], inputs[static_inputs_[i]]->Retained());
    operands_[static_inputs_[i]].value = &static_values_[i];
  }
  ASSIGN_OR_RETURN(output_types_, InferTypes(node_, operands_));
  if (!node_.Has(kView)) {
    ASSIGN_OR_RETURN(kernel_, MakeKernel(node_, operands_, output_types_, callees));
  }
  is_set_up_ = true;
  return absl::OkStatus();
}

absl::Status DynamicKernel::MakeOutputs(const KernelArgs& args) const {
  for (int i = 0; i < std::ssize(output_types_); ++i) {
    const TensorType& type = output_types_[i];
    if (node_.Has(kView)) {
      args.output(i) = args.input(i).Reshaped(type.shape);
    } else if (type.is_static() && !node_.Has(kAssignsOutputs)) {
      ASSIGN_OR_RETURN(args.output(i), Tensor::Allocate(type.dtype, type.shape));
    }
  }
  return absl::OkStatus();
}

}  // namespace planish
