// Merges functions that differ only in their names.
//
//   %a = PartitionedCall(%x) {f = @f}          %a = PartitionedCall(%x) {f = @f}
//   %b = PartitionedCall(%y) {f = @copy_of_f}  %b = PartitionedCall(%y) {f = @f}
#pragma once

#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kMergeFunctionsPass = "merge-functions";

// A function stays if one of its nodes has state of its own, such as a random stream.
absl::StatusOr<bool> MergeFunctions(Module& module, PassContext& context);

}  // namespace planish
