// Puts a constant in the place of each variable that the module never writes.
//
//   %v = VarHandleOp()                         %v = Const() {value = ...}
//   %y = PartitionedCall(%v) {f = @f}          %y = PartitionedCall(%v) {f = @f_1}
//
//   func @f(%h: resource[*]) {                 func @f_1(%h: float32[*]) {
//     %r = ReadVariableOp(%h)                    %r = Identity(%h)
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "passes/analysis/variable_uses.h"
#include "passes/pass.h"

namespace planish {

inline constexpr char kFreezeVariablesPass[] = "freeze-variables";

// The value that a variable, by VariableKey, may be taken to keep; or nothing.
using FrozenValues = std::function<std::optional<Tensor>(const std::string& key)>;

// The value goes wherever the handle went, and shares its bytes with the variable.
struct FreezeVariables {
  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  // Gives the values of the variables to freeze. It may be empty.
  FrozenValues values;
  // Has each read of another variable checked against the declared shape, so that what follows it
  // can be planned.
  bool shapes_reads = true;
  // Their declared shapes are not to be trusted.
  VariableSet resized;
};

}  // namespace planish
