// The host's ops, among the built-in ones.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/op_def.h"
#include "planish/custom_op.h"

namespace planish {

// Leaves out those that have a decomposition.
absl::StatusOr<std::shared_ptr<const OpRegistry>> OpsWith(const std::vector<v1::CustomOp>& custom);

}  // namespace planish
