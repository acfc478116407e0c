#include "api/edit/rules.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "api/edit/emitter.h"
#include "api/edit/pattern.h"
#include "api/edit/user_code.h"
#include "core/status.h"
#include "passes/rewrite/rewriter.h"

namespace planish::edit {
namespace {

absl::StatusOr<Pattern> PatternOf(const UserRule& rule, const OpRegistry& ops) {
  if (!rule.pattern.call || !rule.replacement.call)
    return InvalidArgument("it needs a pattern and a replacement");
  const int count = rule.pattern.arity;
  const auto check_arity = [&](const auto& function, const char* role) {
    if (!function.call || function.arity == count || function.arity == count + 1)
      return absl::OkStatus();
    return InvalidArgument("its ", role, " has ", function.arity,
                           " parameters, but its pattern has ", count);
  };
  RETURN_IF_ERROR(check_arity(rule.replacement, "replacement"));
  RETURN_IF_ERROR(check_arity(rule.condition, "condition"));
  std::vector<Expr> wildcards;
  wildcards.reserve(count);
  for (int index = 0; index < count; ++index) wildcards.emplace_back(Expr::Wildcard{index});
  ASSIGN_OR_RETURN(const Expr expr, CallUser([&] { return rule.pattern.call(wildcards); }));
  return WithContext(Pattern::Compile(expr, count, ops), "its pattern");
}

// Adds a replacement through the driver, which erases the nodes again unless the rule applies.
class ReplacementEmitter final : public Emitter {
 public:
  ReplacementEmitter(Rewrite& rewrite, const Match& match)
      : Emitter(*rewrite.module().ops), rewrite_(rewrite), match_(match) {}

  const NodeList& added() const { return added_; }

 private:
  // Any other value might come after the root, or depend on it.
  absl::StatusOr<Value*> Resolve(const ValueRef& ref) override {
    ASSIGN_OR_RETURN(Value * value, ref.GetIn(rewrite_.graph()));
    const auto reads_it = [&](const Node* node) {
      return std::ranges::count(node->inputs(), value) > 0;
    };
    if (std::ranges::any_of(match_.nodes, reads_it)) return value;
    return InvalidArgument("it reads ", value->node()->Describe(),
                           ", which is no input of a matched node");
  }

  Node* Insert(NodeSpec spec, absl::Span<Value* const> inputs) override {
    return added_.emplace_back(
        rewrite_.Add(spec.op->name(), inputs, std::move(spec.attrs))->node());
  }

  Rewrite& rewrite_;
  const Match& match_;
  NodeList added_;
};

// For each node that rules made: those rules. None is tried there again, so rewriting ends even if
// a replacement holds its own pattern.
using Makers = absl::InlinedVector<const UserRule*, 2>;
using Lineage = absl::flat_hash_map<std::pair<const Graph*, int>, Makers>;

// One rule, for one run of its pass.
class RuleRun {
 public:
  RuleRun(const UserRule& rule, Pattern pattern, Lineage& lineage)
      : rule_(rule), pattern_(std::move(pattern)), lineage_(lineage) {}

  const Pattern& pattern() const { return pattern_; }

  absl::StatusOr<ValueList> Try(Node& root, Rewrite& rewrite) {
    const Graph& graph = rewrite.graph();
    const auto made = lineage_.find({&graph, root.id()});
    Makers makers = made != lineage_.end() ? made->second : Makers();
    if (std::ranges::count(makers, &rule_) > 0) return ValueList();
    ASSIGN_OR_RETURN(const std::optional<Match> match, Find(graph, root));
    if (!match) return ValueList();
    has_matched_ = true;
    const Value& old = *root.output(pattern_.root_port());
    for (const Value* output : root.outputs()) {
      if (output != &old && !output->uses().empty())
        return rewrite.Decline("another of its outputs is used too");
    }

    const auto scope = std::make_shared<Scope>();
    const auto closer = ClosingAtExit(*scope);
    ASSIGN_OR_RETURN(const Expr expr, Call(rule_.replacement, scope, graph, *match));
    ReplacementEmitter emitter(rewrite, *match);
    ASSIGN_OR_RETURN(Value * value, emitter.Emit(expr, old.dtype()));
    RETURN_IF_ERROR(CheckKeepsShape(*value, old));
    for (const Node* node : match->nodes) rewrite.LookThrough(node->output());
    makers.push_back(&rule_);
    for (const Node* node : emitter.added()) lineage_[{&graph, node->id()}] = makers;
    return ValueList(root.num_outputs(), value);
  }

