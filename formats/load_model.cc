#include "formats/load_model.h"

#include <algorithm>
#include <utility>

#include "core/free_memory.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/find_model.h"
#include "formats/foreign.h"
#include "formats/planish/read_model.h"
#include "formats/tensorflow/read_model.h"
#include "graph/weight_files.h"

namespace planish {
namespace {

// The first whose sniff succeeds reads the model.
constexpr ModelReader kReaders[] = {
    {IsContainer, ReadPlanishModel},
    {IsForeign, RefuseForeign},
    // A protocol buffer has no magic number.
    {[](absl::string_view) { return true; }, ReadTensorFlowModel},
};

absl::StatusOr<LoadedModel> Load(ModelInput input, const OpRegistry& ops,
                                 const LoadOptions& options) {
  const ModelReader& reader = *std::ranges::find_if(
      kReaders, [&](const ModelReader& each) { return each.sniff(input.start()); });
  ASSIGN_OR_RETURN(LoadedModel loaded, reader.import(std::move(input), ops, options));
  // A container has placed its blobs, and its code finds the weights there.
  Module& module = loaded.model.module;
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
