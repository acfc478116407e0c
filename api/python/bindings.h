// The parts of planish._native, each of which adds its classes and functions to the module.
#pragma once

#include "api/python/casters.h"
#include "frontends/load_model.h"

namespace planish::python {

void BindFormulas(nb::module_& module);
void BindGraph(nb::module_& module);
void BindPlugins(nb::module_& module);
void BindOptions(nb::module_& module);
void BindModel(nb::module_& module);
void BindCompile(nb::module_& module);
void BindModelEdits(nb::class_<LoadedModel>& type);
void BindImpact(nb::module_& module);
void BindSession(nb::module_& module);
void BindPreparedCall(nb::module_& module);
void BindPickling(nb::module_& module);

}  // namespace planish::python
