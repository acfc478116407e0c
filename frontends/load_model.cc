#include "frontends/load_model.h"

#include <algorithm>
#include <utility>

#include "core/free_memory.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/find_model.h"
#include "formats/foreign.h"
#include "formats/planish/read_model.h"
#include "formats/tensorflow/read_model.h"
#include "formats/tensorflow/sniff.h"
#include "frontends/onnx/read_model.h"
#include "frontends/stablehlo/call_module.h"
#include "graph/weight_files.h"

namespace planish {
namespace {

// The first whose sniff succeeds reads the model.
constexpr ModelReader kReaders[] = {
    {IsContainer, ReadPlanishModel},
#ifndef PLANISH_WITHOUT_FRONT_ENDS
    {IsOnnx, ReadOnnxModel},
#endif
    {IsForeign, RefuseForeign},
    // A protocol buffer has no magic number.
    {[](absl::string_view) { return true; }, ReadTensorFlowModel},
};

absl::StatusOr<LoadedModel> Load(ModelInput input, const OpRegistry& ops,
                                 const LoadOptions& options) {
  const ModelReader& reader = *std::ranges::find_if(
      kReaders, [&](const ModelReader& each) { return each.sniff(input.start()); });
  const std::string name = input.name();
  ASSIGN_OR_RETURN(LoadedModel loaded, reader.import(std::move(input), ops, options));
  Module& module = loaded.model.module;
#ifndef PLANISH_WITHOUT_FRONT_ENDS
  loaded.source.is_translated |= module.HasOp(stablehlo::WrapsProgram);
  RETURN_IF_ERROR(WithContext(stablehlo::TranslateCalls(module), name));
#endif
  // A container has placed its blobs, and its code finds the weights there.
  if (loaded.source.container == nullptr && module.ConstantBytes() >= kMinModelBytesForFiles) {
    MoveConstantsToFiles(module);
    ReturnFreeMemory();
  }
  return loaded;
}

}  // namespace

absl::StatusOr<LoadedModel> LoadModel(const std::string& path, const OpRegistry& ops,
                                      const LoadOptions& options) {
  ASSIGN_OR_RETURN(const std::string file, FindModelFile(path, options.allowed_folders));
  ASSIGN_OR_RETURN(ModelInput input, ModelInput::Open(file));
  return Load(std::move(input), ops, options);
}

absl::StatusOr<LoadedModel> ParseModel(std::string bytes, const OpRegistry& ops,
                                       const LoadOptions& options) {
  return Load(ModelInput(std::move(bytes)), ops, options);
}

}  // namespace planish
