// Between the public formulas and handles, and the private ones that they hold.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "api/edit/editor.h"
#include "planish/graph.h"

namespace planish::v1 {

struct Expr::Impl {
  absl::StatusOr<edit::Expr> expr;
};

struct Node::Impl {
  edit::NodeRef ref;
};

struct Graph::Impl {
  edit::GraphRef ref;
  // For the models that it commits. Null in a pass, which commits none.
  std::shared_ptr<const OpRegistry> ops;
};

struct Handles {
  static Expr Wrap(absl::StatusOr<edit::Expr> expr) {
    return Expr(std::make_shared<Expr::Impl>(Expr::Impl{std::move(expr)}));
  }
  static Expr Wrap(const edit::Expr& expr) { return Wrap(absl::StatusOr<edit::Expr>(expr)); }
  static Value Wrap(const edit::ValueRef& value) { return Value(Wrap(edit::Expr(value))); }
  static Node Wrap(const edit::NodeRef& node) {
    return Node(std::make_shared<Node::Impl>(Node::Impl{node}));
  }
  static Graph Wrap(const edit::GraphRef& graph, std::shared_ptr<const OpRegistry> ops) {
    return Graph(std::make_shared<Graph::Impl>(Graph::Impl{graph, std::move(ops)}));
  }
  template <typename Private>
  static auto WrapEach(absl::Span<const Private> all) {
    std::vector<decltype(Wrap(all[0]))> wrapped;
    wrapped.reserve(all.size());
    for (const Private& each : all) wrapped.push_back(Wrap(each));
    return wrapped;
  }

  static const absl::StatusOr<edit::Expr>& Unwrap(const Expr& expr) { return expr.impl_->expr; }
  static const edit::ValueRef& RefOf(const Value& value) {
    return *Unwrap(value)->try_as<edit::ValueRef>();
  }
  static const edit::NodeRef& RefOf(const Node& node) { return node.impl_->ref; }
  static absl::StatusOr<std::vector<edit::Expr>> UnwrapEach(const std::vector<Expr>& all) {
    std::vector<edit::Expr> unwrapped;
    unwrapped.reserve(all.size());
    for (const Expr& each : all) {
      if (!Unwrap(each).ok()) return Unwrap(each).status();
      unwrapped.push_back(*Unwrap(each));
    }
    return unwrapped;
  }
};

}  // namespace planish::v1
