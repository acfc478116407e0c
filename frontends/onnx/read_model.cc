#include "frontends/onnx/read_model.h"

#include <utility>

#include "core/status.h"
#include "frontends/onnx/importer.h"

namespace planish {
namespace {

absl::StatusOr<Model> Read(std::string bytes, const std::string& path, const OpRegistry& ops,
                           const LoadOptions& options) {
  if (options.compiled) return InvalidArgument("not a file that 'planish compile' wrote");
  if (!options.checkpoint.empty()) return InvalidArgument("an ONNX model takes no checkpoint");
  ModelFiles files{path, options.allowed_folders};
  ASSIGN_OR_RETURN(const onnx::Model source, onnx::ParseModel(std::move(bytes), files));
  ASSIGN_OR_RETURN(Model model, onnx::Import(source, ops, options.as_written));
  RETURN_IF_ERROR(ChooseGraph({{model.tags.begin(), model.tags.end()}}, options).status());
  model.files = std::move(files);
  AddInitializers(options, model);
  return model;
}

}  // namespace

absl::StatusOr<LoadedModel> ReadOnnxModel(ModelInput input, const OpRegistry& ops,
                                          const LoadOptions& options) {
  ASSIGN_OR_RETURN(std::string bytes, input.TakeBytes());
  ASSIGN_OR_RETURN(Model model,
                   WithContext(Read(std::move(bytes), input.path(), ops, options), input.name()));
  return LoadedModel{std::move(model), {.format = ModelFormat::kOnnx, .is_translated = true}};
}

}  // namespace planish
