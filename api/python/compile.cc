// planish.compile

#include "api/compile/compile.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/model/pinning.h"
#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/errors.h"
#include "api/python/gil.h"
#include "core/status.h"

namespace planish::python {
namespace {

// Each dimension is a size and a name, as DeclaredShape has them.
DeclaredShape Declare(const std::string& input,
                      const std::vector<std::pair<int64_t, std::string>>& dimensions) {
  Dims sizes;
  std::vector<std::string> names;
  for (const auto& [size, name] : dimensions) {
    sizes.push_back(size);
    names.push_back(name);
  }
  return {input, OrRaise(WithContext(CheckedShape(sizes), "shapes: '", input, "'")), names};
}

std::string Compile(const LoadedModel& loaded, const std::string& name, const Choice& choice,
                    const std::vector<DeclaredShape>& shapes,
                    const std::optional<NamedValues>& inputs,
                    const std::vector<std::string>& targets, bool prepack, const Settings& settings,
                    const Destination& destination) {
  CompileRequest request{choice, shapes, targets, prepack};
  Borrower borrower;
  std::vector<NamedTensor> arguments;
  if (inputs) {
    for (const auto& [key, value] : *inputs)
      arguments.push_back({key, borrower.Borrow(key, value, DType::kUnknown)});
    request.bind_inputs = [&](const Module& module,
                              const Interface& interface) -> absl::StatusOr<BoundRun> {
      ASSIGN_OR_RETURN(std::vector<Input> given, FindInputs(interface, module.main, arguments));
      return BindRun(module, interface, std::move(given), interface.outputs, MissingValues::kFail);
    };
  }
  return WithoutGil(
      [&]() -> absl::StatusOr<std::string> {
        LoadedModel pinned{loaded.model.Clone(), loaded.source};
        RETURN_IF_ERROR(ApplyPins(settings, choice.signatures, pinned.model));
        ASSIGN_OR_RETURN(const CompileReport report,
                         CompileToFile(std::move(pinned), name, request, settings, destination));
        return ToJson(report).ToLine();
      },
      settings.timeout_seconds);
}

}  // namespace

void BindCompile(nb::module_& module) {
  nb::class_<DeclaredShape>(module, "DeclaredShape")
      .def(nb::new_(&Declare), "input"_a, "dimensions"_a);
  module.def("compile", Compile, "model"_a, "name"_a, "choice"_a, "shapes"_a, "inputs"_a.none(),
             "targets"_a, "prepack"_a, "settings"_a, "destination"_a,
             "Returns the report as JSON.");
}

}  // namespace planish::python
