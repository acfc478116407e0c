// Between NumPy's arrays and tensors.
#pragma once

#include <forward_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/python/casters.h"
#include "core/tensor.h"

namespace planish::python {

// The elements of a NumPy array, which stay where they are while this exists. It uses the buffer
// protocol, since importing an nb::ndarray takes three times as long, and longer than a small run.
class ArrayView {
 public:
  ArrayView() { buffer_.obj = nullptr; }
  ArrayView(const ArrayView&) = delete;
  ArrayView& operator=(const ArrayView&) = delete;
  ~ArrayView() { PyBuffer_Release(&buffer_); }

  // Returns false unless the value is a NumPy array of numbers, aligned and in C order.
  bool Open(nb::handle value, bool writable = false);

  // These need an open view.
  bool Holds(const TensorType& type) const;
  DType dtype() const { return dtype_; }
  DimSpan dims() const { return {buffer_.shape, static_cast<size_t>(buffer_.ndim)}; }
  void* data() const { return buffer_.buf; }

 private:
  Py_buffer buffer_;
  DType dtype_ = DType::kUnknown;
};

// The elements of an array that numpy.empty has just made, which nothing else can yet resize.
void* DataOfNewArray(nb::handle array);

// The NumPy dtype whose elements have the same bits: int8 for qint8, and none for bfloat16.
std::optional<DType> NumpyStorage(DType dtype);
// What NumPy calls the dtype of the arrays that ToArray makes, if it makes any.
std::optional<std::string> NumpyName(DType dtype);

// Feeds as the user gave them.
using NamedValues = std::vector<std::pair<std::string, nb::object>>;

// Makes tensors of whatever numpy.asarray takes. They borrow numbers, for as long as this exists.
class Borrower {
 public:
  // `wanted` tells numbers from strings, unless it is unknown. Numbers keep their own dtype.
  Tensor Borrow(const std::string& feed, nb::handle value, DType wanted);

 private:
  std::optional<Tensor> TryBorrow(nb::handle value, DType wanted);

  std::forward_list<ArrayView> views_;
};

enum class Sharing { kIfLarge, kAlways };

// May share numbers, which Python may then write, so nothing else may hold them. As in TensorFlow,
// a scalar becomes NumPy's scalar, or bytes.
nb::object ToArray(Tensor tensor, Sharing sharing = Sharing::kIfLarge);

// A tuple with None for each unknown dimension, or None for an unknown rank.
nb::object ToTuple(const Shape& shape);

}  // namespace planish::python
