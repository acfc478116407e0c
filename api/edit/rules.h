// Runs a user's rewrite rules on the driver of the built-in ones.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/edit/expr.h"
#include "passes/pass.h"

namespace planish::edit {

// A user's function of a fixed number of arguments.
template <typename Return, typename Argument>
struct UserFunction {
  int arity = 0;
  std::function<absl::StatusOr<Return>(absl::Span<const Argument>)> call;
};

// The public header pass.h says what each part means.
struct UserRule {
  std::string name;
  UserFunction<Expr, Expr> pattern;
  UserFunction<Expr, ValueRef> replacement;
  UserFunction<bool, ValueRef> condition;
};

// Reports as a refusal why a rule's nearest match failed, if it rewrote nothing or came close.
absl::StatusOr<bool> ApplyUserRules(Module& module, PassContext& context,
                                    absl::Span<const UserRule> rules);

}  // namespace planish::edit
