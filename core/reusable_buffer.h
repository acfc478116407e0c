// Memory for a tensor that its successor may overwrite or extend, such as a decoder's cache. No
// other memory is reused, so a feed or a mapped file is never written. Plain data only.
#pragma once

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish {

// An uninitialized tensor in a reusable buffer.
absl::StatusOr<Tensor> AllocateReusable(const TensorType& type);

// Whether the tensor starts a reusable buffer.
bool IsReusable(const Tensor& tensor);

// Whether at most `count` handles refer to the tensor's memory. If so, all that other threads read
// through handles that they have since dropped is over.
bool HasAtMostOwners(const Tensor& tensor, int count);

// A tensor of `type`, which is no smaller than `prefix`. If the memory after `prefix` is unclaimed,
// it starts with the very elements of `prefix`, whose readers notice nothing. Otherwise it is new
// and uninitialized, and a buffer that was outgrown doubles.
absl::StatusOr<Tensor> Extend(const Tensor& prefix, const TensorType& type);

}  // namespace planish
