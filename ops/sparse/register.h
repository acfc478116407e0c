// Ops on sparse tensors, each of which is three dense ones: indices, values and shape.
#pragma once

#include "ops/op.h"

namespace planish {
namespace sparse {

void RegisterCountOps(OpTable& ops);
void RegisterDenseOps(OpTable& ops);
void RegisterMergeOps(OpTable& ops);
void RegisterRearrangeOps(OpTable& ops);
void RegisterReduceOps(OpTable& ops);
void RegisterSetOps(OpTable& ops);
void RegisterSliceOps(OpTable& ops);

}  // namespace sparse

inline constexpr OpGroup kSparseOps[] = {
    sparse::RegisterCountOps,     sparse::RegisterDenseOps,  sparse::RegisterMergeOps,
    sparse::RegisterRearrangeOps, sparse::RegisterReduceOps, sparse::RegisterSetOps,
    sparse::RegisterSliceOps,
};

}  // namespace planish
