#include "examples/custom_op/soft_shrink.h"

#include <algorithm>
#include <vector>

#include "core/status.h"
#include "graph/node.h"
#include "ops/support/loop.h"

namespace example {
namespace {

using planish::Kernel;
using planish::prim::Array;
using enum planish::prim::Opcode;

// Validates, and gives the output's shape. Dimensions may be unknown here.
absl::Status InferShape(planish::OpContext& op) {
  if (!(op.attrs().Float("lower") <= op.attrs().Float("upper"))) {
    return planish::InvalidArgument("lower must not exceed upper");
  }
  op.set_output_shape(0, op.input_shape(0));
  return absl::OkStatus();
}

// Runs once for given shapes. What it returns may run many times, on many threads at once.
absl::StatusOr<Kernel> SetUpKernel(const planish::KernelSetup& op) {
  if (op.input_dtype(0) != planish::DType::kFloat32) {
    return planish::Unimplemented("there is a kernel only for float32");
  }
  const float lower = op.attrs().Float("lower");
  const float upper = op.attrs().Float("upper");
  return Kernel{[=](const planish::KernelArgs& args) {
    const auto* x = args.input(0).data<float>();
    auto* y = args.output(0).mutable_data<float>();
    const auto shrink = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) y[i] = x[i] - std::clamp(x[i], lower, upper);
    };
    args.pool().ParallelFor(args.input(0).size(), planish::kArithmeticCost, shrink);
    return absl::OkStatus();
  }};
}

// Optional. It lets the compiler fuse the op with its neighbours.
std::vector<Array> Lower(const planish::LoweringContext& op) {
  planish::prim::Builder& b = op.builder();
  const Array& x = op.input(0);
  if (x.dtype != planish::DType::kFloat32) {
    b.Refuse("only float32 is compiled");
    return {};
  }
  const Array raised = b.Binary(kMax, x, op.attrs().Float("lower"));
  return {b.Binary(kSub, x, b.Binary(kMin, raised, op.attrs().Float("upper")))};
}

planish::Traits InfallibleOnFloat32(const planish::Node& node) {
  return node.input(0)->dtype() == planish::DType::kFloat32 ? planish::kInfallible
                                                            : planish::Traits{0};
}

}  // namespace

planish::OpSpec SoftShrinkOp() {
  return {.signature = R"("Addons>Softshrink"(features: T) -> (activations: T)
                          {lower: float = -0.5, upper: float = 0.5})",
          // Lets transposes cancel across it.
          .traits = planish::kElementwise,
          .shape = InferShape,
          .kernel = SetUpKernel,
          .lower = Lower,
          // Lets it leave a loop that may make no trip.
          .trait_rule = InfallibleOnFloat32};
}

}  // namespace example
