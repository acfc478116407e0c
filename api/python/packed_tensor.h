// A tensor as plain Python values, which pickle without NumPy.
#pragma once

#include <cstdint>
#include <tuple>
#include <variant>
#include <vector>

#include "api/python/casters.h"
#include "core/tensor.h"

namespace planish::python {

// TensorFlow's number for the dtype, the dimensions, and the numbers' bytes or the strings.
using PackedTensor =
    std::tuple<int, std::vector<int64_t>, std::variant<nb::bytes, std::vector<nb::bytes>>>;

PackedTensor Pack(const Tensor& tensor);
// Borrows the numbers.
Tensor Unpack(const PackedTensor& packed);

}  // namespace planish::python
