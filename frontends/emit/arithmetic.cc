#include "frontends/emit/arithmetic.h"

#include <limits>
#include <utility>

#include "primitives/narrow_floats.h"

namespace planish::emit {
namespace {

Expr Extreme(Expr like, bool is_highest) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (IsFloat(like.dtype())) return Like(like, is_highest ? kInfinity : -kInfinity);
  Tensor extreme;
  VisitType(NativeTypes{}, like.dtype(), [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    extreme = Tensor::Scalar<T>(is_highest ? Limits::max() : Limits::lowest());
  });
  Require(extreme.has_value(), DTypeName(like.dtype()), " has no order");
  return like.emitter->Constant(extreme);
}

Expr IsWithinWidth(Expr bits) {
  const Expr is_short = bits < 8.0 * static_cast<double>(ElementSize(bits.dtype()));
  return IsSignedInteger(bits.dtype()) ? is_short & (0 <= bits) : is_short;
}

}  // namespace

Expr Op(absl::string_view op, const Exprs& inputs, AttrMap attrs) {
  Require(!inputs.empty() && inputs[0], "an operand is missing");
  return inputs[0].emitter->Apply(op, inputs, std::move(attrs))[0];
}

Expr Like(Expr x, double value) { return x.emitter->Scalar(x.dtype(), value); }

Expr Cast(Expr x, DType dtype) {
  return x.dtype() == dtype ? x : Op("Cast", {x}, {{"DstT", dtype}});
}

Expr Widened(Expr x) { return x && Is16BitFloat(x.dtype()) ? Cast(x, DType::kFloat32) : x; }
Expr Lowest(Expr like) { return Extreme(like, false); }
Expr Highest(Expr like) { return Extreme(like, true); }

Expr operator-(Expr x) { return Op("Neg", {x}); }
Expr operator+(Expr a, Expr b) { return Op("AddV2", {a, b}); }
Expr operator-(Expr a, Expr b) { return Op("Sub", {a, b}); }
Expr operator*(Expr a, Expr b) { return Op("Mul", {a, b}); }
Expr operator/(Expr a, Expr b) { return Op(IsInteger(a.dtype()) ? "Div" : "RealDiv", {a, b}); }
Expr operator<(Expr a, Expr b) { return Op("Less", {a, b}); }
Expr operator<=(Expr a, Expr b) { return Op("LessEqual", {a, b}); }
Expr Equal(Expr a, Expr b) { return Op("Equal", {a, b}); }

Expr operator&(Expr a, Expr b) {
  return Op(a.dtype() == DType::kBool ? "LogicalAnd" : "BitwiseAnd", {a, b});
}

Expr operator|(Expr a, Expr b) {
  return Op(a.dtype() == DType::kBool ? "LogicalOr" : "BitwiseOr", {a, b});
}

Expr Not(Expr x) { return Op(x.dtype() == DType::kBool ? "LogicalNot" : "Invert", {x}); }

Expr Select(Expr condition, Expr then, Expr otherwise) {
  return Op("SelectV2", {condition, then, otherwise});
}

Expr Max(Expr a, Expr b) { return a.dtype() == DType::kBool ? a | b : Op("Maximum", {a, b}); }
Expr Min(Expr a, Expr b) { return a.dtype() == DType::kBool ? a & b : Op("Minimum", {a, b}); }

Expr ShiftLeft(Expr x, Expr bits) {
  return Select(IsWithinWidth(bits), Op("LeftShift", {x, bits}), Like(x, 0));
}

Expr ShiftRight(Expr x, Expr bits) {
  const Expr sign =
      IsSignedInteger(x.dtype()) ? Select(x < 0, Like(x, -1), Like(x, 0)) : Like(x, 0);
  return Select(IsWithinWidth(bits), Op("RightShift", {x, bits}), sign);
}

Expr Reduce(absl::string_view op, Expr x, Expr axes, bool keeps_dims) {
  if (x.dtype() == DType::kBool) op = op == "Max" ? "Any" : op == "Min" ? "All" : op;
  return Op(op, {x, Cast(axes, DType::kInt32)}, {{"keep_dims", keeps_dims}});
}

Expr Reduce(absl::string_view op, Expr x, DimSpan axes, bool keeps_dims) {
  return Reduce(op, x, x.emitter->Ints(axes), keeps_dims);
}

Expr MatMul(Expr a, Expr b, bool transposes_a, bool transposes_b) {
  if (a.rank() == 2 && b.rank() == 2)
    return Op("MatMul", {a, b}, {{"transpose_a", transposes_a}, {"transpose_b", transposes_b}});
  return Op("BatchMatMulV2", {a, b}, {{"adj_x", transposes_a}, {"adj_y", transposes_b}});
}

}  // namespace planish::emit
