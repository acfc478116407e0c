// Products of matrices.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// As NumPy's, which takes a vector as a row or a column.
Expr MatMulAsNumPy(Expr a, Expr b) {
  if (a.rank() == 1) return Squeeze(MatMulAsNumPy(ExpandDims(a, 0), b), {b.rank() == 1 ? -1 : -2});
  if (b.rank() == 1) return Squeeze(MatMul(a, ExpandDims(b, 1)), {-1});
  return MatMul(a, b);
}

Expr Scaled(Expr x, double factor) {
  if (factor != 1 && !IsFloat(x.dtype())) Refuse("a factor for integers");
  return x * factor;
}

Expr Gemm(const Call& call) {
  const Expr a =
      call.input(0).shape().has_rank() ? call.input(0) : Ensure(call.input(0), Shape::OfRank(2));
  const Expr b = Ensure(call.input(1), Shape::OfRank(2));
  const Expr product = a.rank() == 1
                           ? Squeeze(MatMul(ExpandDims(a, 0), b, false, call.Flag("transB")), {0})
                           : MatMul(a, b, call.Flag("transA"), call.Flag("transB"));
  const Expr scaled = Scaled(Widened(product), call.Float("alpha", 1));
  const double beta = call.Float("beta", 1);
  if (!call.optional(2) || beta == 0) return Cast(scaled, product.dtype());
  return Cast(scaled + Scaled(Widened(call.input(2)), beta), product.dtype());
}

Expr FusedMatMul(const Call& call) {
  const auto operand = [&](int index, const char* flips, const char* flips_batch) {
    const Expr x = call.Flag(flips_batch) ? MoveAxis(call.input(index), 0, -2) : call.input(index);
    return call.Flag(flips) && x.rank() > 1 ? MoveAxis(x, -1, -2) : x;
  };
  return MatMulAsNumPy(operand(0, "transA", "transBatchA"), operand(1, "transB", "transBatchB")) *
         call.Float("alpha", 1);
}

// The labels that come once, in order, after any ellipsis.
std::string ImplicitOutput(const std::string& inputs) {
  std::string labels;
  for (const char label : inputs) {
    if (absl::ascii_isalpha(label) && std::ranges::count(inputs, label) == 1) labels += label;
  }
  std::ranges::sort(labels);
  return (absl::StrContains(inputs, "...") ? "..." : "") + labels;
}

// TensorFlow's op takes at most two operands, so more are multiplied from the left.
Expr Einsum(const Call& call) {
  const std::string equation = absl::StrReplaceAll(call.Get<std::string>("equation"), {{" ", ""}});
  const std::vector<std::string> sides = absl::StrSplit(equation, absl::MaxSplits("->", 1));
  const std::string output = sides.size() == 2 ? sides[1] : ImplicitOutput(sides[0]);
  const std::vector<std::string> terms = absl::StrSplit(sides[0], ',');
  Require(terms.size() == call.inputs().size(), "the equation has ", terms.size(), " operands");
  if (terms.size() == 1)
    return Op("Einsum", {call.input()}, {{"equation", terms[0] + "->" + output}});
  Expr product = call.input();
  std::string labels = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    const std::string both = labels + "," + terms[i];
    const std::string later = absl::StrJoin(absl::MakeSpan(terms).subspan(i + 1), "") + output;
    labels = absl::StrContains(both, "...") ? "..." : "";
    for (const char label : both) {
      if (absl::ascii_isalpha(label) && absl::StrContains(later, label) &&
          !absl::StrContains(labels, label))
        labels += label;
    }
    if (i + 1 == terms.size()) labels = output;
    product =
        Op("Einsum", {product, call.input(i)}, {{"equation", absl::StrCat(both, "->", labels)}});
  }
  return product;
}

Expr GroupedMatMul(const Call& call) {
  const Expr groups = call.input(2);
  const Expr rows = ExpandDims(ExpandDims(Widened(call.input()), 1), 1);
  Expr sums = Squeeze(
      MatMul(rows, Widened(Gather(call.input(1), groups, 0)), false, call.Flag("transB")), {2});
  if (call.optional(3)) sums = sums + Widened(Gather(call.input(3), groups, 0));
  return Cast(sums, call.input().dtype());
}

}  // namespace

Translations ProductOps() {
  return {
      {"Det", 11, "",
       [](const Call& call) {
         return Cast(Op("MatrixDeterminant", {Widened(call.input())}), call.input().dtype());
       }},
      {"Einsum", 12, "equation", Einsum},
      {"Gemm", 7, "alpha beta transA transB", Gemm},
      {"GroupedMatMul", 29, "transB", GroupedMatMul},
      {"MatMul", 1, "",
       [](const Call& call) { return MatMulAsNumPy(call.input(0), call.input(1)); }},
      {"com.microsoft.FusedMatMul", 1, "alpha transA transB transBatchA transBatchB", FusedMatMul},
  };
}

}  // namespace planish::onnx