  void Report(PassContext& context) const {
    context.Count(rule_.name, 0);
    if (!missed_root_ || (has_matched_ && 2 * miss_.matched <= pattern_.size())) return;
    context.Refuse(Node(0, *missed_root_),
                   absl::StrCat("the nearest miss of rule '", rule_.name, "': ", miss_.reason));
  }

 private:
  template <typename Return>
  absl::StatusOr<Return> Call(const UserFunction<Return, ValueRef>& function,
                              const std::shared_ptr<Scope>& scope, const Graph& graph,
                              const Match& match) const {
    std::vector<ValueRef> arguments = RefsTo(scope, graph, match.wildcards);
    if (function.arity > std::ssize(arguments))
      arguments.emplace_back(scope, graph, *match.nodes[0]->output(pattern_.root_port()));
    return CallUser([&] { return function.call(arguments); });
  }

  absl::StatusOr<std::optional<Match>> Find(const Graph& graph, Node& root) {
    absl::Status error;
    // An error ends the search as a match does.
    const auto accept = [&](const Match& match) {
      if (!rule_.condition.call) return true;
      const auto scope = std::make_shared<Scope>();
      const auto closer = ClosingAtExit(*scope);
      const absl::StatusOr<bool> holds = Call(rule_.condition, scope, graph, match);
      error = holds.status();
      return holds.value_or(true);
    };
    NearestMiss miss{.matched = miss_.matched};
    std::optional<Match> match = pattern_.Find(root, accept, miss);
    RETURN_IF_ERROR(error);
    if (!match && miss.matched > miss_.matched) {
      miss_ = std::move(miss);
      missed_root_ = root.spec();
    }
    return match;
  }

  const UserRule& rule_;
  const Pattern pattern_;
  Lineage& lineage_;
  bool has_matched_ = false;
  NearestMiss miss_{.matched = -1};
  // A copy, since another rule may erase the node.
  std::optional<NodeSpec> missed_root_;
};

}  // namespace

absl::StatusOr<bool> ApplyUserRules(Module& module, PassContext& context,
                                    absl::Span<const UserRule> rules) {
  Lineage lineage;
  std::deque<RuleRun> runs;
  std::vector<Rule> driven;
  // The driver has no way to stop, so after an error every rule leaves every node.
  absl::Status error;
  for (const UserRule& rule : rules) {
    ASSIGN_OR_RETURN(Pattern pattern,
                     WithContext(PatternOf(rule, *module.ops), "rule '", rule.name, "'"));
    RuleRun& run = runs.emplace_back(rule, std::move(pattern), lineage);
    const auto apply = [&](Node& root, Rewrite& rewrite) {
      if (!error.ok()) return ValueList();
      absl::StatusOr<ValueList> values = run.Try(root, rewrite);
      if (values.ok()) return *std::move(values);
      error = WithContext(values.status(), "rule '", rule.name, "' at ", root.Describe());
      return ValueList();
    };
    driven.push_back({rule.name, {run.pattern().root_op()}, apply});
  }
  ASSIGN_OR_RETURN(const bool changed, ApplyRules(module, context, driven));
  RETURN_IF_ERROR(error);
  for (const RuleRun& run : runs) run.Report(context);
  return changed;
}

}  // namespace planish::edit
