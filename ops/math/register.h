// Elementwise ops, reductions and matmuls.
#pragma once

#include "ops/op.h"

namespace planish {

void RegisterArgExtremeOps(OpTable& ops);
void RegisterArithmeticOps(OpTable& ops);
void RegisterBincountOps(OpTable& ops);
void RegisterCastOps(OpTable& ops);
void RegisterComparisonOps(OpTable& ops);
void RegisterComplexOps(OpTable& ops);
void RegisterCrossOps(OpTable& ops);
void RegisterDivisionOps(OpTable& ops);
void RegisterEinsumOps(OpTable& ops);
void RegisterIntegralOps(OpTable& ops);
void RegisterLogicOps(OpTable& ops);
void RegisterMatMulOps(OpTable& ops);
void RegisterPowerOps(OpTable& ops);
void RegisterReduceOps(OpTable& ops);
void RegisterRoundingOps(OpTable& ops);
void RegisterScanOps(OpTable& ops);
void RegisterSegmentOps(OpTable& ops);
void RegisterSelectOps(OpTable& ops);
void RegisterSpecialOps(OpTable& ops);
void RegisterTranscendentalOps(OpTable& ops);

inline constexpr OpGroup kMathOps[] = {
    RegisterArgExtremeOps, RegisterArithmeticOps, RegisterBincountOps, RegisterCastOps,
    RegisterComparisonOps, RegisterComplexOps,    RegisterCrossOps,    RegisterDivisionOps,
    RegisterEinsumOps,     RegisterIntegralOps,   RegisterLogicOps,    RegisterMatMulOps,
    RegisterPowerOps,      RegisterReduceOps,     RegisterRoundingOps, RegisterScanOps,
    RegisterSegmentOps,    RegisterSelectOps,     RegisterSpecialOps,  RegisterTranscendentalOps,
};

}  // namespace planish
