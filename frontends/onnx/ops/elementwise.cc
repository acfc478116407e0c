// Arithmetic, comparisons, logic and casts.

#include <limits>

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

auto AsOp(const char* op) {
  return [op](const Call& call) { return Op(op, call.inputs()); };
}

auto Binary(Expr (*combine)(Expr, Expr)) {
  return [combine](const Call& call) { return combine(call.input(0), call.input(1)); };
}

Expr FoldInputs(const Call& call, Expr (*combine)(Expr, Expr)) {
  Expr total = Widened(call.input());
  for (const Expr& next : call.inputs(1)) total = combine(total, Widened(next));
  return total;
}

auto Variadic(Expr (*combine)(Expr, Expr)) {
  return
      [combine](const Call& call) { return Cast(FoldInputs(call, combine), call.input().dtype()); };
}

Expr Mean(const Call& call) {
  const auto count = static_cast<double>(call.inputs().size());
  return Cast(FoldInputs(call, operator+) / count, call.input().dtype());
}

Expr Abs(const Call& call) {
  return IsUnsignedInteger(call.input().dtype()) ? call.input() : Op("Abs", {call.input()});
}

Expr Sign(const Call& call) {
  const Expr x = call.input();
  return IsUnsignedInteger(x.dtype()) ? Min(x, Like(x, 1)) : Op("Sign", {x});
}

Expr Pow(const Call& call) {
  const Expr x = call.input(0);
  const Expr y = call.input(1);
  const DType dtype =
      IsInteger(x.dtype()) && IsFloat(y.dtype()) ? DType::kFloat64 : Widened(x).dtype();
  return Cast(Op("Pow", {Cast(x, dtype), Cast(y, dtype)}), x.dtype());
}

Expr Mod(const Call& call) {
  const Expr x = call.input(0);
  const Expr y = call.input(1);
  if (IsUnsignedInteger(x.dtype())) return Op("FloorMod", {x, y});
  if (!call.Flag("fmod")) {
    const Expr rest = Op("FloorMod", {x, y});
    // A zero has the divisor's sign.
    return IsFloat(x.dtype())
               ? Select(Equal(rest, 0), Select(y < 0, Like(x, -0.0), Like(x, 0)), rest)
               : rest;
  }
  const DType wide = IsInteger(x.dtype()) ? DType::kInt64 : Widened(x).dtype();
  return Cast(Op("TruncateMod", {Cast(x, wide), Cast(y, wide)}), x.dtype());
}

Expr BitShift(const Call& call) {
  const bool goes_left = call.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return (goes_left ? ShiftLeft : ShiftRight)(call.input(0), call.input(1));
}

Expr IsInf(const Call& call) {
  const Expr x = call.input();
  const bool above = call.Flag("detect_positive", true);
  const bool below = call.Flag("detect_negative", true);
  if (above != below) return Equal(x, above ? Highest(x) : Lowest(x));
  return above ? Op("IsInf", {x}) : x < x;
}

Expr ClipByAttributes(const Call& call) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  return Clamp(call.input(), call.Float("min", -kLargest), call.Float("max", kLargest));
}

Expr Clip(const Call& call) {
  Expr x = call.input();
  if (call.optional(1)) x = Max(x, Reshape(call.input(1), {}));
  return call.optional(2) ? Min(x, Reshape(call.input(2), {})) : x;
}

Expr Convert(Expr x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (x.dtype() == DType::kString) {
    const DType parsed = IsInteger(dtype) ? DType::kInt64 : DType::kFloat64;
    return Cast(Op("StringToNumber", {x}, {{"out_type", parsed}}), dtype);
  }
  if (dtype != DType::kString) return Cast(x, dtype);
  if (!IsInteger(x.dtype())) Refuse(DTypeName(x.dtype()), " to string");
  return Op("AsString", {x});
}

