#include "api/cli/steps/chosen_run.h"

#include <algorithm>
#include <utility>

#include "api/cli/steps/loading.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "ops/builtin_ops.h"

namespace planish::cli {

absl::StatusOr<std::vector<Tensor>> ChosenRun::FitFeeds(absl::Span<const TensorType> types) const {
  std::vector<Tensor> feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSIGN_OR_RETURN(feeds.emplace_back(), FitInput(inputs[i], types[i]));
  }
  return feeds;
}

absl::StatusOr<ChosenRun> ChooseRun(const Arguments& arguments, MissingValues missing) {
  // Filling the op table is part of starting the program, not of loading a model.
  BuiltinOps();
  const Stopwatch reading;
  ASSIGN_OR_RETURN(LoadedModel loaded, Load(arguments));
  ChosenRun run{std::move(loaded), reading.milliseconds()};
  const Model& model = run.loaded.model;

  const absl::StatusOr<Interface> interface = ChooseInterface(arguments, model);
  RETURN_IF_ERROR(WithContext(interface.status(), arguments.model));
  auto fetches = interface->Fetches(arguments, model.module.main);
  RETURN_IF_ERROR(WithContext(fetches.status(), arguments.model));
  for (const auto& [key, path] : arguments.output_files) {
    if (std::ranges::count(*fetches, key, &Endpoint::key) > 0) continue;
    ASSIGN_OR_RETURN(fetches->emplace_back(),
                     WithContext(interface->FindOutput(key, model.module.main), arguments.model));
  }
  for (const Endpoint& fetch : *fetches) {
    run.fetches.push_back(fetch.key);
    run.selection.fetches.push_back(fetch.tensor);
  }
  run.selection.targets = interface->targets;
  ASSIGN_OR_RETURN(run.inputs, GatherInputs(arguments, model.module, *interface,
                                            run.selection.fetches, missing));
  for (const Input& input : run.inputs) run.selection.feeds.push_back(input.endpoint.tensor);
  return run;
}

}  // namespace planish::cli
