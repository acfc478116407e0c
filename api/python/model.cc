// Loading, describing, optimizing and saving a model.

#include <optional>
#include <string>
#include <utility>

#include "api/model/exporting.h"
#include "api/model/in_process.h"
#include "api/model/interface.h"
#include "api/model/writing.h"
#include "api/python/functions.h"
#include "api/python/gil.h"
#include "api/python/arrays.h"
#include "api/report/optimization_json.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "ops/builtin_ops.h"

namespace planish::python {
namespace {

Ref Describe(const Endpoint& endpoint) {
  const Tensor& value = endpoint.default_value;
  return Tuple(Str(endpoint.key), Str(endpoint.tensor), Int(static_cast<int>(endpoint.type.dtype)),
               ToPython(endpoint.type.shape),
               value.has_value() ? ToPython(Check(value.Clone())) : Ref::None());
}

Destination ToDestination(const Ref& path, const Ref& overwrite) {
  return {ToString(path), ToBool(overwrite), "overwrite=True"};
}

struct Optimized {
  // Only without a destination.
  std::string graph_def;
  std::string report;
};

absl::StatusOr<Optimized> OptimizeAndWrite(const LoadedModel& loaded, const Choice& choice,
                                           const OptimizerOptions& options,
                                           const std::optional<Destination>& destination) {
  const ModelSource& source = loaded.source;
  const ModelFormat format =
      destination ? FormatForPath(destination->path, source) : ModelFormat::kGraphDef;
  if (destination)
    RETURN_IF_ERROR(destination->CheckExport(loaded, format, KeepsAll(choice, options)));
  ASSIGN_OR_RETURN(const ExportedModel exported, ExportAs(format, loaded, choice, options));
  Optimized result{.report = Json::Object(DescribeExport(exported, format)).ToLine()};
  if (destination) {
    RETURN_IF_ERROR(WriteExport(exported, choice, format, source, *destination));
  } else {
    ASSIGN_OR_RETURN(result.graph_def, SerializeGraphDef(exported.model.module, Encoding::kBinary,
                                                         source.unmodelled_graph_fields));
  }
  return result;
}

// A config's timeout is for sessions alone.
std::optional<double> TimeoutIn(const Ref& options) {
  const std::optional<Ref> seconds = Entry(options, "timeout");
  return seconds ? std::optional(ToDouble(*seconds)) : std::nullopt;
}

}  // namespace

Ref Load(Arguments arguments) {
  std::string source = ToString(arguments[0]);
  const bool is_path = ToBool(arguments[1]);
  const Ref& given = arguments[2];
  LoadOptions options;
  if (const auto value = Entry(given, "tags"))
    std::erase(options.tags.emplace(ToStrings(*value)), "");
  if (const auto value = Entry(given, "checkpoint")) options.checkpoint = ToString(*value);
  if (const auto value = Entry(given, "initializers")) options.initializers = ToStrings(*value);
  if (const auto value = Entry(given, "compiled")) options.compiled = ToBool(*value);
  if (const auto value = Entry(given, "mmap")) options.mapped = ToBool(*value);
  if (const auto value = Entry(given, "allowed_folders"))
    options.allowed_folders = ToStrings(*value);
  return Wrap(std::make_shared<LoadedModel>(WithoutGil(
      [&] {
        return is_path ? LoadModel(source, BuiltinOps(), options)
                       : ParseModel(std::move(source), BuiltinOps(), options);
      },
      TimeoutIn(given))));
}

Ref Signatures(Arguments arguments) {
  return TupleOf(SignaturesOf(Unwrap<LoadedModel>(arguments[0])->model), [](const auto& entry) {
    const auto& [key, signature] = entry;
    return Tuple(Str(key), TupleOf(signature.inputs, Describe),
                 TupleOf(signature.outputs, Describe), TupleOf(signature.targets, Str));
  });
}

Ref Optimize(Arguments arguments) {
  const LoadedModel& loaded = *Unwrap<LoadedModel>(arguments[0]);
  const Choice choice{ToStrings(arguments[1]), ToStrings(arguments[2]), ToStrings(arguments[3])};
  const SessionOptions options = ToOptions(arguments[4]);
  std::optional<Destination> destination;
  if (arguments[5].get() != Py_None) destination = ToDestination(arguments[5], arguments[6]);
  const auto [graph_def, report] =
      WithoutGil([&] { return OptimizeAndWrite(loaded, choice, options.optimizer, destination); },
                 TimeoutIn(arguments[4]));
  return Tuple(Bytes(graph_def), Str(report));
}

Ref CheckOutput(Arguments arguments) {
  const Destination destination = ToDestination(arguments[1], arguments[2]);
  Check(destination.CheckSpares(Unwrap<LoadedModel>(arguments[0])->model.files.graph));
  Check(destination.CheckSparesModels());
  return Ref::None();
}

}  // namespace planish::python
