// What Python calls on import. It is compiled for every CPU.

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "api/cpu/check.h"

namespace planish::python {

PyObject* CreateModule();

}  // namespace planish::python

PyMODINIT_FUNC PyInit__native() {
  if (const char* reason = planish::WhyCpuIsTooOld()) {
    PyErr_SetString(PyExc_ImportError, reason);
    return nullptr;
  }
  return planish::python::CreateModule();
}
