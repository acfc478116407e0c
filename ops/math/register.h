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

inline void RegisterMathOps(OpTable& ops) {
  RegisterArgExtremeOps(ops);
  RegisterArithmeticOps(ops);
  RegisterBincountOps(ops);
  RegisterCastOps(ops);
  RegisterComparisonOps(ops);
  RegisterComplexOps(ops);
  RegisterCrossOps(ops);
  RegisterDivisionOps(ops);
  RegisterEinsumOps(ops);
  RegisterIntegralOps(ops);
  RegisterLogicOps(ops);
  RegisterMatMulOps(ops);
  RegisterPowerOps(ops);
  RegisterReduceOps(ops);
  RegisterRoundingOps(ops);
  RegisterScanOps(ops);
  RegisterSegmentOps(ops);
  RegisterSelectOps(ops);
  RegisterSpecialOps(ops);
  RegisterTranscendentalOps(ops);
}

}  // namespace planish
