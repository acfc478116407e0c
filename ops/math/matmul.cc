// Matmuls, single and batched.

#include <numeric>
#include <utility>

#include "core/status.h"
#include "ops/math/register.h"
#include "ops/support/broadcast.h"
#include "ops/support/compute_as.h"
#include "ops/support/gemm.h"
#include "ops/support/infallible.h"

namespace planish {
namespace {

using prim::Array;

enum class Batching { kNone, kEqual, kBroadcast };

// MatMul can transpose its operands; the batched ops take adjoints, which also conjugate.
bool IsFlipped(const OpContext& op, Batching batching, int input) {
  if (batching == Batching::kNone)
    return op.attrs().Bool(input == 0 ? "transpose_a" : "transpose_b");
  return op.attrs().Bool(input == 0 ? "adj_x" : "adj_y");
}

// The permutation that makes an input [batch..., rows, K] or [batch..., K, columns].
Dims OperandOrder(const OpContext& op, Batching batching, int input) {
  Dims order(op.input_shape(input).rank());
  std::iota(order.begin(), order.end(), 0);
  if (IsFlipped(op, batching, input)) std::swap(order[order.size() - 2], order.back());
  return order;
}

absl::StatusOr<Shape> BatchShape(const Shape& a, const Shape& b, Batching batching) {
  const Shape a_batch(DimSpan(a.dims()).first(a.rank() - 2));
  const Shape b_batch(DimSpan(b.dims()).first(b.rank() - 2));
  if (batching == Batching::kBroadcast) return BroadcastShapes(a_batch, b_batch);
  if (std::optional<Shape> merged = a_batch.MergedWith(b_batch)) return *std::move(merged);
  return InvalidArgument("the batch dimensions of ", a.ToString(), " and ", b.ToString(),
                         " must be equal");
}

absl::Status MatMulShape(OpContext& op, Batching batching) {
  const Shape& a = op.input_shape(0);
  const Shape& b = op.input_shape(1);
  for (const Shape& shape : {a, b}) {
    if (shape.rank() == 2 || (shape.rank() > 2 && batching != Batching::kNone)) continue;
    return InvalidArgument("an operand must be a matrix",
                           batching == Batching::kNone ? "" : " or a batch of them", ", not ",
                           shape.ToString());
  }
  const auto matrix_dims = [&](const Shape& shape, int input) {
    const std::pair dims{shape[shape.rank() - 2], shape[shape.rank() - 1]};
    return IsFlipped(op, batching, input) ? std::pair{dims.second, dims.first} : dims;
  };
  const auto [rows, lhs_k] = matrix_dims(a, 0);
  const auto [rhs_k, columns] = matrix_dims(b, 1);
  if (!Shape{lhs_k}.IsCompatibleWith({rhs_k})) {
    return InvalidArgument("cannot multiply ", a.ToString(), " by ", b.ToString(),
                           ": the inner dimensions are ", lhs_k, " and ", rhs_k);
  }
  ASSIGN_OR_RETURN(const Shape batch, BatchShape(a, b, batching));
  Dims dims = batch.dims();
  dims.insert(dims.end(), {rows, columns});
  op.set_output_shape(0, Shape(dims));
  return absl::OkStatus();
}

absl::StatusOr<Kernel> MatMulKernel(const OpContext& op, Batching batching) {
  const Dims& output = op.output_shape().dims();
  const auto operand = [&](int input) {
    const StridedView view = StridedView::Dense(op.input_shape(input).dims())
                                 .Transposed(OperandOrder(op, batching, input));
    Dims dims(output.begin(), output.end() - 2);
    dims.insert(dims.end(), view.dims.end() - 2, view.dims.end());
    return view.BroadcastTo(dims);
  };
  const auto conjugates = [&](int input) {
    return batching != Batching::kNone && IsFlipped(op, batching, input);
  };
  ASSIGN_OR_RETURN(
      Gemm gemm, Gemm::Plan({op.output_dtype(), operand(0), operand(1), StridedView::Dense(output),
                             conjugates(0), conjugates(1)}));
  return Kernel{[gemm = std::move(gemm)](const KernelArgs& args) {
    gemm.Run(args.input(0).raw(), args.input(1).raw(), args.output().mutable_raw(), args.pool());
    return absl::OkStatus();
  }};
}

std::vector<Array> LowerMatMul(const LoweringContext& op, Batching batching) {
  prim::Builder& b = op.builder();
  const auto operand = [&](int input) {
    return b.Transpose(b.Convert(op.input(input), op.output_dtype()),
                       OperandOrder(op, batching, input));
  };
  const Array left = operand(0);
  return {b.MatMul(left, operand(1))};
}

OpSpec MatMulOp(std::string signature, Batching batching, const char* alias_of = "") {
  return {
      .signature = std::move(signature),
      .traits = kLinearDims | kSuperlinear | kFreeSizes,
      .shape = [=](OpContext& op) { return MatMulShape(op, batching); },
      // BatchMatMulV3's operands may have types of their own.
      .kernel =
          [=](const OpContext& op) {
            return ComputeAs(
                op, [&](DType) { return WidenedFloat(op.output_dtype()); },
                [&](const OpContext& uniform) { return MatMulKernel(uniform, batching); });
          },
      .lower =
          LowerViaFloat32([=](const LoweringContext& op) { return LowerMatMul(op, batching); }),
      .trait_rule = InfallibleFor(kFloats | TypeList<int32_t, int64_t>{}),
      .alias_of = alias_of,
  };
}

}  // namespace

void RegisterMatMulOps(OpTable& ops) {
  ops.Add(MatMulOp(R"(MatMul(a: T, b: T) -> (product: T) {transpose_a: bool = false,
                        transpose_b: bool = false, grad_a: bool = false, grad_b: bool = false})",
                   Batching::kNone));
  // The hints of sparsity don't change the result.
  ops.Add(MatMulOp(R"(SparseMatMul(a: Ta, b: Tb) -> (product: float32) {transpose_a: bool = false,
                        transpose_b: bool = false, a_is_sparse: bool = false,
                        b_is_sparse: bool = false, Ta: type = float32, Tb: type = float32})",
                   Batching::kNone));
  const auto batched = [&](const char* declaration, Batching batching, const char* alias_of = "") {
    ops.Add(MatMulOp(absl::StrCat(declaration, R"( {adj_x: bool = false, adj_y: bool = false,
                                                   grad_x: bool = false, grad_y: bool = false})"),
                     batching, alias_of));
  };
  batched("BatchMatMul(x: T, y: T) -> (output: T)", Batching::kEqual);
  batched("BatchMatMulV2(x: T, y: T) -> (output: T)", Batching::kBroadcast, "BatchMatMul");
  batched("BatchMatMulV3(x: Ta, y: Tb) -> (output: Tout)", Batching::kBroadcast, "BatchMatMul");
}

}  // namespace planish
