// Passes that the host program brings. docs/graphs.md has examples.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "planish/expr.h"
#include "planish/graph.h"
#include "planish/status.h"

namespace planish::v1 {

// A function or lambda with any number of parameters, each of which takes an Argument.
template <typename Return, typename Argument>
struct Variadic {
  Variadic() = default;
  template <typename Function, typename Deduced = decltype(std::function(std::declval<Function>()))>
  Variadic(Function function) {  // NOLINT(google-explicit-constructor)
    Hold(Deduced(std::move(function)));
  }

  size_t arity = 0;
  // Passes on the first `arity` arguments.
  std::function<Return(const std::vector<Argument>&)> call;

 private:
  template <typename Given, typename... Parameters>
  void Hold(std::function<Given(Parameters...)> function) {
    arity = sizeof...(Parameters);
    if (function) Spread(std::move(function), std::index_sequence_for<Parameters...>());
  }
  template <typename Function, size_t... kIndices>
  void Spread(Function function, std::index_sequence<kIndices...> /*indices*/) {
    call = [function = std::move(function)]([[maybe_unused]] const std::vector<Argument>& all) {
      return function(all[kIndices]...);
    };
  }
};

// Rewrites each place that looks like the pattern, in function bodies too.
struct Rule {
  // Counts its rewrites in the report.
  std::string name;
  // Is called once. Its parameters are wildcards. The operands of a commutative op match in either
  // order. An attribute that is left out must have its default, if it has one; "*" matches any.
  Variadic<Expr, Expr> pattern;
  // These two are called for each match, with the values that the wildcards stand for. One more
  // parameter gets the value that the whole pattern matched.
  Variadic<Expr, Value> replacement;
  // Optional.
  Variadic<bool, Value> condition = {};
};

struct Pass {
  // For the report and the options.
  std::string name;
  // They share one walk over the model. None rewrites what it has itself made.
  std::vector<Rule> rules = {};
  // Optional. Is called after the rules, with the main graph. It must keep the values' shapes.
  std::function<Status(Graph)> edit = nullptr;
  // Promises that every result keeps its bits, so that it runs under strict math too.
  bool is_exact = false;
};

}  // namespace planish::v1
