// From a model to a .planish file with its machine code.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/export/destination.h"
#include "api/model/binding.h"
#include "api/model/choice.h"
#include "api/options/settings.h"
#include "formats/planish/container.h"
#include "formats/report/json.h"
#include "frontends/load_model.h"
#include "offline/precision_search.h"
#include "passes/pass.h"
#include "runtime/exec/cluster_watcher.h"

namespace planish {

struct CompileRequest {
  Choice choice;
  std::vector<DeclaredShape> shapes;
  // Names of jit::NamedTargets. By default, the best that this CPU runs.
  std::vector<std::string> targets;
  // Whether the file also holds the panels that loading could pack.
  bool prepack = false;
  // If set, it binds values to all of the interface, and the model runs once on those.
  std::function<absl::StatusOr<BoundRun>(const Module&, const Interface&)> bind_inputs;

  PipelineExtensions pass_watcher;
  ClusterWatcher cluster_watcher;
  SearchProgress search_progress;
};

struct CompileReport {
  // What a signature got no code for.
  struct Gap {
    std::string signature;
    std::string reason;
  };

  int64_t bytes = 0;
  std::vector<std::string> targets;
  int clusters = 0;
  std::vector<CompiledShapes> shapes;
  std::vector<Gap> gaps;
  std::optional<PrecisionChoice> precisions;
};

// The model has its pins already. Errors about it begin with `name`.
absl::StatusOr<CompileReport> CompileToFile(LoadedModel loaded, const std::string& name,
                                            const CompileRequest& request, const Settings& settings,
                                            const Destination& destination);

// docs/compiled.md has the fields.
Json ToJson(const CompileReport& report);

}  // namespace planish
