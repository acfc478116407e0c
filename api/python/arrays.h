// A tensor crosses as (dtype, shape, elements): a buffer of numbers, or a sequence of bytes.
#pragma once

#include <deque>

#include "api/python/objects.h"
#include "core/tensor.h"

namespace planish::python {

// An object's memory, in C order, which stays where it is while this exists.
class View {
 public:
  View() = default;
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View() {
    if (IsInterpreterAlive()) PyBuffer_Release(&buffer_);
  }

  // On failure Python's error indicator is set.
  bool Open(PyObject* object, int flags) {
    PyBuffer_Release(&buffer_);
    return PyObject_GetBuffer(object, &buffer_, flags) == 0;
  }
  const Py_buffer* operator->() const { return &buffer_; }

 private:
  Py_buffer buffer_ = {};
};

// Numbers are borrowed for as long as this exists.
class Borrower {
 public:
  Tensor Borrow(const Ref& triple);

 private:
  std::deque<View> views_;
};

// Shares numbers, which Python may write. The tensor must not be shared.
Ref ToPython(Tensor tensor);

// None for an unknown rank or dimension.
Ref ToPython(const Shape& shape);
Shape ToShape(const Ref& dims);

}  // namespace planish::python
