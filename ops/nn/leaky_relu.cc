// LeakyRelu and its gradient. Both scale their first input where their last is not positive.

#include <utility>

#include "ops/nn/common_shape.h"
#include "ops/nn/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/infallible.h"

namespace planish {
namespace {

using prim::Array;
using enum prim::Opcode;

absl::StatusOr<Kernel> LeakKernel(const OpContext& op) {
  Loop loop;
  VisitType(kFloats, op.output_dtype(), [&]<typename T>(T) {
    const auto leak = [slope = T(op.attrs().Float("alpha"))](T value, T feature) {
      return feature > 0 ? value : value * slope;
    };
    loop.run = [leak, last = op.num_inputs() - 1](const void* const* inputs, void* output,
                                                  int64_t count) {
      MapElements(leak, count, static_cast<T*>(output), static_cast<const T*>(inputs[0]),
                  static_cast<const T*>(inputs[last]));
    };
  });
  if (!loop.run) return NoKernelFor(op.output_dtype());
  return LoopKernel(op, std::move(loop));
}

std::vector<Array> LowerLeak(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const Array& value = op.input(0);
  if (!IsFloat(value.dtype)) {
    b.Refuse(NoKernelFor(value.dtype).message());
    return {};
  }
  return {b.Select(b.Binary(kLess, 0, op.inputs().back()), value,
                   b.Binary(kMul, value, op.attrs().Float("alpha")))};
}

}  // namespace

void RegisterLeakyReluOps(OpTable& ops) {
  const auto add = [&](const char* declaration, Traits traits) {
    ops.Add({.signature = absl::StrCat(declaration, " {alpha: float = 0.2, T: type = float32}"),
             .traits = traits,
             .shape = CommonShape,
             .kernel = ViaFloat32(LeakKernel),
             .lower = LowerViaFloat32(LowerLeak),
             .trait_rule = InfallibleFor(kFloats)});
  };
  add("LeakyRelu(features: T) -> (activations: T)", kElementwise);
  // Its inputs don't broadcast.
  add("LeakyReluGrad(gradients: T, features: T) -> (backprops: T)", kLinearDims);
}

}  // namespace planish
