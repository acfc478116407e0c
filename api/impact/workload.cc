#include "api/impact/workload.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "api/model/pinning.h"
#include "core/status.h"
#include "runtime/session.h"

namespace planish {
namespace {

WorkloadInput Describe(const Input& input, const TensorType& taken, const Tensor& feed) {
  WorkloadInput described{input.endpoint.key, feed.type(), !input.value.has_value()};
  if (!described.is_generated) return described;
  const Shape& declared = input.DeclaredShape(taken);
  for (int axis = 0; axis < declared.rank(); ++axis) {
    if (declared.dims()[axis] == kUnknownDim) described.guessed_axes.push_back(axis);
  }
  return described;
}

absl::StatusOr<Workload> Bind(Model model, const Choice& choice, const Interface& interface,
                              std::vector<Input> given, MissingValues missing,
                              const SessionOptions& options) {
  ASSIGN_OR_RETURN(std::vector<Endpoint> outputs, interface.Fetches(choice, model.module.main));
  ASSIGN_OR_RETURN(const BoundRun run,
                   BindRun(model.module, interface, std::move(given), std::move(outputs), missing));
  ASSIGN_OR_RETURN(const std::vector<TensorType> types, FeedTypes(model, run.selection, options));
  return MakeWorkload(std::move(model), run, types, choice.words.inputs);
}

}  // namespace

absl::StatusOr<std::vector<TensorType>> FeedTypes(const Model& model, const Selection& selection,
                                                  const SessionOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   Session::Load(model.Clone(), AsWritten(options), nullptr));
  ASSIGN_OR_RETURN(const Callable* callable, session->MakeCallable(selection));
  return callable->feed_types();
}

absl::StatusOr<Workload> MakeWorkload(Model model, const BoundRun& run,
                                      absl::Span<const TensorType> types, const char* remedy) {
  ASSIGN_OR_RETURN(std::vector<Tensor> feeds, run.FitFeeds(types, remedy));
  Workload workload{std::move(model), run.selection, std::move(feeds)};
  for (size_t i = 0; i < run.inputs.size(); ++i)
    workload.inputs.push_back(Describe(run.inputs[i], types[i], workload.feeds[i]));
  for (const Endpoint& output : run.outputs) workload.output_keys.push_back(output.key);
  return workload;
}

absl::StatusOr<Workload> MakeWorkload(Model model, const Choice& choice,
                                      absl::Span<const NamedTensor> arguments,
                                      MissingValues missing, const Settings& settings) {
  RETURN_IF_ERROR(ApplyPins(settings, choice.signatures, model));
  ASSIGN_OR_RETURN(const Interface interface, ChooseInterface(choice, model));
  ASSIGN_OR_RETURN(std::vector<Input> given, FindInputs(interface, model.module.main, arguments));
  return Bind(std::move(model), choice, interface, std::move(given), missing, settings.session);
}

absl::StatusOr<Workload> MakeWorkloadLike(const Workload& other, Model model, const Choice& choice,
                                          const SessionOptions& options) {
  ASSIGN_OR_RETURN(const Interface interface, ChooseInterface(choice, model));
  std::vector<Input> given;
  for (size_t i = 0; i < other.inputs.size(); ++i) {
    const auto endpoint = interface.FindInput(other.inputs[i].key, model.module.main);
    if (endpoint.ok()) given.push_back({*endpoint, other.feeds[i]});
  }
  const bool generates = std::ranges::any_of(other.inputs, &WorkloadInput::is_generated);
  return Bind(std::move(model), choice, interface, std::move(given),
              generates ? MissingValues::kGenerate : MissingValues::kFail, options);
}

SessionOptions AsWritten(SessionOptions options) {
  options.optimizer = {.opt_level = OptLevel::kL0};
  return options;
}

}  // namespace planish
