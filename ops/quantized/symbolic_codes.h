// What codes.h computes for kernels, for lowerings. Each step rounds as its namesake there does.
#pragma once

#include <vector>

#include "ops/op.h"
#include "ops/quantized/codes.h"
#include "ops/quantized/symbol.h"

namespace planish::quantized::symbolic {

// Whether inputs [first, end) and the output are quantized. If not, it refuses the op.
bool HasCodes(const LoweringContext& op, int first, int end);
// Quantized codes come as the plain integers with their bits.
Symbol Input(const LoweringContext& op, int index);
// A bound for each slice of input 0 along `axis`, ready to broadcast.
Symbol BoundsAlong(const LoweringContext& op, int index, int64_t axis);
// The other way: whole numbers as the codes of output 0.
prim::Array Output(const LoweringContext& op, const Symbol& codes);

struct Range {
  static Range OfInputs(const LoweringContext& op, int first);
  // Appends the bounds to an op's other results.
  std::vector<prim::Array> After(std::vector<prim::Array> results) const;

  Symbol width() const { return max - min; }
  Symbol is_point() const { return Equal(min, max); }

  Symbol min;
  Symbol max;
};

// To a signed integer type, or to one of under 32 bits.
Symbol Saturated(const Symbol& x, DType dtype);

// The factor that takes `bound` to `code`, or the largest float32 if their signs differ.
Symbol ScaleToReach(const Symbol& code, const Symbol& bound);

// Its codes are float64.
struct PreciseScale {
  Symbol ToFloat(const Symbol& code) const;
  Symbol ToUnclampedCode(const Symbol& x) const;
  Symbol ToCode(const Symbol& x) const;
  Symbol zero() const { return range.min.Like(0); }

  Range range;
  Codes codes;
};

// As Dequantizer and Quantizer, which gives int32.
Symbol Dequantize(const Symbol& code, const Range& range, Codes codes);
Symbol Quantize(const Symbol& x, const Range& range, Codes codes);

}  // namespace planish::quantized::symbolic
