// Loading, describing, optimizing and saving a model.

#include <utility>

#include "api/model/in_process.h"
#include "api/model/interface.h"
#include "api/python/functions.h"
#include "api/python/interruption.h"
#include "api/python/tensors.h"
#include "api/report/optimization_json.h"
#include "ops/builtin_ops.h"

namespace planish::python {
namespace {

Ref Describe(const Endpoint& endpoint) {
  const Tensor& value = endpoint.default_value;
  return Tuple(Str(endpoint.key), Str(endpoint.tensor), Int(static_cast<int>(endpoint.type.dtype)),
               ToPython(endpoint.type.shape),
               value.has_value() ? ToPython(Check(value.Clone())) : Ref::None());
}

}  // namespace

Ref Load(Arguments arguments) {
  std::string source = ToString(arguments[0]);
  const bool is_path = ToBool(arguments[1]);
  const Ref& given = arguments[2];
  LoadOptions options;
  if (const auto value = Entry(given, "tags")) options.tags = ToStrings(*value);
  if (const auto value = Entry(given, "checkpoint")) options.checkpoint = ToString(*value);
  if (const auto value = Entry(given, "initializers")) options.initializers = ToStrings(*value);
  if (const auto value = Entry(given, "compiled")) options.compiled = ToBool(*value);
  if (const auto value = Entry(given, "allowed_folders"))
    options.allowed_folders = ToStrings(*value);
  return Wrap(std::make_shared<LoadedModel>(WithoutGil(
      [&] {
        return is_path ? LoadModel(source, BuiltinOps(), options)
                       : ParseModel(std::move(source), BuiltinOps(), options);
      },
      ToOptions(given).timeout_seconds)));
}

Ref Signatures(Arguments arguments) {
  return TupleOf(SignaturesOf(Unwrap<LoadedModel>(arguments[0])->model), [](const auto& entry) {
    const auto& [key, signature] = entry;
    return Tuple(Str(key), TupleOf(signature.inputs, Describe),
                 TupleOf(signature.outputs, Describe));
  });
}

Ref Optimize(Arguments arguments) {
  const LoadedModel& loaded = *Unwrap<LoadedModel>(arguments[0]);
  const Choice choice{ToStrings(arguments[1]), ToStrings(arguments[2]), ToStrings(arguments[3])};
  const SessionOptions options = ToOptions(arguments[4]);
  OptimizationReport report;
  const Ref optimized = Wrap(std::make_shared<LoadedModel>(
      WithoutGil([&] { return OptimizeModel(loaded, choice, options.optimizer, report); },
                 options.timeout_seconds)));
  return Tuple(optimized, Str(Json::Object(DescribeOptimization(report)).ToLine()));
}

Ref Save(Arguments arguments) {
  const LoadedModel& loaded = *Unwrap<LoadedModel>(arguments[0]);
  const std::string path = ToString(arguments[1]);
  WithoutGil([&] { return SaveModel(loaded, path); });
  return Ref::None();
}

Ref ToGraphDef(Arguments arguments) {
  const LoadedModel& loaded = *Unwrap<LoadedModel>(arguments[0]);
  return Bytes(WithoutGil([&] { return SerializeAsGraphDef(loaded); }));
}

Ref Pack(Arguments arguments) {
  const LoadedModel& loaded = *Unwrap<LoadedModel>(arguments[0]);
  return Bytes(WithoutGil([&] { return PackModel(loaded); }));
}

}  // namespace planish::python
