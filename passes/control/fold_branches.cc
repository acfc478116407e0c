#include "passes/control/fold_branches.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "passes/analysis/dependences.h"
#include "passes/analysis/loop_counter.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// Nothing if the selector is not constant, or is wrong and must fail the run.
std::optional<int> ConstantChoice(const Node& node) {
  const Tensor* selector = BehindIdentities(node.input(IsSwitch(node) ? 1 : 0))->constant();
  if (selector == nullptr) return std::nullopt;
  if (node.Is("If")) {
    const absl::StatusOr<bool> truth = TruthOf(*selector);
    return truth.ok() ? std::optional<int>(*truth) : std::nullopt;
  }
  const int count = IsSwitch(node) ? node.num_outputs() : static_cast<int>(BodiesOf(node).size());
  const absl::StatusOr<int> index = CaseOf(*selector, count);
  return index.ok() ? std::optional(*index) : std::nullopt;
}

// `heir` no longer reads the selector, but is dead if that is.
void InheritControlDeps(const Graph& graph, const Node& node, Value* selector, Node& heir) {
  heir.AddControlInputs(node.control_inputs());
  if (!IsAlwaysReady(graph, *selector->node())) heir.AddControlInput(selector->node());
}

absl::StatusOr<bool> CallChosenBranches(Module& module, Graph& graph, PassContext& context) {
  bool changed = false;
  for (Node* node : graph.Operations()) {
    if (!node->Has(kControlFlow) || IsLoop(*node)) continue;
    const std::optional<int> choice = ConstantChoice(*node);
    if (!choice) continue;
    const bool is_stateless = absl::StartsWith(node->op().name(), "Stateless");
    AttrMap attrs = {{"f", FunctionRef{BodiesOf(*node)[*choice]}},
                     {"Tout", *node->attrs().Find("Tout")}};
    if (const Attr* shapes = node->attrs().Find(kProvenShapesAttr)) {
      attrs.Set(kProvenShapesAttr, *shapes);
    }
    ASSIGN_OR_RETURN(Node * call,
                     InsertStandIn(*module.ops, graph, *node,
                                   is_stateless ? "PartitionedCall" : "StatefulPartitionedCall",
                                   ArgumentsOf(*node), std::move(attrs)));
    InheritControlDeps(graph, *node, node->input(0), *call);
    node->ReplaceAllUsesWith(call);
    graph.Erase(node);
    context.Count("branches chosen");
    changed = true;
  }
  return changed;
}

// The condition must still be free to fail, or to have its effect.
bool MakesNoTrip(const Module& module, const Node& loop, const NodeEvaluator& evaluator) {
  if (LoopCounter(module, loop, evaluator).GoesOn().value_or(true)) return false;
  const Graph& condition = module.functions.at(BodiesOf(loop)[0]).body;
  return std::ranges::none_of(condition, &Node::has_control_inputs);
}

absl::StatusOr<bool> SkipIdleLoops(Module& module, Graph& graph, PassContext& context) {
  bool changed = false;
  for (Node* node : graph.Operations()) {
    if (!node->Has(kControlFlow) || !IsLoop(*node) || node->num_inputs() == 0) continue;
    if (!MakesNoTrip(module, *node, context.evaluator())) continue;
    ASSIGN_OR_RETURN(Node * identity,
                     InsertStandIn(*module.ops, graph, *node, "IdentityN", node->inputs(),
                                   {{"T", *node->attrs().Find("T")}}));
    identity->AddControlInputs(node->control_inputs());
    node->ReplaceAllUsesWith(identity);
    graph.Erase(node);
    context.Count("loops skipped");
    changed = true;
  }
  if (changed) UpdateShapes(graph);
  return changed;
}

// Takes the live nodes off each decided Switch, and the dead ones off each Merge. The dead side is
// then unreachable, or else still dies at its Switch when the graph runs.
class SwitchFolder {
 public:
  SwitchFolder(Module& module, Graph& graph, const CallGraph& calls, PassContext& context)
      : module_(module), graph_(graph), calls_(calls), context_(context) {}

  absl::StatusOr<bool> Run() {
    for (Node* node : graph_.Operations()) RETURN_IF_ERROR(Visit(*node));
    if (!merges_.empty()) {
      Dependences dependences(graph_, calls_);
      for (Node* merge : merges_) RETURN_IF_ERROR(FoldMerge(*merge, dependences));
    }
    if (changed_) UpdateShapes(graph_);
    return changed_;
  }

 private:
  absl::Status Visit(Node& node) {
    if (node.Has(kOpaque) && IsDataflowControl(node)) return absl::OkStatus();
    if (!live_ports_.empty() && IsCertainlyDead(node)) {
      dead_.insert(&node);
    } else if (IsSwitch(node)) {
      if (const std::optional<int> port = ConstantChoice(node)) return FoldSwitch(node, *port);
    } else if (IsMerge(node) && !IsLoopHeader(node) && LiveInputsOf(node).size() == 1) {
      merges_.push_back(&node);
    }
    return absl::OkStatus();
  }

  bool IsDead(const Value& value) const {
    const auto decided = live_ports_.find(value.node());
    return dead_.contains(value.node()) ||
           (decided != live_ports_.end() && decided->second != value.index());
  }

