// Ops that make, move and pick elements without doing arithmetic on them.
#pragma once

#include "ops/op.h"

namespace planish {
namespace array {

void RegisterBitcastOps(OpTable& ops);
void RegisterBroadcastOps(OpTable& ops);
void RegisterCheckNumericsOps(OpTable& ops);
void RegisterConcatOps(OpTable& ops);
void RegisterDiagonalOps(OpTable& ops);
void RegisterDynamicSliceOps(OpTable& ops);
void RegisterFillOps(OpTable& ops);
void RegisterGatherOps(OpTable& ops);
void RegisterOneHotOps(OpTable& ops);
void RegisterPadOps(OpTable& ops);
void RegisterPartitionOps(OpTable& ops);
void RegisterRangeOps(OpTable& ops);
void RegisterReshapeOps(OpTable& ops);
void RegisterRollOps(OpTable& ops);
void RegisterSearchOps(OpTable& ops);
void RegisterShapeOps(OpTable& ops);
void RegisterSliceOps(OpTable& ops);
void RegisterSpaceToBatchOps(OpTable& ops);
void RegisterSpaceToDepthOps(OpTable& ops);
void RegisterSplitOps(OpTable& ops);
void RegisterStridedSliceOps(OpTable& ops);
void RegisterTensorScatterOps(OpTable& ops);
void RegisterTopKOps(OpTable& ops);
void RegisterTransposeOps(OpTable& ops);
void RegisterUniqueOps(OpTable& ops);
void RegisterUnravelIndexOps(OpTable& ops);
void RegisterWhereOps(OpTable& ops);

}  // namespace array

inline void RegisterArrayOps(OpTable& ops) {
  array::RegisterBitcastOps(ops);
  array::RegisterBroadcastOps(ops);
  array::RegisterCheckNumericsOps(ops);
  array::RegisterConcatOps(ops);
  array::RegisterDiagonalOps(ops);
  array::RegisterDynamicSliceOps(ops);
  array::RegisterFillOps(ops);
  array::RegisterGatherOps(ops);
  array::RegisterOneHotOps(ops);
  array::RegisterPadOps(ops);
  array::RegisterPartitionOps(ops);
  array::RegisterRangeOps(ops);
  array::RegisterReshapeOps(ops);
  array::RegisterRollOps(ops);
  array::RegisterSearchOps(ops);
  array::RegisterShapeOps(ops);
  array::RegisterSliceOps(ops);
  array::RegisterSpaceToBatchOps(ops);
  array::RegisterSpaceToDepthOps(ops);
  array::RegisterSplitOps(ops);
  array::RegisterStridedSliceOps(ops);
  array::RegisterTensorScatterOps(ops);
  array::RegisterTopKOps(ops);
  array::RegisterTransposeOps(ops);
  array::RegisterUniqueOps(ops);
  array::RegisterUnravelIndexOps(ops);
  array::RegisterWhereOps(ops);
}

}  // namespace planish
