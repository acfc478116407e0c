// Keeps shapes that no tensor may have away from kernels and lowerings.
#pragma once

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/op_def.h"

namespace planish {

// Fails if an operand or output is past the limit `tensor_bytes`. Kernels are set up and nodes
// lowered before anything is allocated, and their arithmetic on such a shape could overflow.
absl::Status CheckTensorSizes(absl::Span<const Operand> operands,
                              absl::Span<const TensorType> outputs);

}  // namespace planish
