// The worklist driver of local rewrites.
//
// A rule looks at one node, its root, and returns values that can stand for the root's outputs:
//
//   ValueList CancelNegations(Node& root, Rewrite& rewrite) {
//     const Node* inner = rewrite.Match(root.input(0), "Neg");
//     return inner != nullptr ? ValueList{inner->input(0)} : ValueList{};
//   }
//
// The rule answers for values, shapes and the errors of the nodes that it looks through. The driver
// does the rest. The replacement waits for all that those nodes waited for, and for each input that
// it no longer reads, which keeps effects, errors and deadness; relax-control-edges later drops the
// edges that order nothing.
#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "passes/pass.h"

namespace planish {

// One attempt of one rule at one root.
class Rewrite {
 public:
  Rewrite(const Module& module, Graph& graph, Node& root, PassContext& context)
      : module_(module), graph_(graph), root_(root), context_(context) {}

  const Module& module() const { return module_; }
  const Graph& graph() const { return graph_; }
  PassContext& context() const { return context_; }

  // The producer of `value` if it is that op or an alias, and otherwise null. The rule may skip it.
  Node* Match(const Value* value, absl::string_view op);
  // As Match, for a producer that the rule has recognised by itself.
  Node* LookThrough(const Value* value);

  // These return the first output of a new node, with its shape. Nodes that the rule does not end
  // up using are erased. One that is invalid fails the pass.
  Value* Add(absl::string_view op, absl::Span<Value* const> inputs, AttrMap attrs = {});
  Value* Constant(Tensor value);
  // As Add, with the op and attributes of `node`, which the new node's errors name.
  Value* AddLike(Node& node, absl::Span<Value* const> inputs);

  // Reports why the root stays, for a rule to return.
  ValueList Decline(absl::string_view reason);

 private:
  friend class RuleDriver;

  Value* Insert(Node& original, absl::string_view op, absl::Span<Value* const> inputs,
                AttrMap attrs);

  const Module& module_;
  Graph& graph_;
  Node& root_;
  PassContext& context_;
  NodeList matched_;
  NodeList added_;
  absl::Status status_;
};

// The ops at which a rule is tried. An opaque op is never among them.
class Roots {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a rule is written as a list of its parts.
  // The ops of these names, and their aliases.
  Roots(std::initializer_list<absl::string_view> names) : names_(names) {}
  // The ops that have the trait.
  Roots(Trait trait) : test_([trait](const OpDef& op) { return op.Has(trait); }) {}
  // The ops for which `test` holds.
  Roots(bool (*test)(const OpDef&)) : test_(test) {}
  // NOLINTEND(google-explicit-constructor)

  // One of these two is empty.
  const std::function<bool(const OpDef&)>& test() const { return test_; }
  absl::Span<const absl::string_view> names() const { return names_; }

 private:
  std::vector<absl::string_view> names_;
  std::function<bool(const OpDef&)> test_;
};

struct Rule {
  // Counts its rewrites in the report.
  absl::string_view counter;
  Roots roots;
  // One value for each output of the root, or none to leave it. They must be nearer to a form that
  // no rule changes.
  std::function<ValueList(Node& root, Rewrite& rewrite)> apply;
};

// Applies the first rule that fits to each node of each graph, until none does. Targets stay.
// A build may leave ops out, so a rule does not fit if it adds one that the registry lacks.
absl::StatusOr<bool> ApplyRules(Module& module, PassContext& context, absl::Span<const Rule> rules);

}  // namespace planish
