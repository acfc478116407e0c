// TensorFlow 1's reference variables. The pass lower-references turns them into resource variables,
// so a node that is left to run has no variable behind it.

#include <string>
#include <utility>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/array/strided_slice.h"
#include "ops/state/register.h"

namespace planish {
namespace {

absl::Status DeclaredShape(OpContext& op) {
  op.set_output_shape(0, op.attrs().Get<Shape>("shape"));
  return absl::OkStatus();
}

// The first version of the op can't tell a scalar from an unknown shape.
absl::Status LegacyShape(OpContext& op) {
  return op.attrs().Get<Shape>("shape").is_scalar() ? absl::OkStatus() : DeclaredShape(op);
}

absl::Status AssignedShape(OpContext& op) {
  op.set_output_shape(0, op.input_shape(1));
  return absl::OkStatus();
}

absl::Status ScalarShape(OpContext& op) {
  op.set_output_shape(0, {});
  return absl::OkStatus();
}

absl::StatusOr<Kernel> NoVariable(const KernelSetup& /*op*/) {
  return InvalidArgument(
      "it needs a reference to a variable, which a fed or computed tensor is not");
}

}  // namespace

void RegisterReferenceOps(OpTable& ops) {
  ops.Needs({"AssignVariableOp", "ReadVariableOp", "Switch"});
  // TensorFlow tells their effects by the type of their first input. We have no such type.
  const auto add = [&](std::string signature, ShapeRule shape = array::UnchangedShape,
                       Traits traits = 0) {
    ops.Add({std::move(signature), traits | kStateful | kAcceptsUnranked, std::move(shape),
             NoVariable});
  };
  constexpr char kVariable[] =
      R"(() -> (ref: dtype) {shape: shape, container: string = "", shared_name: string = ""})";
  add(absl::StrCat("Variable", kVariable), LegacyShape, kDeclaresVariable);
  add(absl::StrCat("VariableV2", kVariable), DeclaredShape, kDeclaresVariable);
  add(R"(TemporaryVariable() -> (ref: dtype) {shape: shape, var_name: string = ""})",
      DeclaredShape);
  add("DestroyTemporaryVariable(ref: T) -> (value: T) {var_name: string}");
  add("IsVariableInitialized(ref: dtype) -> (is_initialized: bool)", ScalarShape);
  add("CountUpTo(ref: T) -> (output: T) {limit: int}", ScalarShape);

  add(R"(Assign(ref: T, value: T) -> (output_ref: T)
         {validate_shape: bool = true, use_locking: bool = true})",
      AssignedShape, kAssignsVariable);
  for (const char* name : {"AssignAdd", "AssignSub"}) {
    add(absl::StrCat(name, "(ref: T, value: T) -> (output_ref: T) {use_locking: bool = false}"));
  }
  for (const absl::string_view suffix : {"Update", "Add", "Sub", "Min", "Max", "Mul", "Div"}) {
    const std::string rest = absl::StrCat(
        suffix, "(ref: T, indices: Tindices, updates: T) -> (output_ref: T) {use_locking: bool = ",
        suffix == "Update" ? "true" : "false");
    add(absl::StrCat("Scatter", rest, "}"));
    if (suffix == "Mul" || suffix == "Div") continue;
    add(absl::StrCat("ScatterNd", rest, R"(, bad_indices_policy: string = ""})"));
  }
  add(absl::StrCat(R"(StridedSliceAssign(ref: T, begin: Index, end: Index, strides: Index,
          value: T) -> (output_ref: T))",
                   array::kSliceMaskAttrs));
  ops.Add({.signature = "RefIdentity(input: T) -> (output: T)",
           .traits = kView | kAcceptsUnranked,
           .shape = array::UnchangedShape});
}

}  // namespace planish
