#include "ops/support/irregular/element_runs.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "core/status.h"
#include "core/strided_copy.h"

namespace planish {

bool ElementsAreEqual(const Tensor& a, int64_t a_start, const Tensor& b, int64_t b_start,
                      int64_t count) {
  if (a.dtype() == DType::kString) {
    return std::equal(a.data<std::string>() + a_start, a.data<std::string>() + a_start + count,
                      b.data<std::string>() + b_start);
  }
  const size_t size = ElementSize(a.dtype());
  return std::memcmp(a.raw() + a_start * size, b.raw() + b_start * size, count * size) == 0;
}

absl::StatusOr<Tensor> Repeated(const Tensor& pattern, Shape shape) {
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(pattern.dtype(), std::move(shape)));
  if (result.size() == 0) return result;
  result.CopyFrom(pattern, 0, 0, pattern.size());
  for (int64_t filled = pattern.size(); filled < result.size(); filled *= 2) {
    result.CopyFrom(result, 0, filled, std::min(filled, result.size() - filled));
  }
  return result;
}

absl::StatusOr<Tensor> Broadcast(const Tensor& input, const Shape& shape) {
  if (input.size() == shape.num_elements()) return input.Reshaped(shape);
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(input.dtype(), shape));
  StridedCopy(StridedView::Dense(input.shape().dims()).BroadcastTo(shape.dims()))
      .Run(input, result);
  return result;
}

}  // namespace planish
