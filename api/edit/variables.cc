#include "api/edit/variables.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "api/edit/fitting.h"
#include "api/edit/model_editor.h"
#include "core/status.h"
#include "core/suggest.h"
#include "graph/variable_values.h"

namespace planish::edit {
namespace {

using Declarations = std::map<absl::string_view, Node*>;

absl::Status NoSuchVariable(const std::string& name, const Declarations& declarations) {
  std::vector<absl::string_view> names;
  for (const auto& [known, node] : declarations) names.push_back(known);
  return NotFound("the model has no variable '", name, "'", SuggestNames(name, names));
}

absl::StatusOr<Tensor> FitToVariable(const Tensor& value, const Node& variable) {
  const Shape& shape = variable.attrs().Get<Shape>("shape");
  if (!shape.IsCompatibleWith(value.shape()))
    return InvalidArgument("it has the shape ", shape.ToString(), ", not ",
                           value.shape().ToString());
  ASSIGN_OR_RETURN(const Tensor copy, value.Clone());
  return FitConstant(copy, variable.attrs().Type("dtype"));
}

}  // namespace

absl::StatusOr<LoadedModel> WithVariables(const LoadedModel& loaded,
                                          const std::map<std::string, Tensor>& values) {
  Model model = loaded.model.Clone();
  Declarations declarations;
  for (Node& node : model.module.main) {
    if (node.Has(kDeclaresVariable)) declarations.emplace(node.name(), &node);
  }
  std::vector<std::pair<Node*, Tensor>> assignments;
  for (const auto& [name, value] : values) {
    const auto variable = declarations.find(name);
    if (variable == declarations.end()) return NoSuchVariable(name, declarations);
    ASSIGN_OR_RETURN(Tensor fitted,
                     WithContext(FitToVariable(value, *variable->second), "variable '", name, "'"));
    assignments.emplace_back(variable->second, std::move(fitted));
  }
  SetupRun run;
  RETURN_IF_ERROR(AddAssignments(std::move(assignments), model.module, run));
  // After the runs that restore, which have feeds, and before the initializers, which may read.
  const auto last_restore = std::find_if(model.setup.rbegin(), model.setup.rend(),
                                         [](const SetupRun& each) { return !each.feeds.empty(); });
  if (!values.empty()) model.setup.insert(last_restore.base(), std::move(run));
  return DerivedFrom(loaded, std::move(model));
}

}  // namespace planish::edit
