#include "graph/variable_values.h"

#include "core/status.h"
#include "graph/builder.h"
#include "graph/names.h"

namespace planish {

absl::Status AddAssignments(std::vector<std::pair<Node*, Tensor>> values, Module& module,
                            SetupRun& run) {
  if (values.empty()) return absl::OkStatus();
  NameUniquer names;
  for (const Node& node : module.main) names.Claim(node.name());
  GraphBuilder builder(*module.ops, module.main);
  for (auto& [variable, value] : values) {
    ASSIGN_OR_RETURN(const Node* feed,
                     builder.Add("Placeholder", names.Claim(variable->name() + "/stored"), {},
                                 {{"dtype", value.dtype()}, {"shape", value.shape()}}));
    const bool is_handle = variable->Is("VarHandleOp");
    ASSIGN_OR_RETURN(const Node* assign, builder.Add(is_handle ? "AssignVariableOp" : "Assign",
                                                     names.Claim(variable->name() + "/restore"),
                                                     {variable->output(), feed->output()},
                                                     {{"validate_shape", false}}));
    run.feeds.emplace_back(feed->name(), std::move(value));
    run.targets.push_back(assign->name());
  }
  return absl::OkStatus();
}

}  // namespace planish
