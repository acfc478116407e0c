#include "ops/support/elementwise.h"

#include <array>
#include <utility>

#include "core/status.h"
#include "core/strided_copy.h"
#include "graph/node.h"
#include "ops/support/broadcast.h"

namespace planish {
namespace {

using Arrays = std::vector<prim::Array>;

std::array<const void*, BroadcastLoop::kMaxInputs> ElementsOfInputs(const KernelArgs& args) {
  std::array<const void*, BroadcastLoop::kMaxInputs> elements{};
  for (size_t i = 0; i < args.inputs().size(); ++i) elements[i] = args.inputs()[i]->raw();
  return elements;
}

// Strings can't pass through BroadcastLoop's buffers, so whole inputs are broadcast instead.
Kernel StringKernel(const OpContext& op, Loop loop, absl::Span<const Dims> input_dims) {
  Kernel kernel{[loop = std::move(loop)](const KernelArgs& args) {
    loop.run(ElementsOfInputs(args).data(), args.output().mutable_raw(), args.output().size());
    return absl::OkStatus();
  }};
  return OnBroadcastInputs(op, std::move(kernel), input_dims);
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
  if (op.input_dtype(op.num_inputs() - 1) == DType::kString) {
    return StringKernel(op, std::move(loop), input_dims);
  }
  std::vector<TensorType> inputs;
  inputs.reserve(op.num_inputs());
  for (int i = 0; i < op.num_inputs(); ++i) {
    inputs.push_back(
        {op.input_dtype(i), input_dims.empty() ? op.input_shape(i) : Shape(input_dims[i])});
  }
  BroadcastLoop plan(std::move(loop), inputs, {op.output_dtype(), op.output_shape()});
  return {[plan = std::move(plan)](const KernelArgs& args) {
    plan.Run(ElementsOfInputs(args), args.output().mutable_raw(), args.pool());
    return absl::OkStatus();
  }};
}

Kernel OnBroadcastInputs(const OpContext& op, Kernel kernel, absl::Span<const Dims> input_dims) {
  std::vector<StridedCopy> broadcasts;
  for (int i = 0; i < op.num_inputs(); ++i) {
    const Dims& dims = input_dims.empty() ? op.input_shape(i).dims() : input_dims[i];
    broadcasts.emplace_back(StridedView::Dense(dims).BroadcastTo(op.output_shape().dims()));
  }
  kernel.run = [run = std::move(kernel.run), broadcasts](const KernelArgs& args) -> absl::Status {
    const Tensor& output = args.output();
    absl::InlinedVector<Tensor, 4> expanded(broadcasts.size());
    absl::InlinedVector<const Tensor*, 4> inputs(args.inputs().begin(), args.inputs().end());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]->size() == output.size()) continue;
      ASSIGN_OR_RETURN(expanded[i], Tensor::Allocate(inputs[i]->dtype(), output.shape()));
      broadcasts[i].Run(*inputs[i], expanded[i]);
      inputs[i] = &expanded[i];
    }
    return run(KernelArgs(inputs, args.outputs(), args.scratch(), args.context()));
  };
  return kernel;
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
  OpSpec spec{std::move(signature), traits | kElementwise, BroadcastShape,
              ElementwiseKernel(loops)};
  spec.trait_rule = [loops](const Node& node) -> Traits {
    // A string result may grow over the limit on characters.
    const bool is_safe = IsPlainData(node.output()->dtype()) &&
                         loops.Find(WidenedFloat(node.input(0)->dtype())).ok();
    return is_safe ? kInfallible : Traits{0};
  };
  if (!lower) return spec;
  spec.lower =
      LowerViaFloat32([loops, lower = std::move(lower)](const LoweringContext& op) -> Arrays {
        const absl::Status status = loops.Find(op.input_dtype(0)).status();
        if (status.ok()) return lower(op);
        op.builder().Refuse(status.message());
        return {};
      });
  return spec;
}

OpSpec FallibleOnIntegers(OpSpec spec) {
  spec.trait_rule = [rule = std::move(spec.trait_rule)](const Node& node) {
    return rule(node) & ~(IsInteger(node.output()->dtype()) ? kInfallible : Traits{0});
  };
  return spec;
}

}  // namespace planish
