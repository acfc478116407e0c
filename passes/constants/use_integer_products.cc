#include "passes/constants/use_integer_products.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/strided_copy.h"
#include "passes/constants/convolution_padding.h"
#include "passes/constants/evaluate_ahead.h"
#include "passes/constants/grid.h"
#include "passes/rewrite/matching.h"
#include "primitives/encoding.h"

namespace planish {
namespace {

// With fewer, making the input's codes takes longer than the dots save.
constexpr int64_t kMinColumns = 8;

// An int32 times two such steps neither overflows nor vanishes.
bool IsSafeStep(double step) { return step >= 0x1p-40 && step <= 0x1p40; }

// weight = (code - zero point) * step, with a zero point and a step for each column.
struct CodedWeights {
  Tensor codes;
  std::vector<int32_t> zero_points;
  std::vector<float> steps;
};

std::optional<Tensor> Transposed(const Tensor& x, int64_t rows, int64_t columns) {
  absl::StatusOr<Tensor> result = Tensor::Allocate(x.dtype(), {columns, rows});
  if (!result.ok()) return std::nullopt;
  StridedCopy(StridedView::Dense({rows, columns}).Transposed({1, 0})).Run(x, *result);
  return *std::move(result);
}

// `by_column` is [columns, k], and the codes are [k, columns].
std::optional<CodedWeights> FindCodes(const Tensor& by_column, int64_t k) {
  const int64_t columns = by_column.size() / k;
  absl::StatusOr<Tensor> codes = Tensor::Allocate(DType::kInt8, {columns, k});
  if (!codes.ok()) return std::nullopt;
  CodedWeights coded;
  for (int64_t i = 0; i < columns; ++i) {
    const absl::Span<const float> column = by_column.values<float>().subspan(i * k, k);
    const std::optional<Grid> grid = FindGrid(column);
    if (!grid || !IsSafeStep(grid->step)) return std::nullopt;
    const int zero_point = std::clamp(0, INT8_MIN - grid->lowest, INT8_MAX - grid->highest);
    std::ranges::transform(column, codes->mutable_data<int8_t>() + i * k, [&](float x) {
      return static_cast<int8_t>(grid->LevelOf(x) + zero_point);
    });
    coded.zero_points.push_back(zero_point);
    coded.steps.push_back(static_cast<float>(grid->step));
  }
  std::optional<Tensor> by_row = Transposed(*codes, columns, k);
  if (!by_row) return std::nullopt;
  coded.codes = *std::move(by_row);
  return coded;
}

// `dims` are those of the weights with the columns last. `is_transposed` has them come first.
ValueList MultiplyCodes(Node& root, Rewrite& rewrite, absl::string_view op, AttrMap attrs,
                        const Dims& dims, bool is_transposed) {
  const int64_t columns = dims.back();
  const int64_t k = Product(DimSpan(dims).first(dims.size() - 1));
  const std::optional<Grid> grid = GridOfActivation(root.input(0), rewrite);
  if (!grid || !IsSafeStep(grid->step) || !HasValidOperands(root)) return {};
  if (k < prim::kMinCodedK || columns < kMinColumns)
    return rewrite.Decline("it is too small to gain by integers");
  if (k > prim::kMaxNarrowK) return rewrite.Decline("an int32 may not hold its sums");
  std::optional<Tensor> weights = EvaluateAhead(root.input(1), rewrite);
  if (!weights) return rewrite.Decline("its weights are not constant");
  if (std::ranges::all_of(weights->values<float>(), [](float x) { return x == std::trunc(x); }))
    return rewrite.Decline("its weights are whole numbers, whose sums must stay exact");
  if (!is_transposed) weights = Transposed(*weights, k, columns);
  const std::optional<CodedWeights> coded = weights ? FindCodes(*weights, k) : std::nullopt;
  if (!coded) return rewrite.Decline("its weights are not quantized to 8 bits");
  attrs.Set("step", static_cast<float>(grid->step));
  attrs.Set("zero_point", int64_t{-grid->lowest});
  return {rewrite.Add(op,
                      {root.input(0), rewrite.Constant(coded->codes.Reshaped(Shape(dims))),
                       rewrite.Constant(Tensor::Vector<int32_t>(coded->zero_points)),
                       rewrite.Constant(Tensor::Vector<float>(coded->steps))},
                      std::move(attrs))};
}

bool IsCandidate(const Node& root) {
  return root.output()->dtype() == DType::kFloat32 && root.input(1)->dtype() == DType::kFloat32 &&
         root.input(1)->shape().is_static() && !root.attrs().HasFlag("_XlaCompile", false);
}

ValueList ReplaceMatMul(Node& root, Rewrite& rewrite) {
  if (root.input(1)->shape().rank() != 2 || root.attrs().Bool(TransposeFlag(root, 0)) ||
      !IsCandidate(root)) {
    return {};
  }
  Dims dims = root.input(1)->shape().dims();
  const bool is_transposed = root.attrs().Bool(TransposeFlag(root, 1));
  if (is_transposed) std::ranges::reverse(dims);
  return MultiplyCodes(root, rewrite, "_IntegerMatMul", {}, dims, is_transposed);
}

ValueList ReplaceConvolution(Node& root, Rewrite& rewrite) {
  // With one channel, a word would hold one code.
  if (!IsCandidate(root) || root.attrs().String("data_format") != "NHWC" ||
      root.input(1)->shape().rank() != 4 || root.input(1)->shape()[2] == 1) {
    return {};
  }
  return MultiplyCodes(root, rewrite, "_IntegerConv2D", WindowAttrs(root),
                       root.input(1)->shape().dims(),
                       /*is_transposed=*/false);
}

}  // namespace

absl::StatusOr<bool> UseIntegerProducts(Module& module, PassContext& context) {
  return ApplyRules(module, context,
                    {{"matmuls", {"MatMul", "BatchMatMul"}, ReplaceMatMul},
                     {"convolutions", {"Conv2D"}, ReplaceConvolution}});
}

}  // namespace planish
