// Fixes a model's input to one value or one shape, so that the passes can build on it.
#pragma once

#include <string>

#include "graph/model.h"

namespace planish {

// What the graph declares of a tensor, named as "node" or "node:port".
absl::StatusOr<TensorType> TypeOfTensor(const Model& model, const std::string& tensor);

// The tensor becomes a constant, and stops being an input of any signature.
absl::Status PinValue(Model& model, const std::string& tensor, const Tensor& value);

// The tensor becomes a placeholder, if it is not one, of this shape as far as that is known.
absl::Status PinShape(Model& model, const std::string& tensor, const Shape& shape);

}  // namespace planish
