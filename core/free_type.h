// The type of a tensor whose dimensions may be free.
#pragma once

#include <vector>

#include "core/sym_int.h"
#include "core/tensor.h"

namespace planish {

struct FreeType {
  TensorType At(DimSpan symbols) const { return {dtype, Shape(dims.At(symbols))}; }

  DType dtype = DType::kUnknown;
  SymDims dims;

  bool operator==(const FreeType& other) const = default;
};

// The types of a graph's arguments. Each dimension is a constant, or a symbol plus a constant.
using ShapePattern = std::vector<FreeType>;

}  // namespace planish
