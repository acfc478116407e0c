#include "api/python/arrays.h"

#include <string>
#include <utility>

namespace planish::python {
namespace {

int LendElements(PyObject* self, Py_buffer* view, int flags) {
  Tensor& tensor = Instance<Tensor>::Of(self);
  return PyBuffer_FillInfo(view, self, tensor.mutable_raw(), tensor.byte_size(), /*readonly=*/0,
                           flags);
}

Ref Elements(Tensor tensor) {
  if (tensor.dtype() == DType::kString) return TupleOf(tensor.values<std::string>(), Bytes);
  static PyObject* const type = Instance<Tensor>::DefineType(
      "planish._native.Elements", {Py_bf_getbuffer, reinterpret_cast<void*>(LendElements)});
  return Instance<Tensor>::Make(type, std::make_unique<Tensor>(std::move(tensor)));
}

}  // namespace

Tensor Borrower::Borrow(const Ref& triple) {
  const std::vector<Ref> parts = Items(triple);
  const TensorType type{static_cast<DType>(ToInt(parts.at(0))), ToShape(parts.at(1))};
  const auto check = [&](bool fits) {
    if (!fits) Raise(InvalidArgument("the elements don't make a ", type.ToString()));
  };
  if (type.dtype == DType::kString) {
    std::vector<std::string> texts = ToStrings(parts.at(2));
    check(std::ssize(texts) == type.shape.num_elements());
    Tensor tensor = Check(Tensor::Allocate(type.dtype, type.shape));
    std::ranges::move(texts, tensor.mutable_data<std::string>());
    return tensor;
  }
  View& view = views_.emplace_back();
  if (!view.Open(parts.at(2).get(), PyBUF_SIMPLE)) throw PythonError();
  check(IsPlainData(type.dtype) && type.is_static() && view->len == type.byte_size());
  return Tensor::Wrap(type.dtype, type.shape, view->buf);
}

Ref ToPython(Tensor tensor) {
  const Ref dtype = Int(static_cast<int>(tensor.dtype()));
  const Ref shape = ToPython(tensor.shape());
  return Tuple(dtype, shape, Elements(std::move(tensor)));
}

Ref ToPython(const Shape& shape) {
  if (!shape.has_rank()) return Ref::None();
  return TupleOf(shape.dims(), [](int64_t size) { return size < 0 ? Ref::None() : Int(size); });
}

Shape ToShape(const Ref& dims) {
  Dims sizes;
  for (const Ref& size : Items(dims)) sizes.push_back(ToInt(size));
  return Check(CheckedShape(sizes));
}

}  // namespace planish::python
