#include "api/python/errors.h"

#include "api/python/casters.h"
#include "api/python/gil.h"

namespace planish::python {

void Raise(const absl::Status& error) {
  if (PyErr_Occurred() == nullptr) {
    const nb::object exception = CallPython(
        "planish._errors", "from_status", static_cast<int>(error.code()), ToBytes(error.message()));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
  throw nb::python_error();
}

}  // namespace planish::python
