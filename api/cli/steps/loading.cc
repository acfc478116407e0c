#include "api/cli/steps/loading.h"

#include <string>
#include <utility>

#include "api/model/pinning.h"
#include "core/file.h"
#include "core/status.h"
#include "ops/builtin_ops.h"

namespace planish::cli {
namespace {

absl::StatusOr<LoadedModel> LoadFileOrStream(const std::string& path, const LoadOptions& options) {
  if (!DescriptorAt(path)) return LoadModel(path, BuiltinOps(), options);
  // As bytes, since the model must not take /dev for its folder.
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  return WithContext(ParseModel(std::move(bytes), BuiltinOps(), options), path);
}

}  // namespace

absl::StatusOr<LoadedModel> Load(const Arguments& arguments, bool as_written) {
  LoadOptions options = arguments.settings.load;
  options.as_written = as_written;
  ASSIGN_OR_RETURN(LoadedModel loaded, LoadFileOrStream(arguments.model, options));
  ASSIGN_OR_RETURN(
      loaded, WithContext(arguments.settings.plugins.Expand(std::move(loaded)), arguments.model));
  RETURN_IF_ERROR(WithContext(ApplyPins(arguments.settings, arguments.signatures, loaded.model),
                              arguments.model));
  return loaded;
}

}  // namespace planish::cli
