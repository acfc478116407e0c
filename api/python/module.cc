// The module planish._native.

#include <string>
#include <vector>

#include "api/cli/program.h"
#include "api/cpu/check.h"
#include "api/python/bindings.h"
#include "api/python/gil.h"
#include "api/python/plugins.h"
#include "core/limits.h"
#include "core/version.h"

namespace planish::python {
namespace {

nb::typed<nb::dict, nb::str, int> Limits() {
  nb::dict limits;
  for (const Limit* limit : AllLimits())
    limits[nb::cast(std::string(limit->name()))] = limit->value();
  return limits;
}

int Main(const std::vector<std::string>& words) {
  std::vector<const char*> pointers;
  pointers.reserve(words.size());
  for (const std::string& word : words) pointers.push_back(word.c_str());
  const int exit_status = WithoutGil([&]() -> absl::StatusOr<int> {
    return cli::Main(static_cast<int>(pointers.size()), pointers.data(), LoadPluginFiles);
  });
  // A plug-in has raised it, and its author needs the traceback.
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return exit_status;
}

}  // namespace

NB_MODULE(_native, module) {
  if (const char* reason = WhyCpuIsTooOld()) throw nb::import_error(reason);
  StopWorkAtExit();
  // What a daemon thread holds at exit is never freed, and nanobind would report it.
  nb::set_leak_warnings(false);

  module.def("version", [] { return kVersion; });
  module.def("main", Main, "words"_a);
  module.def("limits", Limits);
  module.def(
      "set_limit", [](const std::string& name, int64_t value) { OrRaise(SetLimit(name, value)); },
      "name"_a, "value"_a, "Changes a bound on what any model in this process may take.");
  BindFormulas(module);
  BindGraph(module);
  BindPlugins(module);
  BindOptions(module);
  BindModel(module);
  BindCompile(module);
  BindImpact(module);
  BindSession(module);
  BindPreparedCall(module);
  BindPickling(module);
}

}  // namespace planish::python
