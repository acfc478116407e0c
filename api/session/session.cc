#include "api/session/session.h"

#include <utility>

#include "api/model/interface.h"
#include "api/model/pinning.h"
#include "api/session/max_error.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "jit/aot/aot_compiler.h"

namespace planish {

absl::StatusOr<std::unique_ptr<Session>> StartSession(Model model, const ModelSource& source,
                                                      const Settings& settings,
                                                      PipelineExtensions extensions) {
  SessionOptions options = settings.session;
  std::unique_ptr<ClusterCompiler> compiler = MakeDefaultCompiler();
  if (const CodeSection* code = source.is_compiled ? FindUsableCode(*source.container) : nullptr) {
    ASSIGN_OR_RETURN(compiler, MakeAotCompiler(*source.container, *code, std::move(compiler),
                                               options.optimizer));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                   Session::Load(std::move(model), options, std::move(compiler),
                                 settings.plugins.AddedTo(std::move(extensions))));
  if (!settings.cache.path.empty()) session->UseCache(settings.cache);
  return session;
}

absl::StatusOr<ModelSession> OpenSession(const LoadedModel& loaded, Settings settings) {
  // They would run in the middle of a request.
  if (!settings.plugins.passes.empty())
    return InvalidArgument("a session runs no custom pass; optimize the model with it first");
  Model model = loaded.model.Clone();
  RETURN_IF_ERROR(ApplyPins(settings, {}, model));
  ModelSession opened{.signatures = SignaturesOf(model)};
  ASSIGN_OR_RETURN(opened.precisions, ApplySamples(model, loaded.source, {}, settings));
  ASSIGN_OR_RETURN(opened.session, StartSession(std::move(model), loaded.source, settings));
  return opened;
}

absl::Status CheckFetchable(const Tensor& result) {
  if (!IsHandle(result.dtype())) return absl::OkStatus();
  return InvalidArgument("a tensor of type ", DTypeName(result.dtype()), " can't be fetched");
}

absl::StatusOr<Tensor> Unshared(Tensor result) {
  RETURN_IF_ERROR(CheckFetchable(result));
  if (result.owner().use_count() == 1 && !IsInWeightFile(result)) return result;
  return result.Clone();
}

}  // namespace planish
