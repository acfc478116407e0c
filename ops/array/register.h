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

inline constexpr OpGroup kArrayOps[] = {
    array::RegisterBitcastOps,       array::RegisterBroadcastOps,
    array::RegisterCheckNumericsOps, array::RegisterConcatOps,
    array::RegisterDiagonalOps,      array::RegisterDynamicSliceOps,
    array::RegisterFillOps,          array::RegisterGatherOps,
    array::RegisterOneHotOps,        array::RegisterPadOps,
    array::RegisterPartitionOps,     array::RegisterRangeOps,
    array::RegisterReshapeOps,       array::RegisterRollOps,
    array::RegisterSearchOps,        array::RegisterShapeOps,
    array::RegisterSliceOps,         array::RegisterSpaceToBatchOps,
    array::RegisterSpaceToDepthOps,  array::RegisterSplitOps,
    array::RegisterStridedSliceOps,  array::RegisterTensorScatterOps,
    array::RegisterTopKOps,          array::RegisterTransposeOps,
    array::RegisterUniqueOps,        array::RegisterUnravelIndexOps,
    array::RegisterWhereOps,
};

}  // namespace planish
