#include "api/session/session.h"

#include <utility>

#include "core/status.h"
#include "jit/aot/aot_compiler.h"

namespace planish {

absl::StatusOr<std::unique_ptr<Session>> StartSession(Model model, const ModelSource& source,
                                                      SessionOptions options,
                                                      PipelineExtensions extensions) {
  std::unique_ptr<ClusterCompiler> compiler = MakeDefaultCompiler();
  if (const CodeSection* code = source.is_compiled ? FindUsableCode(*source.container) : nullptr) {
    ASSIGN_OR_RETURN(compiler, MakeStoredCompiler(*source.container, *code, std::move(compiler),
                                                  options.optimizer));
  }
  return Session::Load(std::move(model), options, std::move(compiler), std::move(extensions));
}

absl::Status CheckFetchable(const Tensor& result) {
  if (!IsHandle(result.dtype())) return absl::OkStatus();
  return InvalidArgument("a tensor of type ", DTypeName(result.dtype()), " can't be fetched");
}

absl::StatusOr<Tensor> Unshared(Tensor result) {
  RETURN_IF_ERROR(CheckFetchable(result));
  if (result.owner().use_count() == 1) return result;
  return result.Clone();
}

}  // namespace planish
