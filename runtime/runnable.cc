#include "runtime/runnable.h"

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "ops/evaluate.h"

namespace planish {
namespace {

absl::Status CheckEverythingIsFed(const Module& module) {
  std::vector<std::string> unfed;
  for (const Node* node : module.main.Operations()) {
    if (!node->Has(kFeedable)) continue;
    unfed.push_back(absl::StrCat("'", node->name(), "' (", node->output()->type().ToString(), ")"));
  }
  if (unfed.empty()) return absl::OkStatus();
  return InvalidArgument("no value was fed for placeholder", unfed.size() > 1 ? "s " : " ",
                         absl::StrJoin(unfed, ", "));
}

absl::Status CheckEverythingCanRun(const Module& module) {
  std::map<std::string, std::vector<const Node*>> nodes_by_op;
  for (const Graph* graph : module.Graphs()) {
    for (const Node* node : graph->Operations()) {
      if (!IsRunnable(*node)) nodes_by_op[UnsupportedOp(*node)].push_back(node);
    }
  }
  if (nodes_by_op.empty()) return absl::OkStatus();
  std::string message = "this run needs ops that are not supported:";
  for (const auto& [op, nodes] : nodes_by_op) {
    absl::StrAppend(&message, "\n  ", op, ", in node ", nodes[0]->origins().front().ToString());
    if (nodes.size() > 1) absl::StrAppend(&message, " and ", nodes.size() - 1, " more");
  }
  return Unimplemented(message);
}

}  // namespace

absl::Status CheckRunnable(const Module& module) {
  RETURN_IF_ERROR(CheckEverythingCanRun(module));
  return CheckEverythingIsFed(module);
}

}  // namespace planish
