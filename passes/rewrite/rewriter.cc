#include "passes/rewrite/rewriter.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "passes/analysis/dependences.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// With more, control edges would pile up along a chain of rewrites, at quadratic cost.
constexpr size_t kMaxControlDeps = 16;
// Stops rules that undo each other.
constexpr int64_t kMaxRewritesPerNode = 16;

// A wider node is looked at again only once the rest is done, and not for each of its inputs.
constexpr int kMaxInputsOfEagerNode = 16;

// Named roots are entered at once. A rule with a test asks it of each op when that is first met.
class RulesByOp {
 public:
  static absl::StatusOr<RulesByOp> Of(absl::Span<const Rule> rules, const OpRegistry& ops) {
    RulesByOp index;
    for (const Rule& rule : rules) {
      if (rule.roots.test()) index.with_tests_.push_back(&rule);
      for (const absl::string_view name : rule.roots.names()) {
        const OpDef* op = ops.Find(name);
        if (op == nullptr && ops.is_partial()) continue;
        if (op == nullptr) return Internal("a rule is for the unknown op ", name);
        index.by_op_[op].Add(rule);
        for (const std::string& alias : op->aliases) index.by_op_[ops.Find(alias)].Add(rule);
      }
    }
    return index;
  }

  // In the order of the rules. The result is valid until the next call.
  absl::Span<const Rule* const> For(const OpDef& op) {
    if (with_tests_.empty() || op.Has(kOpaque)) {
      const auto entry = by_op_.find(&op);
      return entry != by_op_.end() ? entry->second.rules : absl::Span<const Rule* const>();
    }
    Entry& entry = by_op_[&op];
    if (!std::exchange(entry.is_tested, true)) {
      for (const Rule* rule : with_tests_) {
        if (rule->roots.test()(op)) entry.Add(*rule);
      }
    }
    return entry.rules;
  }

 private:
  struct Entry {
    void Add(const Rule& rule) {
      const auto place = std::ranges::lower_bound(rules, &rule);
      if (place == rules.end() || *place != &rule) rules.insert(place, &rule);
    }

    absl::InlinedVector<const Rule*, 2> rules;
    bool is_tested = false;
  };

  absl::InlinedVector<const Rule*, 8> with_tests_;
  absl::flat_hash_map<const OpDef*, Entry> by_op_;
};

// A stack on which each node stands at most once. It yields the roots of rules in order, and any
// node that is pushed meanwhile next.
class Worklist {
 public:
  Worklist(Graph& graph, RulesByOp& rules) : entries_(graph.id_limit()) {
    for (Node& node : graph) {
      if (!rules.For(node.op()).empty()) Push(&node, false);
    }
    std::ranges::reverse(stack_);
  }

  void Push(Node* node, bool has_new_inputs) {
    if (node->id() >= std::ssize(entries_)) entries_.resize(node->id() + 1);
    Entry& entry = entries_[node->id()];
    if (entry.node == nullptr) {
      const bool is_wide = has_new_inputs && node->num_inputs() > kMaxInputsOfEagerNode;
      is_wide ? stack_.push_front(node->id()) : stack_.push_back(node->id());
    }
    entry = {node, entry.has_new_inputs || has_new_inputs};
  }
  void Remove(const Node& node) {
    if (node.id() < std::ssize(entries_)) entries_[node.id()] = {};
  }

  struct Entry {
    Node* node = nullptr;
    bool has_new_inputs = false;
  };
  std::optional<Entry> Pop() {
    while (!stack_.empty()) {
      const Entry entry = std::exchange(entries_[stack_.back()], {});
      stack_.pop_back();
      if (entry.node != nullptr) return entry;
    }
    return std::nullopt;
  }

 private:
  std::deque<int> stack_;
  std::vector<Entry> entries_;
};

}  // namespace

class RuleDriver {
 public:
  RuleDriver(const Module& module, Graph& graph, RulesByOp& rules, PassContext& context)
      : module_(module),
        graph_(graph),
        rules_(rules),
        context_(context),
        worklist_(graph, rules),
        budget_(kMaxRewritesPerNode * graph.num_operations()) {}

  absl::StatusOr<bool> Run() {
    while (const std::optional<Worklist::Entry> entry = worklist_.Pop()) {
      if (graph_.IsBoundary(*entry->node)) continue;
      if (entry->has_new_inputs) RefreshShapes(*entry->node);
      RETURN_IF_ERROR(Visit(*entry->node));
    }
    return changed_;
  }

