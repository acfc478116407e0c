// The types of tensors, as JSON.
#pragma once

#include <string>

#include "absl/types/span.h"
#include "core/tensor.h"
#include "formats/planish/container.h"
#include "formats/report/json.h"

namespace planish {

// "name", "dtype" and "shape". An unknown rank or dimension is null.
Json::Members DescribeTensor(const std::string& name, const TensorType& type);

// For each set its "signature" and "inputs". An input also has "dimension_names", with a null for
// each dimension that is not free.
Json DescribeCompiledShapes(absl::Span<const CompiledShapes> sets);

}  // namespace planish
