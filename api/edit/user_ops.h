// A user's ops that are written in built-in ones.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/edit/expr.h"
#include "api/options/plugins.h"

namespace planish::edit {

struct UserOp {
  std::string signature;
  // Gives a formula for each output. The attributes are those of the signature.
  std::function<absl::StatusOr<std::vector<Expr>>(absl::Span<const ValueRef>, const AttrMap&)>
      decomposition;
};

// No registry has these ops, so their nodes are imported as opaque ones, which the result replaces.
// No user's code then runs while a model does.
absl::StatusOr<Expander> MakeExpander(std::vector<UserOp> ops);

}  // namespace planish::edit
