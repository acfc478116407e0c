#include "api/model/generated_input.h"

#include <algorithm>
#include <random>

#include "api/model/feeds.h"
#include "core/status.h"

namespace planish {

absl::StatusOr<Tensor> GenerateInput(const TensorType& type, const char* remedy) {
  if (!type.shape.has_rank() || !IsPlainData(type.dtype)) {
    return InvalidArgument("can't generate a ", type.ToString(), "; give a value with ", remedy);
  }
  Dims dims = type.shape.dims();
  std::ranges::replace(dims, kUnknownDim, 1);
  const bool is_float = IsFloat(type.dtype) || IsComplex(type.dtype);
  ASSIGN_OR_RETURN(Tensor tensor,
                   Tensor::Allocate(is_float ? DType::kFloat32 : DType::kUInt8, Shape(dims)));
  std::mt19937 random;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (is_float) {
      tensor.mutable_data<float>()[i] = static_cast<float>(random() >> 8) * 0x1p-24F;
    } else {
      tensor.mutable_data<uint8_t>()[i] = type.dtype == DType::kBool ? 0 : random() & 1;
    }
  }
  return ConvertFeed(tensor, type.dtype);
}

}  // namespace planish
