// The compile-time parameters of a node.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "planish/tensor.h"

namespace planish::v1 {

// A shape is a list of integers.
using Attr = std::variant<int64_t, double, bool, std::string, DType, Tensor, std::vector<int64_t>,
                          std::vector<double>, std::vector<std::string>, std::vector<DType>>;
using Attrs = std::map<std::string, Attr>;

}  // namespace planish::v1
