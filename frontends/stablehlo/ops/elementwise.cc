// Arithmetic, comparisons, logic and conversions.

#include <array>

#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

Translation Elementwise(absl::string_view op, std::function<Results(const Call&)> translate) {
  return {op, std::move(translate), /*is_elementwise=*/true};
}

Translation AsOp(absl::string_view op, const char* ours, const char* for_booleans = nullptr) {
  return Elementwise(op, [=](const Call& call) {
    return Op(for_booleans != nullptr && call.input().dtype() == DType::kBool ? for_booleans : ours,
              call.inputs());
  });
}

Translation Binary(absl::string_view op, Expr (*combine)(Expr, Expr)) {
  return Elementwise(op, [=](const Call& call) { return combine(call.input(0), call.input(1)); });
}

// For the ops that change between real and complex.
Translation WithResultType(absl::string_view op, const char* ours) {
  return Elementwise(op, [=](const Call& call) {
    return Op(ours, call.inputs(), {{"Tout", call.result_type().dtype}});
  });
}

Expr Reinterpret(Expr x, DType dtype) {
  return x.dtype() == dtype ? x : Op("Bitcast", {x}, {{"type", dtype}});
}

Translation ShiftRightAs(absl::string_view op, std::array<DType, 4> by_width) {
  return Elementwise(op, [=](const Call& call) {
    const DType own = call.input().dtype();
    Require(IsInteger(own), "it needs integers");
    const DType dtype = by_width[std::countr_zero(ElementSize(own))];
    return Reinterpret(
        ShiftRight(Reinterpret(call.input(0), dtype), Reinterpret(call.input(1), dtype)), own);
  });
}

Expr Abs(const Call& call) {
  const Expr x = call.input();
  return IsComplex(x.dtype()) ? Op("ComplexAbs", {x}, {{"Tout", call.result_type().dtype}})
                              : Op("Abs", {x});
}

Expr Compare(const Call& call) {
  static constexpr std::array kByDirection = {"Equal",   "NotEqual",  "GreaterEqual",
                                              "Greater", "LessEqual", "Less"};
  constexpr int64_t kTotalOrder = 2;
  const auto direction = static_cast<size_t>(call.Int("comparison_direction"));
  Require(direction < kByDirection.size(), "its direction is unknown");
  const auto operand = [&](int index) {
    const Expr x = call.input(index);
    if (x.dtype() == DType::kBool) return Cast(x, DType::kUInt8);
    return call.Int("compare_type") == kTotalOrder ? InTotalOrder(x) : x;
  };
  return Op(kByDirection[direction], {operand(0), operand(1)});
}

// XLA saturates floats, and makes 0 of NaN.
Expr Convert(const Call& call) {
  const DType dtype = call.result_type().dtype;
  if (!IsFloat(call.input().dtype()) || !IsInteger(dtype)) return Cast(call.input(), dtype);
  const Expr x = Widened(call.input());
  const Expr zero = call.emitter().Scalar(dtype, 0);
  const Expr fits = x < Cast(Highest(zero), x.dtype());
  return Select(fits, Cast(Max(x, Cast(Lowest(zero), x.dtype())), dtype),
                Select(Op("IsNan", {x}), zero, Highest(zero)));
}

Expr Constant(const Call& call) {
  const mlir::Attribute& value = call.Get("value");
  Require(value.elements.has_value(), "it has no elements");
  return BroadcastTo(call.emitter().Weights(value.elements), AsSizes(value.type.shape.dims()));
}

Expr CubeRoot(const Call& call) {
  const Expr x = Widened(call.input());
  return Cast(Op("Sign", {x}) * Op("Pow", {Op("Abs", {x}), Like(x, 1.0 / 3)}),
              call.input().dtype());
}

