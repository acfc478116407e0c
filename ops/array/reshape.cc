// Ops that give the same elements another shape.

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

int64_t ProductOfPositive(DimSpan dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product = MultiplyDims(product, std::max<int64_t>(dim, 1));
  return product;
}

absl::Status ReshapeShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Shape target, ReadShape(op, 1, "shape", /*allows_wildcard=*/true));
  if (op.input_value(1) == nullptr) {
    op.set_output_shape(0, target);
    return absl::OkStatus();
  }
  Dims dims = target.dims();
  if (std::ranges::count(dims, -1) > 1) return InvalidArgument("only one size may be -1");
  const Shape& input = op.input_shape(0);
  if (!input.is_static()) return SetOutputDims(op, dims);

  if (const auto wildcard = std::ranges::find(dims, -1); wildcard != dims.end()) {
    // Beside a 0 any size would fit. TensorFlow then divides the sizes that are not 0.
    const bool has_zero = std::ranges::count(dims, 0) > 0;
    const int64_t total = has_zero ? ProductOfPositive(input.dims()) : input.num_elements();
    *wildcard = total / ProductOfPositive(dims);
  }
  if (Product(dims) == input.num_elements()) return SetOutputDims(op, dims);
  return InvalidArgument("can't reshape ", input.ToString(), ", which has ", input.num_elements(),
                         " elements, to [", absl::StrJoin(target.dims(), ","), "]");
}

std::vector<prim::Array> LowerReshape(const LoweringContext& op) {
  const prim::Array& input = op.input(0);
  SymDims dims = op.SizesIn(1);
  if (const auto wildcard = std::ranges::find(dims, SymInt(-1)); wildcard != dims.end()) {
    *wildcard = 1;
    *wildcard = DivMod(input.size(), dims.product()).first;
  }
  if (dims.product() != input.size()) op.builder().Refuse("the sizes may not fit");
  for (const SymInt& dim : dims) op.builder().AssumeAtMost(1, dim);
  return {prim::Builder::Reshape(input, dims)};
}

absl::Status SqueezeShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  const Dims listed = op.attrs().Ints("squeeze_dims");
  if (listed.empty() && !input.is_static()) return absl::OkStatus();
  std::vector<bool> is_listed(input.rank());
  for (const int64_t entry : listed) {
    ASSIGN_OR_RETURN(const int axis, CheckAxis(entry, input.rank()));
    if (input[axis] != 1 && input[axis] != kUnknownDim) {
      return InvalidArgument("can't squeeze axis ", entry, " of ", input.ToString());
    }
    is_listed[axis] = true;
  }
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (listed.empty() ? input[axis] != 1 : !is_listed[axis]) dims.push_back(input[axis]);
  }
  return SetOutputDims(op, dims);
}

// Without a list of axes, a free size would be dropped whenever it is 1.
std::vector<prim::Array> LowerSqueeze(const LoweringContext& op) {
  if (op.attrs().Ints("squeeze_dims").empty()) op.builder().Fixed(op.input(0).dims);
  return {op.input(0)};
}

absl::Status ExpandDimsShape(OpContext& op) {
  Dims dims = op.input_shape(0).dims();
  const int rank = op.input_shape(0).rank() + 1;
  ASSIGN_OR_RETURN(const std::optional<int> axis, ReadAxis(op, 1, rank));
  if (!axis) return SetOutputDims(op, Dims(rank, kUnknownDim));
  dims.insert(dims.begin() + *axis, 1);
  return SetOutputDims(op, dims);
}

absl::Status EnsureShapeShape(OpContext& op) {
  const Shape& expected = op.attrs().Get<Shape>("shape");
  const std::optional<Shape> merged = op.input_shape(0).MergedWith(expected);
  if (!merged) {
    return InvalidArgument("shape ", op.input_shape(0).ToString(), " is not compatible with ",
                           expected.ToString());
  }
  op.set_output_shape(0, *merged);
  return absl::OkStatus();
}

}  // namespace

void RegisterReshapeOps(OpTable& ops) {
  constexpr Traits kTraits = kView | kMovesElements | kInfallible | kFreeSizes;
  ops.Add({.signature =
               "Reshape(tensor: T, static shape: Tshape) -> (output: T) {Tshape: type = int32}",
           .traits = kTraits | kAcceptsUnranked | kFreeOperands,
           .shape = ReshapeShape,
           .lower = LowerReshape});
  ops.Add({.signature = "Squeeze(input: T) -> (output: T) {squeeze_dims: list(int) = []}",
           .traits = kTraits | kLinearDims,
           .shape = SqueezeShape,
           .lower = LowerSqueeze});
  ops.Add(
      {.signature = "ExpandDims(input: T, static dim: Tdim) -> (output: T) {Tdim: type = int32}",
       .traits = kTraits | kLinearDims,
       .shape = ExpandDimsShape});
  ops.Add({.signature = "EnsureShape(input: T) -> (output: T) {shape: shape}",
           .traits = kTraits | kLinearDims | kAcceptsUnranked,
           .shape = EnsureShapeShape});
}

}  // namespace planish::array
