#include "api/cli/steps/chosen_run.h"

#include <algorithm>
#include <utility>

#include "api/cli/steps/loading.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "ops/builtin_ops.h"

namespace planish::cli {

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
  ASSIGN_OR_RETURN(run.bound,
                   BindInputs(arguments, model.module, *interface, *std::move(fetches), missing));
  return run;
}

}  // namespace planish::cli
