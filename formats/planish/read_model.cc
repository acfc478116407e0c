#include "formats/planish/read_model.h"

#include <utility>

#include "core/status.h"
#include "formats/planish/packed_model.h"

namespace planish {
namespace {

absl::StatusOr<Container> ReadContainer(ModelInput& input, bool mapped) {
  if (input.is_regular_file()) return OpenContainer(input.path(), mapped);
  ASSIGN_OR_RETURN(const std::string bytes, input.TakeBytes());
  ASSIGN_OR_RETURN(const SharedBytes aligned, SharedBytes::Copy(bytes));
  return WithContext(ParseContainer(aligned), input.name());
}

absl::StatusOr<LoadedModel> LoadContainer(Container container, const OpRegistry& ops,
                                          const std::string& file, const LoadOptions& options) {
  if (!options.checkpoint.empty()) return InvalidArgument("a .planish file takes no checkpoint");
  ASSIGN_OR_RETURN(Model model, UnpackModel(container, ops, file));
  RETURN_IF_ERROR(ChooseGraph({TagSet(model.tags.begin(), model.tags.end())}, options).status());
  model.files.allowed_folders = options.allowed_folders;
  AddInitializers(options, model);
  return LoadedModel{std::move(model),
                     {.format = ModelFormat::kContainer,
                      .container = std::make_shared<Container>(std::move(container)),
                      .is_compiled = options.compiled}};
}

}  // namespace

absl::StatusOr<LoadedModel> ReadPlanishModel(ModelInput input, const OpRegistry& ops,
                                             const LoadOptions& options) {
  ASSIGN_OR_RETURN(Container container, ReadContainer(input, options.mapped));
  return WithContext(LoadContainer(std::move(container), ops, input.path(), options), input.name());
}

}  // namespace planish
