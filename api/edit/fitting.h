// Fits what a user wrote to what an op declares.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "graph/op_def.h"

namespace planish::edit {

// The error suggests near names.
absl::StatusOr<const OpDef*> FindOp(const OpRegistry& ops, const std::string& name);

// Makes an integer a float, a list of integers a shape, and a name a dtype, where the signature
// asks for one. Any other mismatch is left for Signature::CompleteAttrs.
absl::StatusOr<AttrMap> FitAttrs(const AttrMap& attrs, const Signature& signature);
// A name that begins with an underscore is a marker, which no signature declares.
absl::Status CheckAttrsAreDeclared(const AttrMap& attrs, const Signature& signature);

// As ConvertFeed, but refuses to drop a fraction.
absl::StatusOr<Tensor> FitConstant(const Tensor& tensor, DType dtype);

}  // namespace planish::edit
