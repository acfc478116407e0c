// Starting a session, and handing its results to a caller.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "formats/load_model.h"
#include "runtime/session.h"

namespace planish {

// The JIT, or null in a library without one. The linker chooses.
std::unique_ptr<ClusterCompiler> MakeDefaultCompiler();

// A model that was loaded as compiled runs its own code, under the optimizer options of that.
absl::StatusOr<std::unique_ptr<Session>> StartSession(Model model, const ModelSource& source,
                                                      SessionOptions options,
                                                      PipelineExtensions extensions = {});

// A resource or a variant means nothing outside its session.
absl::Status CheckFetchable(const Tensor& result);
// For a caller who may write to it. A result can be a weight, or the same as another.
absl::StatusOr<Tensor> Unshared(Tensor result);

}  // namespace planish
