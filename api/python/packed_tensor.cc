#include "api/python/packed_tensor.h"

#include <algorithm>
#include <string>
#include <utility>

#include "api/python/errors.h"
#include "core/status.h"

namespace planish::python {

PackedTensor Pack(const Tensor& tensor) {
  const int dtype = static_cast<int>(tensor.dtype());
  std::vector<int64_t> dims(tensor.shape().dims().begin(), tensor.shape().dims().end());
  if (tensor.dtype() != DType::kString) return {dtype, std::move(dims), ToBytes(tensor.bytes())};
  std::vector<nb::bytes> texts;
  for (const std::string& text : tensor.values<std::string>()) texts.push_back(ToBytes(text));
  return {dtype, std::move(dims), std::move(texts)};
}

Tensor Unpack(const PackedTensor& packed) {
  const auto& [dtype, dims, elements] = packed;
  const TensorType type{static_cast<DType>(dtype), OrRaise(CheckedShape(dims))};
  const auto* numbers = std::get_if<nb::bytes>(&elements);
  const auto* texts = std::get_if<std::vector<nb::bytes>>(&elements);
  const bool fits =
      type.is_static() &&
      (numbers != nullptr
           ? IsPlainData(type.dtype) && std::cmp_equal(numbers->size(), type.byte_size())
           : type.dtype == DType::kString && std::ssize(*texts) == type.shape.num_elements());
  if (!fits) Raise(InvalidArgument("the elements don't make a ", type.ToString()));
  if (numbers != nullptr)
    return Tensor::Wrap(type.dtype, type.shape, const_cast<void*>(numbers->data()));
  Tensor tensor = OrRaise(Tensor::Allocate(type.dtype, type.shape));
  std::ranges::transform(*texts, tensor.mutable_data<std::string>(), [](const nb::bytes& text) {
    return std::string(text.c_str(), text.size());
  });
  return tensor;
}

}  // namespace planish::python