Expr BitCast(const Call& call) {
  const DType dtype = call.Type("to");
  const Expr x = call.input();
  Require(ElementSize(dtype) == ElementSize(x.dtype()), "the types differ in width");
  const Expr bytes = x.dtype() == DType::kBool ? Cast(x, DType::kUInt8) : x;
  return dtype == DType::kBool ? Cast(bytes, dtype) : Op("Bitcast", {bytes}, {{"type", dtype}});
}

}  // namespace

Translations ElementwiseOps() {
  return {
      {"Abs", 1, "", Abs},
      {"Acos", 7, "", AsOp("Acos")},
      {"Acosh", 9, "", AsOp("Acosh")},
      {"Add", 7, "", Binary(operator+)},
      {"And", 7, "", Binary(operator&)},
      {"Asin", 7, "", AsOp("Asin")},
      {"Asinh", 9, "", AsOp("Asinh")},
      {"Atan", 7, "", AsOp("Atan")},
      {"Atanh", 9, "", AsOp("Atanh")},
      {"BitCast", 26, "to", BitCast},
      {"BitShift", 11, "direction", BitShift},
      {"BitwiseAnd", 18, "", Binary(operator&)},
      {"BitwiseNot", 18, "", AsOp("Invert")},
      {"BitwiseOr", 18, "", Binary(operator|)},
      {"BitwiseXor", 18, "", AsOp("BitwiseXor")},
      // Its other attributes only concern 8-bit floats.
      {"Cast", 6, "round_mode saturate to",
       [](const Call& call) { return Convert(call.input(), call.Type("to")); }},
      {"CastLike", 15, "round_mode saturate",
       [](const Call& call) { return Convert(call.input(), call.input(1).dtype()); }},
      {"Ceil", 1, "", AsOp("Ceil")},
      {"Clip", 6, "max min", ClipByAttributes},
      {"Clip", 11, "", Clip},
      {"Cos", 7, "", AsOp("Cos")},
      {"Cosh", 9, "", AsOp("Cosh")},
      {"Div", 7, "", Binary(operator/)},
      {"Equal", 7, "", AsOp("Equal")},
      {"Erf", 9, "", AsOp("Erf")},
      {"Exp", 1, "", AsOp("Exp")},
      {"Expm1", 29, "", AsOp("Expm1")},
      {"Floor", 1, "", AsOp("Floor")},
      {"Greater", 7, "", AsOp("Greater")},
      {"GreaterOrEqual", 12, "", AsOp("GreaterEqual")},
      {"IsInf", 10, "detect_negative detect_positive", IsInf},
      {"IsNaN", 9, "", AsOp("IsNan")},
      {"Less", 7, "", AsOp("Less")},
      {"LessOrEqual", 12, "", AsOp("LessEqual")},
      {"Log", 1, "", AsOp("Log")},
      {"Log1p", 29, "", AsOp("Log1p")},
      {"Max", 1, "", Variadic(Max)},
      {"Mean", 1, "", Mean},
      {"Min", 1, "", Variadic(Min)},
      {"Mod", 10, "fmod", Mod},
      {"Mul", 7, "", Binary(operator*)},
      {"Neg", 1, "", AsOp("Neg")},
      {"Not", 1, "", AsOp("LogicalNot")},
      {"Or", 7, "", Binary(operator|)},
      {"Pow", 7, "", Pow},
      {"Reciprocal", 1, "", AsOp("Reciprocal")},
      {"Round", 11, "", AsOp("Round")},
      {"Sign", 9, "", Sign},
      {"Sin", 7, "", AsOp("Sin")},
      {"Sinh", 9, "", AsOp("Sinh")},
      {"Sqrt", 1, "", AsOp("Sqrt")},
      {"Sub", 7, "", Binary(operator-)},
      {"Sum", 1, "", Variadic(operator+)},
      {"Tan", 7, "", AsOp("Tan")},
      {"Tanh", 1, "", AsOp("Tanh")},
      {"Where", 9, "", AsOp("SelectV2")},
      {"Xor", 7, "", AsOp("NotEqual")},
  };
}

}  // namespace planish::onnx
