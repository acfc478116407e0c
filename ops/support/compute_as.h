// Lets the kernel or lowering for one element type serve others, by converting around it.
#pragma once

#include <functional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/summation.h"
#include "ops/kernel.h"
#include "ops/op.h"

namespace planish {

// A KernelFactory that calls no function of the model.
using LeafKernelFactory = std::function<absl::StatusOr<Kernel>(const OpContext&)>;

// Sets up `make` as if each input and output had the dtype that `working_type` gives for its own.
// `make` does not see the values of the inputs that are converted.
absl::StatusOr<Kernel> ComputeAs(const OpContext& op, absl::FunctionRef<DType(DType)> working_type,
                                 const LeafKernelFactory& make);

// float32 for float16 and bfloat16; any other type itself.
DType WidenedFloat(DType dtype);

// For a kernel that keeps one running total of `terms` terms: a long one is kept in float64.
absl::StatusOr<Kernel> SummingKernel(const OpContext& op, Summation summation, int64_t terms,
                                     const LeafKernelFactory& make);

// Computes 16-bit floats as float32, and rounds each output once.
LeafKernelFactory ViaFloat32(LeafKernelFactory make);
// The same for a lowering. One that only moves elements needs none of this, and keeps their bits.
Lowering LowerViaFloat32(Lowering lower);

}  // namespace planish
