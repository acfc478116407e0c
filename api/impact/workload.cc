#include "api/impact/workload.h"

#include <memory>
#include <utility>

#include "api/model/pinning.h"
#include "core/status.h"
#include "runtime/session.h"

namespace planish {

absl::StatusOr<std::vector<TensorType>> FeedTypes(const Model& model, const Selection& selection,
                                                  const SessionOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   Session::Load(model.Clone(), AsWritten(options), nullptr));
  ASSIGN_OR_RETURN(const Callable* callable, session->MakeCallable(selection));
  return callable->feed_types();
}

absl::StatusOr<Workload> MakeWorkload(Model model, const Choice& choice,
                                      absl::Span<const NamedTensor> arguments,
                                      MissingValues missing, const Settings& settings) {
  RETURN_IF_ERROR(ApplyPins(settings, choice.signatures, model));
  const Graph& graph = model.module.main;
  ASSIGN_OR_RETURN(const Interface interface, ChooseInterface(choice, model));
  std::vector<Input> given;
  for (const auto& [name, value] : arguments) {
    ASSIGN_OR_RETURN(Endpoint endpoint, interface.FindInput(name, graph));
    given.push_back({std::move(endpoint), value});
  }
  ASSIGN_OR_RETURN(std::vector<Endpoint> outputs, interface.Fetches(choice, graph));
  ASSIGN_OR_RETURN(const BoundRun run,
                   BindRun(model.module, interface, std::move(given), std::move(outputs), missing));
  ASSIGN_OR_RETURN(const std::vector<TensorType> types,
                   FeedTypes(model, run.selection, settings.session));
  ASSIGN_OR_RETURN(std::vector<Tensor> feeds, run.FitFeeds(types, choice.words.inputs));
  return Workload{std::move(model), run.selection, std::move(feeds)};
}

SessionOptions AsWritten(SessionOptions options) {
  options.optimizer = {.opt_level = OptLevel::kL0};
  return options;
}

}  // namespace planish