 private:
  void RefreshShapes(Node& node) {
    const TypeVector before = OutputTypesOf(node);
    UpdateShapes(node);
    for (int i = 0; i < node.num_outputs(); ++i) {
      if (node.output(i)->type() != before[i]) PushReaders(*node.output(i));
    }
  }

  void PushReaders(const Value& value) {
    for (const Use& use : value.uses()) worklist_.Push(use.user, /*has_new_inputs=*/true);
  }

  absl::Status Visit(Node& root) {
    const absl::Span<const Rule* const> candidates = rules_.For(root.op());
    if (candidates.empty() || budget_ == 0 || graph_.IsControlResult(root)) return absl::OkStatus();
    for (const Rule* rule : candidates) {
      Rewrite rewrite(module_, graph_, root, context_);
      ValueList values = rule->apply(root, rewrite);
      const bool applies =
          !values.empty() && rewrite.status_.ok() && KeepControlDeps(values, rewrite);
      const bool lacks_op = module_.ops->is_partial() && absl::IsNotFound(rewrite.status_);
      if (!lacks_op) RETURN_IF_ERROR(rewrite.status_);
      if (applies) Replace(values, rewrite);
      for (auto node = rewrite.added_.rbegin(); node != rewrite.added_.rend(); ++node) {
        (*node)->is_used() ? worklist_.Push(*node, false) : graph_.Erase(*node);
      }
      if (!applies) continue;
      EraseWithUnusedSources(root);
      context_.Count(std::string(rule->counter));
      --budget_;
      changed_ = true;
      break;
    }
    return absl::OkStatus();
  }

  static bool IsNew(const Node& node, const Rewrite& rewrite) {
    return !rewrite.added_.empty() && node.id() >= rewrite.added_.front()->id();
  }

  // The values of the old graph from which `value` is computed.
  static ValueList LeavesOf(Value* value, const Rewrite& rewrite) {
    ValueList leaves;
    absl::flat_hash_set<const Value*> seen;
    for (ValueList pending = {value}; !pending.empty();) {
      Value* next = pending.back();
      pending.pop_back();
      if (!seen.insert(next).second) continue;
      if (!IsNew(*next->node(), rewrite)) {
        leaves.push_back(next);
      } else {
        pending.insert(pending.end(), next->node()->inputs().begin(), next->node()->inputs().end());
      }
    }
    return leaves;
  }

  // What the root waited for and `value` does not, unless control edges can't say it.
  std::optional<NodeList> ControlDepsOf(Value* value, const Rewrite& rewrite) const {
    const ValueList leaves = LeavesOf(value, rewrite);
    absl::flat_hash_set<const Value*> seen(leaves.begin(), leaves.end());
    const absl::flat_hash_set<const Node*> matched(rewrite.matched_.begin(),
                                                   rewrite.matched_.end());
    NodeList control_deps;
    for (NodeList skipped = {&rewrite.root_}; !skipped.empty();) {
      const Node* node = skipped.back();
      skipped.pop_back();
      for (Node* source : node->control_inputs()) control_deps.push_back(source);
      for (const Value* input : node->inputs()) {
        if (!seen.insert(input).second) continue;
        Node* source = input->node();
        // A control edge from a Switch is live on both sides.
        if (IsSwitch(*source)) return std::nullopt;
        (matched.contains(source) || source->Has(kConstant) ? skipped : control_deps)
            .push_back(source);
      }
    }
    const auto idle = std::ranges::remove_if(
        control_deps, [&](Node* source) { return IsAlwaysReady(graph_, *source); });
    control_deps.erase(idle.begin(), idle.end());
    RemoveDuplicates(control_deps);
    return control_deps.size() <= kMaxControlDeps ? std::optional(control_deps) : std::nullopt;
  }

  // Gives each value that is wanted its control dependencies, through an Identity if it is not new.
  bool KeepControlDeps(ValueList& values, Rewrite& rewrite) {
    const Node& root = rewrite.root_;
    if (std::ssize(values) != root.num_outputs()) {
      rewrite.status_ = Internal("a rule gave ", values.size(), " values for ", root.Describe());
      return false;
    }
    std::vector<std::optional<NodeList>> control_deps(values.size());
    for (int i = 0; i < root.num_outputs(); ++i) {
      if (root.output(i)->uses().empty() && (i > 0 || root.control_uses().empty())) continue;
      control_deps[i] = ControlDepsOf(values[i], rewrite);
      if (!control_deps[i]) {
        rewrite.Decline("control edges can't keep what it waits for");
        return false;
      }
    }
    PlaceConstantsInFrame(values[0], control_deps[0].value_or(NodeList()), rewrite);
    for (int i = 0; i < root.num_outputs(); ++i) {
      if (!control_deps[i]) continue;
      const Node& source = *values[i]->node();
      const bool is_awaited = i == 0 && !root.control_uses().empty();
      const bool needs_own_node = !control_deps[i]->empty() || (is_awaited && IsSwitch(source));
      if (needs_own_node && !IsNew(source, rewrite))
        values[i] = rewrite.Add("Identity", {values[i]});
      values[i]->node()->AddControlInputs(*control_deps[i]);
    }
    return rewrite.status_.ok();
  }