  std::vector<int> LiveInputsOf(const Node& node) const {
    std::vector<int> live;
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (!IsDead(*node.input(i))) live.push_back(i);
    }
    return live;
  }

  bool IsCertainlyDead(const Node& node) const {
    if (node.Is("ControlTrigger")) return false;
    const int live = static_cast<int>(LiveInputsOf(node).size());
    // A loop's header has a back edge, which carries nothing unless the loop is entered.
    if (IsMerge(node)) return live == (IsLoopHeader(node) ? 1 : 0) && live < node.num_inputs();
    return live < node.num_inputs() ||
           std::ranges::any_of(node.control_inputs(), [&](Node* s) { return dead_.contains(s); });
  }

  absl::Status FoldSwitch(Node& node, int port) {
    live_ports_[&node] = port;
    if (node.output(port)->uses().empty() || IsReference(node)) return absl::OkStatus();
    ASSIGN_OR_RETURN(Node * identity, PassOn(node, 0));
    InheritControlDeps(graph_, node, node.input(1), *identity);
    node.output(port)->ReplaceAllUsesWith(identity->output());
    context_.Count("switches folded");
    return absl::OkStatus();
  }

  absl::Status FoldMerge(Node& merge, Dependences& dependences) {
    NodeList awaited = OrphanedEffects(merge, dependences);
    // Unlike a Merge, an Identity would die with any of them.
    const auto is_conditional = [&](const Node* node) { return dependences.IsConditional(*node); };
    if (IsReference(merge) || std::ranges::any_of(awaited, is_conditional)) return absl::OkStatus();
    const int index = LiveInputsOf(merge).front();
    ASSIGN_OR_RETURN(Node * identity, PassOn(merge, index));
    identity->AddControlInputs(awaited);
    dependences.Add(*identity);
    merge.output(0)->ReplaceAllUsesWith(identity->output());
    merge.ReplaceControlUsesWith(identity);
    if (!merge.output(1)->uses().empty()) {
      ASSIGN_OR_RETURN(Node * constant, InsertStandIn(*module_.ops, graph_, merge, "Const", {},
                                                      {{"value", Tensor::Scalar<int32_t>(index)}}));
      constant->AddControlInput(identity);
      dependences.Add(*constant);
      merge.output(1)->ReplaceAllUsesWith(constant->output());
    }
    context_.Count("merges folded");
    return absl::OkStatus();
  }

  // The live nodes that the Merge waits for, and the effects that only its dead side makes run.
  NodeList OrphanedEffects(const Node& merge, const Dependences& dependences) {
    NodeList effects;
    for (Node* source : merge.control_inputs()) {
      if (!dead_.contains(source)) effects.push_back(source);
    }
    NodeList pending = PredecessorsOf(merge);
    while (!pending.empty()) {
      Node* node = pending.back();
      pending.pop_back();
      if (!dependences.FollowsEffect(*node) || !searched_.insert(node).second) continue;
      if (WillGo(node)) {
        node->ForEachPredecessor([&](Node* source) { pending.push_back(source); });
      } else if (!HasLastingUser(*node)) {
        effects.push_back(node);
      }
    }
    return effects;
  }

  bool WillGo(const Node* node) const { return dead_.contains(node) || live_ports_.contains(node); }

  bool HasLastingUser(const Node& node) const {
    const auto lasts = [&](const Use& use) { return !WillGo(use.user); };
    return std::ranges::any_of(node.control_uses(), lasts) ||
           std::ranges::any_of(node.outputs(), [&](const Value* output) {
             return std::ranges::any_of(output->uses(), lasts);
           });
  }

  // An Identity would read the variable.
  static bool IsReference(const Node& node) { return node.Is("RefSwitch") || node.Is("RefMerge"); }

  absl::StatusOr<Node*> PassOn(Node& node, int input) {
    changed_ = true;
    return InsertStandIn(*module_.ops, graph_, node, "Identity", {node.input(input)},
                         {{"T", node.output()->dtype()}});
  }

  Module& module_;
  Graph& graph_;
  const CallGraph& calls_;
  PassContext& context_;
  absl::flat_hash_map<const Node*, int> live_ports_;
  absl::flat_hash_set<const Node*> dead_;
  absl::flat_hash_set<const Node*> searched_;
  // Those with one live input.
  std::vector<Node*> merges_;
  bool changed_ = false;
};

}  // namespace

absl::StatusOr<bool> FoldBranches::operator()(Module& module, PassContext& context) {
  const auto is_functional = [](const OpDef& op) { return op.Has(kControlFlow); };
  ASSIGN_OR_RETURN(const bool skipped_loops,
                   RewriteGraphsWith(is_functional, module, [&](Graph& graph) {
                     return SkipIdleLoops(module, graph, context);
                   }));
  ASSIGN_OR_RETURN(const bool made_calls,
                   RewriteGraphsWith(is_functional, module, [&](Graph& graph) {
                     return CallChosenBranches(module, graph, context);
                   }));
  if (made_calls && MayInline(context.options())) {
    RETURN_IF_ERROR(inline_calls_(module, context).status());
  }
  const auto is_dataflow = [](const OpDef& op) { return IsSwitch(op) || IsMerge(op); };
  if (!module.HasOp(is_dataflow)) return skipped_loops || made_calls;
  const CallGraph calls(module);
  ASSIGN_OR_RETURN(const bool folded_switches,
                   RewriteGraphsWith(is_dataflow, module, [&](Graph& graph) {
                     return SwitchFolder(module, graph, calls, context).Run();
                   }));
  return skipped_loops || made_calls || folded_switches;
}

}  // namespace planish
