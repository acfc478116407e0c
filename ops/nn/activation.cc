// Activation functions.

#include <cmath>

#include "ops/nn/register.h"
#include "ops/nn/selu.h"
#include "ops/support/elementwise.h"
#include "ops/support/scalar_math.h"
#include "ops/support/vector_math.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

constexpr auto kRelu = []<typename T>(T x) { return Larger{}(x, T(0)); };
constexpr auto kRelu6 = []<typename T>(T x) { return Smaller{}(kRelu(x), T(6)); };

Array LowerRelu(Builder& b, const Array& x) { return b.Binary(kMax, x, 0); }
Array LowerRelu6(Builder& b, const Array& x) { return b.Binary(kMin, LowerRelu(b, x), 6); }

constexpr auto kElu = []<typename T>(const T* x, T* y, int64_t count) {
  vector_math::Expm1(x, y, count);
  for (int64_t i = 0; i < count; ++i) y[i] = x[i] < 0 ? y[i] : x[i];
};

Array LowerElu(Builder& b, const Array& x) {
  return b.Select(b.Binary(kLess, x, 0), b.Unary(kExpm1, x), x);
}

constexpr auto kSelu = []<typename T>(const T* x, T* y, int64_t count) {
  vector_math::Expm1(x, y, count);
  for (int64_t i = 0; i < count; ++i) {
    y[i] = x[i] < 0 ? T(kSeluScaleTimesAlpha) * y[i] : T(kSeluScale) * x[i];
  }
};

Array LowerSelu(Builder& b, const Array& x) {
  return b.Select(b.Binary(kLess, x, 0), b.Binary(kMul, kSeluScaleTimesAlpha, b.Unary(kExpm1, x)),
                  b.Binary(kMul, kSeluScale, x));
}

// log(1 + exp(x)) as max(x, 0) + log1p(exp(-|x|)), which cannot overflow.
constexpr auto kSoftplus = []<typename T>(const T* x, T* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = -std::abs(x[i]);
  vector_math::Exp(y, y, count);
  vector_math::Log1p(y, y, count);
  for (int64_t i = 0; i < count; ++i) y[i] += kRelu(x[i]);
};

Array LowerSoftplus(Builder& b, const Array& x) {
  const Array decay = b.Unary(kExp, b.Unary(kNeg, b.Unary(kAbs, x)));
  return b.Binary(kAdd, b.Unary(kLog1p, decay), LowerRelu(b, x));
}

constexpr auto kSoftsign = [](auto x) { return x / (std::abs(x) + 1); };

Array LowerSoftsign(Builder& b, const Array& x) {
  return b.Binary(kDiv, x, b.Binary(kAdd, b.Unary(kAbs, x), 1));
}

}  // namespace

void RegisterActivationOps(OpTable& ops) {
  const auto add = [&](const char* name, const LoopTable& loops, const Lowering& lower,
                       Traits traits = 0) {
    ops.Add(ElementwiseOp(absl::StrCat(name, "(features: T) -> (activations: T)"), loops, lower,
                          traits));
  };
  add("Relu", UnaryLoops(kReals, kRelu), LowerTo(LowerRelu), kIdempotent);
  add("Relu6", UnaryLoops(kReals, kRelu6), LowerTo(LowerRelu6), kIdempotent);
  add("Elu", SpanLoops(kFloats, kElu), LowerTo(LowerElu));
  add("Selu", SpanLoops(kFloats, kSelu), LowerTo(LowerSelu));
  add("Softplus", SpanLoops(kFloats, kSoftplus), LowerTo(LowerSoftplus));
  add("Softsign", UnaryLoops(kFloats, kSoftsign), LowerTo(LowerSoftsign));
}

}  // namespace planish
