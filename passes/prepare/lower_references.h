// Turns TensorFlow 1's reference variables into resource variables, so that later passes and the
// runtime know only one kind.
//
//   %v = VariableV2()                %v = VarHandleOp() {shared_name = "v"}
//   %a = AssignAdd(%v, %x)           %a = AssignAddVariableOp(%v, %x)
//   %y = Neg(%v) after(%a)           %r = ReadVariableOp(%v) after(%a)
//                                    %y = Neg(%r) after(%a)
#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kLowerReferencesPass = "lower-references";

// A reference is read when its user runs. An Identity of one is still a reference, because in
// TensorFlow it shares the buffer that assignments overwrite. So is a Switch or a constant Enter of
// one, and a reshape of one is made again after a write. A variable that an unknown op takes stays
// as it is.
class LowerReferences {
 public:
  // Must see the module before it is pruned: any Assign may change a variable's shape.
  explicit LowerReferences(const Module& module);

  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;
  // Returns the number of variables that it lowered.
  absl::StatusOr<int> Lower(const OpRegistry& ops, Graph& graph) const;

 private:
  // The names of the variables that an assignment may give another shape.
  absl::flat_hash_set<std::string> resized_variables_;
};

}  // namespace planish
