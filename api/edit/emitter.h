// Turns formulas into nodes.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "api/edit/expr.h"
#include "graph/node.h"

namespace planish::edit {

// Checks each node's signature and shapes. A subclass says where the nodes go, and takes back those
// of a formula that failed.
class Emitter {
 public:
  explicit Emitter(const OpRegistry& ops) : ops_(ops) {}
  virtual ~Emitter() = default;

  // The result must have `dtype`, unless that is unknown. A term that is met again, even in another
  // formula, has its node already, so the formulas must outlive the emitter.
  absl::StatusOr<Value*> Emit(const Expr& expr, DType dtype = DType::kUnknown);

 private:
  // Fails for a value that the new nodes may not read.
  virtual absl::StatusOr<Value*> Resolve(const ValueRef& value) = 0;
  // The node has an output, and gets its shapes inferred.
  virtual Node* Insert(NodeSpec spec, absl::Span<Value* const> inputs) = 0;

  absl::StatusOr<Value*> EmitTerm(const Expr& expr, DType dtype);
  absl::StatusOr<Value*> EmitLiteral(const Expr::Literal& literal, DType dtype);
  absl::StatusOr<Node*> EmitApplication(const Expr::Application& application);
  // `inputs` is null at each literal, whose dtype follows from the others.
  absl::StatusOr<Node*> Apply(const OpDef& op, const Expr::Application& application,
                              ValueList inputs);

  const OpRegistry& ops_;
  absl::flat_hash_map<const Expr::Application*, Node*> nodes_;
};

// Fails if no tensor could have the shapes of both.
absl::Status CheckKeepsShape(const Value& replacement, const Value& old);

}  // namespace planish::edit
