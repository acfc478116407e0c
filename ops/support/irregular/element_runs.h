// Moves runs of consecutive elements of any dtype.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish {

// Numbers compare by their bits.
bool ElementsAreEqual(const Tensor& a, int64_t a_start, const Tensor& b, int64_t b_start,
                      int64_t count);

// A new tensor that repeats `pattern`, whose size divides its own.
absl::StatusOr<Tensor> Repeated(const Tensor& pattern, Shape shape);
// By NumPy's rule, which must allow it. The result may share the input's elements.
absl::StatusOr<Tensor> Broadcast(const Tensor& input, const Shape& shape);

// Takes the elements over without copying them.
template <typename T>
Tensor AdoptVector(std::vector<T> elements) {
  elements.reserve(1);  // Even an empty tensor has an address.
  auto owner = std::make_shared<std::vector<T>>(std::move(elements));
  return Tensor::Wrap(kDTypeOf<T>, {std::ssize(*owner)}, owner->data(), owner);
}

}  // namespace planish
