// Weights in the narrow forms that dot instructions read.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/tensor.h"
#include "primitives/program.h"

namespace planish::prim {

// The 2-norm to which an int16 row is scaled. It keeps each element in range, with room for
// rounding. Columns take what is left of an int32, so by Cauchy-Schwarz no sum overflows.
inline constexpr double kInt16RowNorm = 32760;
// Beyond this K an int16 row has too few bits for each element, and an int8 sum could overflow.
inline constexpr int64_t kMaxNarrowK = 1 << 15;
// With a shorter K, floats that are codes already are multiplied as fast in float32.
inline constexpr int64_t kMinCodedK = 24;
// Keeps a scale's inverse finite, and what is flushed to zero far below one step.
inline constexpr double kMinScale = 0x1p-100;
// How many values a Decode has.
inline constexpr int64_t kCodesOfByte = 256;

// The type of what `encode` gives.
TensorType EncodedType(const Encode& encode);

// The tensor's memory, as elements of another type of the same size.
Tensor Reinterpreted(Tensor codes, DType dtype);

// `weights` are the operand of `encode`.
absl::StatusOr<Tensor> EncodeWeights(const Tensor& weights, const Encode& encode);
// `codes` are the operand of `decode`.
absl::StatusOr<Tensor> DecodeWeights(const Tensor& codes, const Decode& decode);

}  // namespace planish::prim
