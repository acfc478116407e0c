// What planish.Model does beyond loading: it looks inside a model, or makes another of it.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/edit/join.h"
#include "api/edit/model_editor.h"
#include "api/edit/text.h"
#include "api/edit/variables.h"
#include "api/export/exporting.h"
#include "api/export/in_process.h"
#include "api/model/interface.h"
#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/formulas.h"
#include "api/python/gil.h"
#include "api/report/optimization_json.h"
#include "graph/text/printer.h"
#include "ops/builtin_ops.h"

namespace planish::python {
namespace {

std::map<std::string, Tensor> BorrowEach(const NamedValues& values, Borrower& borrower) {
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, value] : values)
    tensors[name] = borrower.Borrow(name, value, DType::kUnknown);
  return tensors;
}

LoadedModel FromText(const std::string& text, const Settings& settings) {
  return WithoutGil(
      [&] {
        return settings.plugins.Expand(edit::ModelFromText(text, BuiltinOps(), settings.load));
      },
      settings.timeout_seconds);
}

std::string ToText(const LoadedModel& loaded) {
  return WithoutGil([&] { return absl::StatusOr<std::string>(PrintModule(loaded.model.module)); });
}

std::tuple<LoadedModel, std::string, bool> Optimized(const LoadedModel& loaded,
                                                     const Choice& choice, const Settings& settings,
                                                     const std::optional<NamedValues>& inputs,
                                                     std::optional<double> tolerance) {
  Borrower borrower;
  std::optional<VerifyRequest> verify;
  if (inputs) {
    const std::map<std::string, Tensor> tensors = BorrowEach(*inputs, borrower);
    verify = VerifyRequest::On({tensors.begin(), tensors.end()}, tolerance);
  }
  OptimizedModel optimized = WithoutGil(
      [&] { return OptimizeModel(loaded, choice, settings, verify); }, settings.timeout_seconds);
  std::string report = DescribeOptimized(optimized).ToLine();
  return {std::move(optimized.loaded), std::move(report), KeepsAll(choice, settings)};
}

std::map<std::string, nb::object> Variables(const LoadedModel& loaded) {
  std::map<std::string, nb::object> arrays;
  for (const auto& [name, value] :
       WithoutGil([&] { return RestoredVariables(loaded.model.Clone()); }))
    arrays[name] = ToReadOnlyArray(value);
  return arrays;
}

LoadedModel WithVariables(const LoadedModel& loaded, const NamedValues& values) {
  Borrower borrower;
  const std::map<std::string, Tensor> tensors = BorrowEach(values, borrower);
  return WithoutGil([&] { return edit::WithVariables(loaded, tensors); });
}

}  // namespace

void BindModelEdits(nb::class_<LoadedModel>& type) {
  type.def_static("from_text", FromText, "text"_a, "settings"_a)
      .def("to_text", ToText)
      .def_prop_ro("signatures", [](const LoadedModel& self) { return SignaturesOf(self.model); })
      .def_prop_ro("node_count",
                   [](const LoadedModel& self) { return self.model.module.CountNodes(); })
      .def(
          "edit",
          [](const LoadedModel& self) { return WithoutGil([&] { return edit::EditModel(self); }); })
      .def("optimized", Optimized, "choice"_a, "settings"_a, "verify"_a.none(),
           "tolerance"_a.none(),
           "Returns the model, the report as JSON, and whether it does all that this one does.")
      .def("variables", Variables)
      .def("with_variables", WithVariables, "values"_a)
      .def(
          "join",
          [](const LoadedModel& self, const LoadedModel& second, const edit::Connections& keys) {
            return WithoutGil([&] { return edit::Join(self, second, keys); });
          },
          "second"_a, "connections"_a)
      .def(
          "save",
          [](const LoadedModel& self, const Destination& destination, bool is_whole) {
            WithoutGil([&] { return SaveModel(self, destination, is_whole); });
          },
          "destination"_a, "is_whole"_a)
      .def("to_graph_def", [](const LoadedModel& self) {
        return ToBytes(WithoutGil([&] { return SerializeAsGraphDef(self); }));
      });
}

}  // namespace planish::python
