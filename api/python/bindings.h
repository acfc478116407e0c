// The parts of planish._native, each of which adds its classes and functions to the module.
#pragma once

#include "api/python/casters.h"

namespace planish::python {

void BindOptions(nb::module_& module);
void BindModel(nb::module_& module);
void BindCompile(nb::module_& module);
void BindImpact(nb::module_& module);
void BindSession(nb::module_& module);
void BindPreparedCall(nb::module_& module);
void BindPickling(nb::module_& module);

}  // namespace planish::python
