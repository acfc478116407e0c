// Makes whole ops out of elementwise loops.
#pragma once

#include <string>
#include <vector>

#include "ops/op.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"

namespace planish {

// The shape rule that broadcasts all inputs together.
absl::Status BroadcastShape(OpContext& op);

// Runs `loop` over the op's inputs, broadcast to its output. If there are `input_dims`, the inputs
// are taken to have them in place of their own.
Kernel LoopKernel(const OpContext& op, Loop loop, absl::Span<const Dims> input_dims = {});

// Runs `kernel` on copies of those inputs that have fewer elements than the output, broadcast to
// it. `input_dims` is as for LoopKernel.
Kernel OnBroadcastInputs(const OpContext& op, Kernel kernel,
                         absl::Span<const Dims> input_dims = {});

// Picks the loop for the first input's dtype.
LeafKernelFactory ElementwiseKernel(LoopTable loops);

// A single primitive on the op's one or two inputs.
Lowering LowerTo(prim::Opcode opcode);
// An expression in the op's one or two inputs.
Lowering LowerTo(prim::Array (*expression)(prim::Builder&, const prim::Array&));
Lowering LowerTo(prim::Array (*expression)(prim::Builder&, const prim::Array&, const prim::Array&));

// The usual signatures.
std::string UnarySignature(absl::string_view name);
std::string BinarySignature(absl::string_view name);

// A kElementwise op with these further `traits`. It is lowered, and kInfallible, only for the
// dtypes that it has a loop for. A caller that adds a check must take back the trait it breaks.
OpSpec ElementwiseOp(std::string signature, const LoopTable& loops, Lowering lower = nullptr,
                     Traits traits = 0);

// Makes an op fallible on integers, for a kernel that rejects some of them.
OpSpec FallibleOnIntegers(OpSpec spec);

}  // namespace planish
