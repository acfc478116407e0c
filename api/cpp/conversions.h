// Between the public types and the private ones of the same names.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "api/cpu/guard.h"
#include "core/tensor.h"
#include "graph/attr.h"
#include "planish/custom_op.h"
#include "planish/model.h"

namespace planish {

inline v1::Status ToPublic(const absl::Status& status) {
  if (status.ok()) return {};
  return {static_cast<v1::Code>(status.code()), std::string(status.message())};
}
absl::Status FromPublic(const v1::Status& status);

// What a public function returns for this work.
template <typename T, typename Work>
v1::Result<T> PublicResult(Work work) {
  absl::StatusOr<T> result = Guarded([&]() -> absl::StatusOr<T> { return work(); });
  if (!result.ok()) return ToPublic(result.status());
  return *std::move(result);
}

inline v1::DType ToPublic(DType dtype) { return static_cast<v1::DType>(dtype); }
inline DType FromPublic(v1::DType dtype) { return static_cast<DType>(dtype); }

v1::Shape ToPublic(const Shape& shape);
// It may have free dimensions.
absl::StatusOr<Shape> FromPublic(const v1::Shape& shape);

// The result shares the elements, and keeps them alive.
v1::Tensor ToPublic(const Tensor& tensor);
// The result borrows the elements, so `tensor` must outlive it.
absl::StatusOr<Tensor> FromPublic(const v1::Tensor& tensor);

// Borrows the elements too.
absl::StatusOr<std::map<std::string, Tensor>> FromPublic(
    const std::map<std::string, v1::Tensor>& tensors);

v1::TensorInfo ToPublic(std::string name, const TensorType& type);

// Leaves out the attributes that have no public form.
v1::Attrs ToPublic(const AttrMap& attrs);
// Only edit::FitAttrs can tell a shape from a list, and a float from an integer.
absl::StatusOr<AttrMap> FromPublic(const v1::Attrs& attrs);

}  // namespace planish
