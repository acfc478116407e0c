// OneHot: spreads each index over a new axis. One that is out of range turns nothing on.

#include <optional>
#include <vector>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

using IndexTypes = TypeList<int8_t, uint8_t, int32_t, int64_t>;

absl::Status OneHotShape(OpContext& op) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> depth, ReadInt(op, 1, "depth"));
  if (depth.value_or(0) < 0) return InvalidArgument("depth must not be negative, but is ", *depth);
  RETURN_IF_ERROR(CheckRank(op, 2, "on_value", 0));
  RETURN_IF_ERROR(CheckRank(op, 3, "off_value", 0));
  const int64_t spelled_axis = op.attrs().Int("axis");
  if (spelled_axis < -1) return InvalidArgument("axis ", spelled_axis, " is negative but not -1");
  ASSIGN_OR_RETURN(const int axis, CheckAxis(spelled_axis, op.input_shape(0).rank() + 1));
  Dims dims = op.input_shape(0).dims();
  dims.insert(dims.begin() + axis, depth.value_or(kUnknownDim));
  return SetOutputDims(op, dims);
}

// The output as [outer, depth, inner].
struct Spread {
  int64_t outer, depth, inner;
};

Spread SpreadOf(const OpContext& op) {
  const DimSpan dims = op.output_shape().dims();
  const int axis = WrapAxis(op.attrs().Int("axis"), op.output_shape().rank());
  return {Product(dims.first(axis)), dims[axis], Product(dims.subspan(axis + 1))};
}

template <typename Index, typename T>
void TurnOn(const Spread spread, const Index* indices, const T& on, T* output) {
  for (int64_t outer = 0; outer < spread.outer; ++outer) {
    for (int64_t inner = 0; inner < spread.inner; ++inner) {
      const int64_t index = +*indices++;
      if (index < 0 || index >= spread.depth) continue;
      output[(outer * spread.depth + index) * spread.inner + inner] = on;
    }
  }
}

absl::StatusOr<Kernel> OneHotKernel(const KernelSetup& op) {
  if (!VisitType(IndexTypes{}, op.input_dtype(0), [](auto) {})) {
    return Unimplemented("indices of type ", DTypeName(op.input_dtype(0)), " are not supported");
  }
  const StridedCopy turn_off(StridedView().BroadcastTo(op.output_shape().dims()));
  return Kernel{[turn_off, spread = SpreadOf(op)](const KernelArgs& args) {
    Tensor& output = args.output();
    if (output.size() == 0) return absl::OkStatus();
    turn_off.Run(args.input(3), output, &args.pool());
    VisitType(IndexTypes{}, args.input(0).dtype(), [&]<typename Index>(Index) {
      VisitStorageType(output.dtype(), [&]<typename T>(const T&) {
        TurnOn(spread, args.input(0).data<Index>(), *args.input(2).data<T>(),
               output.mutable_data<T>());
      });
    });
    return absl::OkStatus();
  }};
}

std::vector<prim::Array> LowerOneHot(const LoweringContext& op) {
  prim::Builder& builder = op.builder();
  const auto [outer, depth, inner] = SpreadOf(op);
  if (!IsInteger(op.input_dtype(0))) builder.Refuse("this type of index is not compiled");
  const DType common = op.input_dtype(0) == DType::kInt64 ? DType::kInt64 : DType::kInt32;
  const prim::Array is_on = builder.Binary(
      prim::Opcode::kEqual,
      builder.Convert(prim::Builder::Reshape(op.input(0), {outer, 1, inner}), common),
      builder.Convert(prim::Builder::Reshape(builder.Counting(0, depth), {depth, 1}), common));
  return {builder.Select(is_on, op.input(2), op.input(3))};
}

}  // namespace

void RegisterOneHotOps(OpTable& ops) {
  ops.Add({.signature = R"(OneHot(indices: TI, static depth: int32, on_value: T, off_value: T)
               -> (output: T) {axis: int = -1, TI: type = int64})",
           .traits = kLinearDims,
           .shape = OneHotShape,
           .kernel = OneHotKernel,
           .lower = LowerOneHot});
}

}  // namespace planish::array
