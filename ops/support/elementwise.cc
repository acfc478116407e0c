#include "ops/support/elementwise.h"

#include <array>
#include <utility>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/support/broadcast.h"

namespace planish {
namespace {

using Arrays = std::vector<prim::Array>;

// Strings can't pass through BroadcastLoop's buffers, so whole inputs are broadcast instead.
Kernel StringKernel(Loop loop, absl::Span<const TensorType> inputs, const Shape& shape) {
  std::vector<StridedCopy> broadcasts;
  for (const TensorType& input : inputs) {
    broadcasts.emplace_back(StridedView::Dense(input.shape.dims()).BroadcastTo(shape.dims()));
  }
  return {[loop = std::move(loop), broadcasts](const KernelArgs& args) -> absl::Status {
    Tensor& output = args.output();
    std::array<Tensor, BroadcastLoop::kMaxInputs> expanded;
    std::array<const void*, BroadcastLoop::kMaxInputs> operands{};
    for (int i = 0; i < std::ssize(broadcasts); ++i) {
      operands[i] = args.input(i).raw();
      if (args.input(i).size() == output.size()) continue;
      ASSIGN_OR_RETURN(expanded[i], Tensor::Allocate(args.input(i).dtype(), output.shape()));
      broadcasts[i].Run(args.input(i), expanded[i]);
      operands[i] = expanded[i].raw();
    }
    loop.run(operands.data(), output.mutable_raw(), output.size());
    return absl::OkStatus();
  }};
}

}  // namespace

absl::Status BroadcastShape(OpContext& op) {
  Shape shape = op.input_shape(0);
  for (int i = 1; i < op.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, op.input_shape(i)));
  }
  op.set_output_shape(0, std::move(shape));
  return absl::OkStatus();
}

Kernel LoopKernel(const OpContext& op, Loop loop, absl::Span<const Dims> input_dims) {
  std::vector<TensorType> inputs;
  inputs.reserve(op.num_inputs());
  for (int i = 0; i < op.num_inputs(); ++i) {
    inputs.push_back(
        {op.input_dtype(i), input_dims.empty() ? op.input_shape(i) : Shape(input_dims[i])});
  }
  if (inputs.back().dtype == DType::kString) {
    return StringKernel(std::move(loop), inputs, op.output_shape());
  }
  BroadcastLoop plan(std::move(loop), inputs, {op.output_dtype(), op.output_shape()});
  return {[plan = std::move(plan)](const KernelArgs& args) {
    std::array<const void*, BroadcastLoop::kMaxInputs> operands{};
    for (size_t i = 0; i < args.inputs().size(); ++i) operands[i] = args.inputs()[i]->raw();
    plan.Run(operands, args.output().mutable_raw(), args.pool());
    return absl::OkStatus();
  }};
}

LeafKernelFactory ElementwiseKernel(LoopTable loops) {
  return ViaFloat32([loops = std::move(loops)](const OpContext& op) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(Loop loop, loops.Find(op.input_dtype(0)));
    return LoopKernel(op, std::move(loop));
  });
}

Lowering LowerTo(prim::Opcode opcode) {
  return [opcode](const LoweringContext& op) -> Arrays {
    if (op.num_inputs() == 1) return {op.builder().Unary(opcode, op.input(0))};
    return {op.builder().Binary(opcode, op.input(0), op.input(1))};
  };
}

Lowering LowerTo(prim::Array (*expression)(prim::Builder&, const prim::Array&)) {
  return [expression](const LoweringContext& op) -> Arrays {
    return {expression(op.builder(), op.input(0))};
  };
}

Lowering LowerTo(prim::Array (*expression)(prim::Builder&, const prim::Array&,
                                           const prim::Array&)) {
  return [expression](const LoweringContext& op) -> Arrays {
    return {expression(op.builder(), op.input(0), op.input(1))};
  };
}

std::string UnarySignature(absl::string_view name) {
  return absl::StrCat(name, "(x: T) -> (y: T)");
}

std::string BinarySignature(absl::string_view name) {
  return absl::StrCat(name, "(x: T, y: T) -> (z: T)");
}

OpSpec ElementwiseOp(std::string signature, const LoopTable& loops, Lowering lower, Traits traits) {
  OpSpec spec{std::move(signature), traits, BroadcastShape, ElementwiseKernel(loops)};
  if (!lower) return spec;
  spec.lower = [loops, lower = std::move(lower)](const LoweringContext& op) -> Arrays {
    const absl::Status status = loops.Find(op.input_dtype(0)).status();
    if (status.ok()) return lower(op);
    op.builder().Refuse(status.message());
    return {};
  };
  return spec;
}

}  // namespace planish
