// Checks the rules of loop_nest.h. Whatever breaks one is a bug of ours, so errors are kInternal.
#pragma once

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "jit/ir/loop_nest.h"

namespace planish::jit {

// An error names the nest, and its expression or buffer, as the text form does.
absl::Status Verify(const NestProgram& program);

// For nests that have schedules. Only those say how far a packed access reaches, so its bounds are
// left to the caller.
absl::Status VerifyNests(absl::Span<const Buffer> buffers, absl::Span<const LoopNest* const> nests,
                         absl::Span<const int> guards);

// The access's own view of its loops, against the size of its buffer.
absl::Status CheckBounds(absl::Span<const Buffer> buffers, const LoopNest& nest, AccessId id,
                         StridedView view);

}  // namespace planish::jit
