// Activation functions, and softmax.

#include <cmath>
#include <numbers>

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// A function of several steps, which rounds once.
auto InSteps(Expr (*apply)(const Call&, Expr x)) {
  return [apply](const Call& call) {
    return Cast(apply(call, Widened(call.input())), call.input().dtype());
  };
}

Expr Elu(Expr x, double alpha) { return Select(x < 0, Op("Expm1", {x}) * alpha, x); }
Expr Swish(Expr x, double alpha) { return x * Op("Sigmoid", {x * alpha}); }
bool ByTanh(const Call& call) { return call.Choice("approximate", {"none", "tanh"}) == "tanh"; }

Expr Celu(const Call& call, Expr x) {
  const double alpha = call.Float("alpha", 1);
  return Select(x < 0, Op("Expm1", {x / alpha}) * alpha, x);
}

Expr Selu(const Call& call, Expr x) {
  return Elu(x, call.Float("alpha", 1.67326319F)) * call.Float("gamma", 1.05070102F);
}

Expr HardSigmoid(const Call& call, Expr x) {
  return Clamp(x * call.Float("alpha", 0.2F) + call.Float("beta", 0.5F), 0, 1);
}

Expr Shrink(const Call& call) {
  const Expr x = IsFloat(call.input().dtype()) ? call.input() : Cast(call.input(), DType::kFloat64);
  const double bound = call.Float("lambd", 0.5F);
  const double bias = call.Float("bias", 0);
  return Cast(Select(x < -bound, x + bias, Select(bound < x, x - bias, Like(x, 0))),
              call.input().dtype());
}

Expr Hardmax(Expr x, int64_t axis) {
  Emitter& emitter = *x.emitter;
  const Expr first = ExpandDims(Op("ArgMax", {x, emitter.Int(x.Axis(axis))}), axis);
  return Cast(Equal(first, Along(Iota(emitter, SizeOf(x, axis)), x.Axis(axis), x.rank())),
              x.dtype());
}

auto OverOneAxis(Expr (*apply)(Expr, int64_t)) {
  return [apply](const Call& call) { return apply(call.input(), call.Int("axis", -1)); };
}

auto OverLastAxes(Expr (*apply)(Expr, int64_t)) {
  return [apply](const Call& call) {
    const Expr x = call.input();
    const int axis = x.Axis(call.Int("axis", 1));
    if (axis + 1 == x.rank()) return apply(x, axis);
    return Reshape(apply(MergeAxes(x, axis, x.rank()), axis), SizesOf(x));
  };
}

}  // namespace

// The largest term of the sum is 1, which is left out so that a logarithm near 0 keeps its digits.
Expr LogSoftmax(Expr x, int64_t axis) {
  const Expr shifted = Widened(x) - Reduce("Max", Widened(x), {axis});
  const Expr is_largest = Equal(shifted, 0);
  const Expr ties = Reduce("Sum", Cast(is_largest, shifted.dtype()), {axis}) - 1;
  const Expr others =
      Reduce("Sum", Select(is_largest, Like(shifted, 0), Op("Exp", {shifted})), {axis});
  return Cast(shifted - Op("Log1p", {others + ties}), x.dtype());
}

// 1 + tanh(u) is 2 sigmoid(2 u), which does not cancel.
Expr Gelu(Expr x, bool by_tanh) {
  if (!by_tanh) return x * 0.5 * (Op("Erf", {x * std::sqrt(0.5)}) + 1);
  const double scale = 2 * std::sqrt(2 / std::numbers::pi);
  return x * Op("Sigmoid", {x * (x * x * (0.044715 * scale) + scale)});
}

// For float16, it rounds where ONNX's definition does.
Expr Softmax(Expr x, int64_t axis) {
  if (x.dtype() != DType::kFloat16)
    return axis == -1 ? Op("Softmax", {x})
                      : MoveAxis(Op("Softmax", {MoveAxis(x, axis, -1)}), -1, axis);
  const Expr terms = Op("Exp", {x - Reduce("Max", x, {axis})});
  return terms / Reduce("Sum", terms, {axis});
}

Translations ActivationOps() {
  return {
      {"Celu", 12, "alpha", InSteps(Celu)},
      {"Elu", 1, "alpha",
       InSteps([](const Call& call, Expr x) { return Elu(x, call.Float("alpha", 1)); })},
      {"GeGLU", 29, "approximate", InSteps([](const Call& call, Expr x) {
         return Gelu(x, ByTanh(call)) * Widened(call.input(1));
       })},
      {"Gelu", 20, "approximate",
       InSteps([](const Call& call, Expr x) { return Gelu(x, ByTanh(call)); })},
      {"HardSigmoid", 1, "alpha beta", InSteps(HardSigmoid)},
      {"HardSwish", 14, "",
       InSteps([](const Call&, Expr x) { return x * Clamp(x * (1.0 / 6) + 0.5, 0, 1); })},
      {"Hardmax", 1, "axis", OverLastAxes(Hardmax)},
      {"Hardmax", 13, "axis", OverOneAxis(Hardmax)},
      {"LeakyRelu", 1, "alpha",
       [](const Call& call) {
         return Op("LeakyRelu", {call.input()}, {{"alpha", call.Get<float>("alpha", 0.01F)}});
       }},
      {"LogSoftmax", 1, "axis", OverLastAxes(LogSoftmax)},
      {"LogSoftmax", 13, "axis", OverOneAxis(LogSoftmax)},
      {"Mish", 18, "",
       InSteps([](const Call&, Expr x) { return x * Op("Tanh", {Op("Softplus", {x})}); })},
      {"PRelu", 7, "", InSteps([](const Call& call, Expr x) {
         return Select(x < 0, x * Widened(call.input(1)), x);
       })},
      {"Relu", 1, "", [](const Call& call) { return Op("Relu", {call.input()}); }},
      {"Selu", 1, "alpha gamma", InSteps(Selu)},
      {"Shrink", 9, "bias lambd", Shrink},
      {"Sigmoid", 1, "", [](const Call& call) { return Op("Sigmoid", {call.input()}); }},
      {"Softmax", 1, "axis", OverLastAxes(Softmax)},
      {"Softmax", 13, "axis", OverOneAxis(Softmax)},
      {"Softplus", 1, "", [](const Call& call) { return Op("Softplus", {call.input()}); }},
      {"Softsign", 1, "", [](const Call& call) { return Op("Softsign", {call.input()}); }},
      {"SwiGLU", 28, "alpha", InSteps([](const Call& call, Expr x) {
         return Swish(x, call.Float("alpha", 1)) * Widened(call.input(1));
       })},
      {"Swish", 24, "alpha",
       InSteps([](const Call& call, Expr x) { return Swish(x, call.Float("alpha", 1)); })},
      {"ThresholdedRelu", 1, "alpha", InSteps([](const Call& call, Expr x) {
         return Select(call.Float("alpha", 1) < x, x, Like(x, 0));
       })},
      {"com.microsoft.BiasGelu", 1, "",
       InSteps([](const Call& call, Expr x) { return Gelu(x + Widened(call.input(1)), false); })},
      {"com.microsoft.FastGelu", 1, "", InSteps([](const Call& call, Expr x) {
         return Gelu(AddIfAny(x, Widened(call.optional(1))), true);
       })},
      {"com.microsoft.Gelu", 1, "", InSteps([](const Call&, Expr x) { return Gelu(x, false); })},
      {"com.microsoft.QuickGelu", 1, "alpha",
       InSteps([](const Call& call, Expr x) { return Swish(x, call.Float("alpha", 1.702F)); })},
  };
}

}  // namespace planish::onnx
