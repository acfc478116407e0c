// Tensors whose elements the C caller may write.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/tensor.h"
#include "planish/c_api.h"

struct TF_Tensor {
  planish::TensorType type;
  // Strings are TF_TString.
  std::shared_ptr<void> data;
  size_t bytes = 0;
};

namespace planish::c {

// A negative `num_dims` stands for an unknown rank.
absl::StatusOr<Shape> ShapeFromC(const int64_t* dims, int num_dims);

// Borrows numbers, and copies strings.
absl::StatusOr<Tensor> FromC(const TF_Tensor* tensor);
// Shares numbers, and copies strings.
absl::StatusOr<std::unique_ptr<TF_Tensor>> ShareWithC(Tensor tensor);
// Nothing else sees what the caller writes.
absl::StatusOr<std::unique_ptr<TF_Tensor>> ToC(Tensor tensor);

}  // namespace planish::c