Expr ReducePrecision(const Call& call) {
  const Expr x = call.input();
  const std::pair bits(call.Int("exponent_bits"), call.Int("mantissa_bits"));
  for (const auto& [exponent, mantissa, dtype] :
       {std::tuple(5, 10, DType::kFloat16), std::tuple(8, 7, DType::kBFloat16),
        std::tuple(8, 23, DType::kFloat32), std::tuple(11, 52, DType::kFloat64)}) {
    if (bits.first == exponent && bits.second == mantissa) return Cast(Cast(x, dtype), x.dtype());
  }
  Refuse(bits.first, " and ", bits.second, " bits");
}

Expr Remainder(Expr x, Expr y) {
  if (IsUnsignedInteger(x.dtype())) return Op("FloorMod", {x, y});
  const DType wide =
      IsInteger(x.dtype()) && ElementSize(x.dtype()) < 4 ? DType::kInt32 : Widened(x).dtype();
  return Cast(Op("TruncateMod", {Cast(x, wide), Cast(y, wide)}), x.dtype());
}

Expr RoundAwayFromZero(const Call& call) {
  const Expr x = call.input();
  const Expr nearest = Op("Round", {x});
  return Select(Equal(Op("Abs", {x - nearest}), 0.5), x + Op("Sign", {x}) * 0.5, nearest);
}

Expr Sign(const Call& call) {
  const Expr x = call.input();
  return IsFloat(x.dtype()) ? Select(Equal(x, 0), x, Op("Sign", {x})) : Op("Sign", {x});
}

}  // namespace

Translations ElementwiseOps() {
  return {
      Elementwise("abs", Abs),
      AsOp("add", "AddV2", "LogicalOr"),
      Binary("and", operator&),
      AsOp("atan2", "Atan2"),
      Elementwise(
          "bitcast_convert",
          [](const Call& call) { return Reinterpret(call.input(), call.result_type().dtype); }),
      Elementwise("cbrt", CubeRoot),
      AsOp("ceil", "Ceil"),
      Elementwise(
          "clamp",
          [](const Call& call) { return Clamp(call.input(1), call.input(0), call.input(2)); }),
      Elementwise("compare", Compare),
      WithResultType("complex", "Complex"),
      Elementwise("constant", Constant),
      Elementwise("convert", Convert),
      AsOp("cosine", "Cos"),
      Binary("divide", operator/),
      AsOp("exponential", "Exp"),
      AsOp("exponential_minus_one", "Expm1"),
      AsOp("floor", "Floor"),
      WithResultType("imag", "Imag"),
      AsOp("is_finite", "IsFinite"),
      AsOp("log", "Log"),
      AsOp("log_plus_one", "Log1p"),
      AsOp("logistic", "Sigmoid"),
      Binary("maximum", Max),
      Binary("minimum", Min),
      AsOp("multiply", "Mul", "LogicalAnd"),
      Elementwise("negate",
                  [](const Call& call) {
                    return IsUnsignedInteger(call.input().dtype()) ? 0 - call.input()
                                                                   : -call.input();
                  }),
      AsOp("not", "Invert", "LogicalNot"),
      Binary("or", operator|),
      Elementwise("popcnt",
                  [](const Call& call) {
                    return Cast(Op("PopulationCount", {call.input()}), call.input().dtype());
                  }),
      AsOp("power", "Pow"),
      WithResultType("real", "Real"),
      Elementwise("reduce_precision", ReducePrecision),
      Binary("remainder", Remainder),
      Elementwise("round_nearest_afz", RoundAwayFromZero),
      AsOp("round_nearest_even", "Round"),
      AsOp("rsqrt", "Rsqrt"),
      AsOp("select", "SelectV2"),
      Binary("shift_left", ShiftLeft),
      ShiftRightAs("shift_right_arithmetic",
                   {DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64}),
      ShiftRightAs("shift_right_logical",
                   {DType::kUInt8, DType::kUInt16, DType::kUInt32, DType::kUInt64}),
      Elementwise("sign", Sign),
      AsOp("sine", "Sin"),
      AsOp("sqrt", "Sqrt"),
      AsOp("subtract", "Sub"),
      AsOp("tan", "Tan"),
      AsOp("tanh", "Tanh"),
      AsOp("xor", "BitwiseXor", "NotEqual"),
  };
}

}  // namespace planish::stablehlo
