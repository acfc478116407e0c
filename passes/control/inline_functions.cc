#include "passes/control/inline_functions.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/limits.h"
#include "core/status.h"
#include "graph/inference.h"
#include "passes/analysis/dependences.h"
#include "passes/control/call_expansion.h"

namespace planish {
namespace {

constexpr int64_t kBudgetForMultiplyingCalls = int64_t{1} << 12;

bool IsCall(const OpDef& op) { return op.Has(kCall); }

// How many calls have been inlined above the node.
int DepthOf(const Node& node) {
  int deepest = 0;
  for (const Origin& origin : node.origins()) {
    int depth = 0;
    for (const Origin* call = origin.caller(); call != nullptr; call = call->caller()) ++depth;
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

bool HasUnnumberedOutputs(const Node& node) {
  return node.Has(kOpaque) && !static_cast<const OpaqueOpDef&>(node.op()).output_names.empty();
}

class Inliner {
 public:
  Inliner(Module& module, PassContext& context, CopyBudget& budget)
      : module_(module), context_(context), calls_(module), budget_(budget) {}

  // Callers go first, so that a node is copied once however deep it lies.
  absl::StatusOr<bool> Run() {
    // Calls that multiply at each level can't all be inlined, and spending the whole budget on a
    // fraction of them would only slow every later pass.
    if (LargestExpansion() > static_cast<double>(module_.CountNodes() + budget_.left()))
      budget_.LimitTo(CopyBudget(module_, kBudgetForMultiplyingCalls).left());
    for (const Graph* graph : module_.Graphs()) CountMentions(graph->Operations());
    RETURN_IF_ERROR(InlineInto(module_.main));
    for (auto name = calls_.bottom_up().rbegin(); name != calls_.bottom_up().rend(); ++name) {
      if (mentions_[*name] > 0) RETURN_IF_ERROR(InlineInto(module_.functions.at(*name).body));
    }
    return changed_;
  }

 private:
  // What holds for every call of a function.
  struct Summary {
    std::optional<std::string> obstacle;
    int depth = 0;
  };

  // The most nodes that a graph would have with all its calls inlined.
  double LargestExpansion() const {
    absl::flat_hash_map<std::string, double> sizes;
    const auto expand = [&](const Graph& graph) {
      double size = graph.num_operations();
      if (!graph.HasOp(IsCall)) return size;
      for (const Node& node : graph) {
        if (node.Has(kCall)) size += sizes[node.attrs().Get<FunctionRef>("f").name];
      }
      return size;
    };
    double largest = 0;
    for (const std::string& name : calls_.bottom_up()) {
      const double size = expand(module_.functions.at(name).body);
      sizes[name] = size;
      largest = std::max(largest, size);
    }
    return std::max(largest, expand(module_.main));
  }

  absl::Status InlineInto(Graph& graph) {
    if (!graph.HasOp(IsCall)) return absl::OkStatus();
    Dependences dependences(graph, calls_);
    bool changed = false;
    std::vector<Node*> pending = graph.Operations();
    std::ranges::reverse(pending);
    while (!pending.empty()) {
      Node& node = *pending.back();
      pending.pop_back();
      if (changed) UpdateShapes(node);
      if (!node.Has(kCall) || node.Is("_Cluster") || !node.is_used()) continue;
      const std::string name = node.attrs().Get<FunctionRef>("f").name;
      if (const std::optional<std::string> obstacle = FindObstacle(node, name)) {
        context_.Refuse(node, *obstacle);
        continue;
      }
      const Function& callee = module_.functions.at(name);
      ASSIGN_OR_RETURN(const std::vector<Node*> copies,
                       ExpandCall(*module_.ops, graph, node, callee, calls_, dependences));
      pending.insert(pending.end(), copies.rbegin(), copies.rend());
      // After its last call, the copy takes the function's place.
      if (--mentions_[name] == 0) {
        module_.functions.erase(name);
      } else {
        CountMentions(copies);
        budget_.Spend(std::ssize(copies));
      }
      context_.Count("calls inlined");
      changed = true;
    }
    changed_ |= changed;
    return absl::OkStatus();
  }

  void CountMentions(const std::vector<Node*>& nodes) {
    for (const Node* node : nodes) {
      ForEachCallee(*node, [&](const std::string& name) { ++mentions_[name]; });
    }
  }

  std::optional<std::string> FindObstacle(const Node& call, const std::string& name) {
    if (call.attrs().HasFlag("_noinline")) return "it is marked _noinline";
    const auto [entry, is_new] = summaries_.try_emplace(name);
    if (is_new) entry->second = Summarize(name);
    const Summary& summary = entry->second;
    if (summary.obstacle) return absl::StrCat("function '", name, "' ", *summary.obstacle);
    if (DepthOf(call) + 1 + summary.depth > limits::call_depth.value()) {
      return absl::StrCat("calls would nest ", limits::call_depth.Over());
    }
    if (mentions_[name] > 1 && module_.functions.at(name).body.num_operations() > budget_.left()) {
      return absl::StrCat("a copy of function '", name,
                          "' would make the model too large, for its size or for the limit ",
                          limits::inlined_nodes.name());
    }
    return std::nullopt;
  }

  Summary Summarize(const std::string& name) const {
    const Function& function = module_.functions.at(name);
    if (function.attrs.HasFlag("_noinline")) return {"is marked _noinline"};
    if (function.attrs.Find("api_implements") != nullptr) {
      return {"implements an API, so a runtime may put another in its place"};
    }
    if (calls_.IsRecursive(name)) return {"is recursive"};
    Summary summary;
    for (const Node* node : function.body.Operations()) {
      if (HasUnnumberedOutputs(*node)) {
        return {absl::StrCat("holds ", node->Describe(), ", whose port numbers are unknown")};
      }
      if (IsDataflowControl(*node)) {
        return {absl::StrCat("holds TensorFlow 1 control flow in ", node->Describe())};
      }
      summary.depth = std::max(summary.depth, DepthOf(*node));
    }
    return summary;
  }

  Module& module_;
  PassContext& context_;
  const CallGraph calls_;
  CopyBudget& budget_;
  absl::flat_hash_map<std::string, Summary> summaries_;
  absl::flat_hash_map<std::string, int64_t> mentions_;
  bool changed_ = false;
};

}  // namespace

bool MayInline(const OptimizerOptions& options) {
  return options.RunsPass(std::string(kInlineFunctionsPass), options.runs_inlining());
}

InlineFunctions InlineFunctions::WithinAnotherPass() {
  InlineFunctions inliner;
  inliner.budget_.emplace(CopyBudget::kBase).LimitTo(limits::inlined_nodes.value());
  return inliner;
}

absl::StatusOr<bool> InlineFunctions::operator()(Module& module, PassContext& context) {
  if (module.functions.empty()) return false;
  if (!budget_) budget_.emplace(module).LimitTo(limits::inlined_nodes.value());
  return Inliner(module, context, *budget_).Run();
}

}  // namespace planish
