// Ops on eight-bit and other quantized tensors, and ops that mimic them in floats.
// Some run on the kernels of the array, math and nn ops, which must be in the table first.
#pragma once

#include "ops/op.h"

namespace planish {
namespace quantized {

void RegisterArithmeticOps(OpTable& ops);
void RegisterBlockProductOps(OpTable& ops);
void RegisterFakeQuantOps(OpTable& ops);
void RegisterNarrowProductOps(OpTable& ops);
void RegisterNormalizationOps(OpTable& ops);
void RegisterQuantizeOps(OpTable& ops);
void RegisterQuantizeAndDequantizeOps(OpTable& ops);
void RegisterRequantizeOps(OpTable& ops);
void RegisterResizeOps(OpTable& ops);
void RegisterSelectionOps(OpTable& ops);

}  // namespace quantized

inline constexpr OpGroup kQuantizedOps[] = {
    quantized::RegisterArithmeticOps,    quantized::RegisterFakeQuantOps,
    quantized::RegisterNarrowProductOps, quantized::RegisterNormalizationOps,
    quantized::RegisterQuantizeOps,      quantized::RegisterQuantizeAndDequantizeOps,
    quantized::RegisterRequantizeOps,    quantized::RegisterResizeOps,
    quantized::RegisterSelectionOps,     quantized::RegisterBlockProductOps,
};

}  // namespace planish