  // A node without inputs would be outside the root's TensorFlow 1 loop.
  void PlaceConstantsInFrame(Value* value, NodeList anchors, const Rewrite& rewrite) {
    if (rewrite.added_.empty() || !has_frames_) return;
    for (const Value* leaf : LeavesOf(value, rewrite)) anchors.push_back(leaf->node());
    if (anchors.empty()) anchors = PredecessorsOf(rewrite.root_);
    for (Node* node : rewrite.added_) {
      if (node->num_inputs() == 0 && !anchors.empty()) node->AddControlInput(anchors.front());
    }
  }

  void Replace(const ValueList& values, const Rewrite& rewrite) {
    Node& root = rewrite.root_;
    for (int i = 0; i < root.num_outputs(); ++i) {
      PushReaders(*root.output(i));
      root.output(i)->ReplaceAllUsesWith(values[i]);
    }
    root.ReplaceControlUsesWith(values[0]->node());
    if (IsNew(*values[0]->node(), rewrite)) values[0]->node()->set_name(root.name());
  }

  // At once, so that rules see true use counts.
  void EraseWithUnusedSources(Node& root) {
    for (NodeList unused = {&root}; !unused.empty();) {
      Node* node = unused.back();
      unused.pop_back();
      const NodeList sources = PredecessorsOf(*node);
      worklist_.Remove(*node);
      graph_.Erase(node);
      for (Node* source : sources) {
        if (graph_.IsBoundary(*source)) continue;
        if (!source->is_used()) {
          unused.push_back(source);
        } else if (source->num_outputs() == 1 && source->output()->uses().size() == 1) {
          // Its last reader may now take it in.
          PushReaders(*source->output());
        }
      }
    }
  }

  const Module& module_;
  Graph& graph_;
  RulesByOp& rules_;
  PassContext& context_;
  Worklist worklist_;
  int64_t budget_;
  const bool has_frames_ = HasLoopFrames(graph_);
  bool changed_ = false;
};

Node* Rewrite::Match(const Value* value, absl::string_view op) {
  return value->node()->Is(op) ? LookThrough(value) : nullptr;
}

Node* Rewrite::LookThrough(const Value* value) { return matched_.emplace_back(value->node()); }

Value* Rewrite::Insert(Node& original, absl::string_view op, absl::Span<Value* const> inputs,
                       AttrMap attrs) {
  const absl::StatusOr<Node*> node =
      InsertStandIn(*module_.ops, graph_, original, op, inputs, std::move(attrs), &root_);
  status_.Update(node.status());
  if (!node.ok()) return root_.output();
  (*node)->set_name(absl::StrCat(root_.name(), "/", op));
  return added_.emplace_back(*node)->output();
}

Value* Rewrite::Add(absl::string_view op, absl::Span<Value* const> inputs, AttrMap attrs) {
  return Insert(root_, op, inputs, std::move(attrs));
}

Value* Rewrite::AddLike(Node& node, absl::Span<Value* const> inputs) {
  Value* result = Insert(node, node.op().name(), inputs, node.attrs());
  if (status_.ok() && &node != &root_) result->node()->AddOriginsOf(root_);
  return result;
}

Value* Rewrite::Constant(Tensor value) { return Add("Const", {}, {{"value", std::move(value)}}); }

ValueList Rewrite::Decline(absl::string_view reason) {
  context_.Refuse(root_, reason);
  return {};
}

absl::StatusOr<bool> ApplyRules(Module& module, PassContext& context,
                                absl::Span<const Rule> rules) {
  ASSIGN_OR_RETURN(RulesByOp rules_by_op, RulesByOp::Of(rules, *module.ops));
  const auto is_root = [&](const OpDef& op) { return !rules_by_op.For(op).empty(); };
  return RewriteGraphsWith(is_root, module, [&](Graph& graph) {
    return RuleDriver(module, graph, rules_by_op, context).Run();
  });
}

}  // namespace planish
