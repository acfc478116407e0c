// Starting a session, and handing its results to a caller.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "api/options/settings.h"
#include "frontends/load_model.h"
#include "offline/precision_search.h"
#include "runtime/session.h"

namespace planish {

// The JIT, or null in a library without one. The linker chooses.
std::unique_ptr<ClusterCompiler> MakeDefaultCompiler();
// The same, but it shares no packed weights with other sessions.
std::unique_ptr<ClusterCompiler> MakeIsolatedCompiler();

// For a model that has its pins already. One that was loaded as compiled runs its own code, under
// the optimizer options that the code was made with.
absl::StatusOr<std::unique_ptr<Session>> StartSession(Model model, const ModelSource& source,
                                                      const Settings& settings,
                                                      PipelineExtensions extensions = {});

struct ModelSession {
  std::unique_ptr<Session> session;
  // As SignaturesOf gives them once the model is pinned.
  std::map<std::string, EntryPoint> signatures;
  // What the samples led to, for the default signature.
  std::optional<PrecisionChoice> precisions;
};

// Pins a copy of the model, and starts a session of that.
absl::StatusOr<ModelSession> OpenSession(const LoadedModel& loaded, Settings settings);

// A call's own timeout replaces its session's.
inline std::optional<double> TimeoutOfCall(std::optional<double> of_call,
                                           std::optional<double> of_session) {
  return of_call ? of_call : of_session;
}

// A resource or a variant means nothing outside its session.
absl::Status CheckFetchable(const Tensor& result);
// For a caller who may write to it. A result can be a weight, or share another result's elements.
absl::StatusOr<Tensor> Unshared(Tensor result);

}  // namespace planish
