// Loading a model, and optimizing it into a file or a GraphDef.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/export/exporting.h"
#include "api/export/in_process.h"
#include "api/export/writing.h"
#include "api/python/bindings.h"
#include "api/python/gil.h"
#include "api/report/optimization_json.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "ops/builtin_ops.h"

namespace planish::python {
namespace {

LoadedModel Load(const std::string& path, const Settings& settings) {
  return WithoutGil(
      [&] { return settings.plugins.Expand(LoadModel(path, BuiltinOps(), settings.load)); },
      settings.timeout_seconds);
}

LoadedModel Parse(std::string bytes, const Settings& settings) {
  return WithoutGil(
      [&] {
        return settings.plugins.Expand(ParseModel(std::move(bytes), BuiltinOps(), settings.load));
      },
      settings.timeout_seconds);
}

struct Optimized {
  // Empty if there is a destination.
  std::string graph_def;
  std::string report;
};

absl::StatusOr<Optimized> OptimizeAndWrite(const LoadedModel& loaded, const Choice& choice,
                                           const Settings& settings,
                                           const Destination* destination) {
  const ModelSource& source = loaded.source;
  const ModelFormat format =
      destination ? FormatForPath(destination->path, source) : ModelFormat::kGraphDef;
  if (destination)
    RETURN_IF_ERROR(destination->CheckExport(loaded, format, KeepsAll(choice, settings)));
  ASSIGN_OR_RETURN(const ExportedModel exported, ExportAs(format, loaded, choice, settings));
  Optimized result{.report = Json::Object(DescribeExport(exported, format)).ToLine()};
  if (destination) {
    RETURN_IF_ERROR(WriteExport(exported, choice, format, source, *destination));
  } else {
    ASSIGN_OR_RETURN(result.graph_def, SerializeGraphDef(exported.model.module, Encoding::kBinary,
                                                         source.unmodelled_graph_fields));
  }
  return result;
}

std::pair<nb::bytes, std::string> Optimize(const LoadedModel& loaded, const Choice& choice,
                                           const Settings& settings,
                                           const Destination* destination) {
  Optimized result =
      WithoutGil([&] { return OptimizeAndWrite(loaded, choice, settings, destination); },
                 settings.timeout_seconds);
  return {ToBytes(result.graph_def), std::move(result.report)};
}

}  // namespace

void BindModel(nb::module_& module) {
  using Names = std::vector<std::string>;
  nb::class_<Choice>(module, "Choice")
      .def(nb::init<Names, Names, Names>(), "signatures"_a, "feeds"_a, "fetches"_a);
  nb::class_<Destination>(module, "Destination")
      .def(nb::new_([](const std::string& path, bool overwrite) {
             return Destination{path, overwrite, "overwrite=True"};
           }),
           "path"_a, "overwrite"_a);
  nb::class_<LoadedModel> model(module, "Model");
  BindModelEdits(model);
  model.def_static("load", Load, "path"_a, "settings"_a)
      .def_static("parse", Parse, "contents"_a, "settings"_a)
      .def("optimize", Optimize, "choice"_a, "settings"_a, "destination"_a.none(),
           "Returns the GraphDef, unless there is a destination, and the report as JSON.");
}

}  // namespace planish::python
