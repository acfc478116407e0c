// Ops that reorder axes, or the elements along them.

#include <utility>
#include <vector>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/element_types.h"

namespace planish::array {
namespace {

// The axes with negative ones wrapped. None may be repeated.
absl::StatusOr<Dims> DistinctAxes(Dims axes, int rank) {
  std::vector<bool> is_seen(rank);
  for (int64_t& axis : axes) {
    ASSIGN_OR_RETURN(axis, CheckAxis(axis, rank));
    if (is_seen[axis]) return InvalidArgument("axis ", axis, " is listed twice");
    is_seen[axis] = true;
  }
  return axes;
}

absl::Status TransposeShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  ASSIGN_OR_RETURN(const IntVector perm, ReadInts(op, 1, "perm", input.rank()));
  if (!perm.values) return SetOutputDims(op, Dims(input.rank(), kUnknownDim));
  ASSIGN_OR_RETURN(Dims dims, DistinctAxes(*perm.values, input.rank()));
  for (int64_t& entry : dims) entry = input.dims()[entry];
  return SetOutputDims(op, dims);
}

std::vector<SymView> TransposeViews(const ViewContext& op, const SymView& input) {
  return {input.Transposed(*DistinctAxes(op.input_value(1)->ToInts(), input.rank()))};
}

absl::StatusOr<Kernel> ConjugateTransposeKernel(const KernelSetup& op) {
  const StridedCopy copy(
      Typical(TransposeViews(ViewContext(op), SymView::Dense(op.input_shape(0).dims())).front()));
  return Kernel{[copy](const KernelArgs& args) {
    Tensor& output = args.output();
    if (output.size() > 0) copy.Run(args.input(0), output, &args.pool());
    VisitType(kComplexes, output.dtype(), [&]<typename T>(T) {
      for (T& z : absl::MakeSpan(output.mutable_data<T>(), output.size())) z = std::conj(z);
    });
    return absl::OkStatus();
  }};
}

// Only real numbers are compiled.
std::vector<prim::Array> LowerConjugateTranspose(const LoweringContext& op) {
  return {op.builder().Transpose(op.input(0),
                                 *DistinctAxes(op.input_value(1)->ToInts(), op.input(0).rank()))};
}

SymView Reversed(const SymView& view, int axis) {
  return view.Sliced(axis, view.dims[axis] - 1, view.dims[axis], -1);
}

// The first Reverse takes a flag for each axis.
absl::Status ReverseByFlagsShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  if (input.is_scalar() || op.input_shape(1).IsCompatibleWith({input.rank()})) {
    return UnchangedShape(op);
  }
  return InvalidArgument("dims must have one flag for each axis of ", input.ToString(),
                         ", but has shape ", op.input_shape(1).ToString());
}

std::vector<SymView> ReverseByFlagsViews(const ViewContext& op, const SymView& input) {
  SymView view = input;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (op.input_value(1)->data<bool>()[axis]) view = Reversed(view, axis);
  }
  return {view};
}

absl::Status ReverseShape(OpContext& op) {
  ASSIGN_OR_RETURN(const IntVector axes, ReadInts(op, 1, "axis"));
  if (axes.values) RETURN_IF_ERROR(DistinctAxes(*axes.values, op.input_shape(0).rank()).status());
  return UnchangedShape(op);
}

std::vector<SymView> ReverseViews(const ViewContext& op, const SymView& input) {
  SymView view = input;
  for (const int64_t entry : op.input_value(1)->ToInts()) {
    view = Reversed(view, WrapAxis(entry, input.rank()));
  }
  return {view};
}

absl::StatusOr<Dims> Inverse(DimSpan permutation) {
  const int64_t size = std::ssize(permutation);
  Dims inverse(size, -1);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t value = permutation[i];
    if (value < 0 || value >= size) return InvalidArgument(value, " is not in [0, ", size, ")");
    if (std::exchange(inverse[value], i) >= 0) return InvalidArgument(value, " is listed twice");
  }
  return inverse;
}

absl::Status InvertPermutationShape(OpContext& op) {
  ASSIGN_OR_RETURN(const IntVector permutation, ReadInts(op, 0, "the permutation"));
  if (permutation.values) RETURN_IF_ERROR(Inverse(*permutation.values).status());
  return SetOutputDims(op, {permutation.size});
}

Dims InvertPermutationValues(const OpContext& op, int /*output*/) {
  return *Inverse(op.input_value(0)->ToInts());
}

}  // namespace

void RegisterTransposeOps(OpTable& ops) {
  Add(ops, {.signature = "Transpose(x: T, static perm: Tperm) -> (y: T) {Tperm: type = int32}",
            .traits = kLinearDims,
            .shape = TransposeShape,
            .free_views = TransposeViews});
  ops.Add(
      {.signature = "ConjugateTranspose(x: T, static perm: Tperm) -> (y: T) {Tperm: type = int32}",
       .traits = kLinearDims,
       .shape = TransposeShape,
       .kernel = ConjugateTransposeKernel,
       .lower = LowerConjugateTranspose});
  Add(ops, {.signature = "Reverse(tensor: T, static dims: bool) -> (output: T)",
            .shape = ReverseByFlagsShape,
            .free_views = ReverseByFlagsViews});
  Add(ops,
      {.signature = "ReverseV2(tensor: T, static axis: Tidx) -> (output: T) {Tidx: type = int32}",
       .traits = kLinearDims,
       .shape = ReverseShape,
       .free_views = ReverseViews});
  Add(ops, {.signature = "InvertPermutation(static x: T) -> (y: T) {T: type = int32}",
            .traits = kAcceptsUnranked,
            .shape = InvertPermutationShape,
            .values = InvertPermutationValues});
}

}  // namespace planish::array
