#include "primitives/narrow_floats.h"

#include <algorithm>

#include "core/status.h"

namespace planish {

absl::StatusOr<Tensor> WidenToFloat32(const Tensor& narrow) {
  ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate(DType::kFloat32, narrow.shape()));
  VisitType(kNarrowFloats, narrow.dtype(), [&]<typename T>(T) {
    std::ranges::transform(narrow.values<T>(), wide.mutable_data<float>(), &T::Widened);
  });
  VisitType(TypeList<int8_t, uint8_t>{}, narrow.dtype(), [&]<typename T>(T) {
    std::ranges::copy(narrow.values<T>(), wide.mutable_data<float>());
  });
  return wide;
}

}  // namespace planish
