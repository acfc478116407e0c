// Checks the rules of program.h. Whatever breaks one is a bug of ours, so errors are kInternal.
#pragma once

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "primitives/program.h"

namespace planish::prim {

// An error names the instruction as the text form does.
absl::Status Verify(const Program& program);

// The rules that loop nests share with primitives.
absl::Status CheckElementwise(Opcode opcode, absl::Span<const DType> operands, DType result);
absl::Status CheckCombiner(Opcode combiner, DType dtype);
absl::Status CheckMatrix(const Matrix& matrix);
absl::Status CheckEncode(const Encode& encode, const TensorType& weights);
absl::Status CheckDecode(const Decode& decode, DType codes);
// Every element that the view selects must be among the first `size`.
absl::Status CheckBounds(const StridedView& view, int64_t size);

}  // namespace planish::prim
