// The gradients of activations and of other functions of one element.

#include <cmath>
#include <complex>

#include "ops/nn/common_shape.h"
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

// Throughout, x is the function's input, y its output and dy the gradient of that.

// These multiply and don't select, so an infinite gradient becomes NaN where the function is flat.
constexpr auto kRelu = []<typename T>(T dy, T x) { return Times{}(dy, T(x > 0)); };
constexpr auto kRelu6 = []<typename T>(T dy, T x) { return Times{}(dy, T(x > 0 && x < 6)); };

Array Masked(Builder& b, const Array& dy, const Array& mask) {
  return b.Binary(kMul, dy, b.Select(mask, b.Scalar(dy.dtype, 1), b.Scalar(dy.dtype, 0)));
}
Array LowerRelu(Builder& b, const Array& dy, const Array& x) {
  return Masked(b, dy, b.Binary(kLess, 0, x));
}
Array LowerRelu6(Builder& b, const Array& dy, const Array& x) {
  return Masked(b, dy, b.Binary(kAnd, b.Binary(kLess, 0, x), b.Binary(kLess, x, 6)));
}

constexpr auto kElu = []<typename T>(T dy, T y) { return y < 0 ? (y + 1) * dy : dy; };

Array LowerElu(Builder& b, const Array& dy, const Array& y) {
  return b.Select(b.Binary(kLess, y, 0), b.Binary(kMul, b.Binary(kAdd, y, 1), dy), dy);
}

constexpr auto kSelu = []<typename T>(T dy, T y) {
  return dy * (y < 0 ? y + T(kSeluScaleTimesAlpha) : T(kSeluScale));
};

Array LowerSelu(Builder& b, const Array& dy, const Array& y) {
  return b.Binary(kMul, dy,
                  b.Select(b.Binary(kLess, y, 0), b.Binary(kAdd, y, kSeluScaleTimesAlpha),
                           b.Scalar(y.dtype, kSeluScale)));
}

template <typename T>
void SoftplusLoop(const void* const* inputs, void* output, int64_t count) {
  const T* dy = static_cast<const T*>(inputs[0]);
  const T* x = static_cast<const T*>(inputs[1]);
  T* __restrict dx = static_cast<T*>(output);
  for (int64_t i = 0; i < count; ++i) dx[i] = -x[i];
  vector_math::Exp(dx, dx, count);
  for (int64_t i = 0; i < count; ++i) dx[i] = dy[i] / (dx[i] + 1);
}

LoopTable SoftplusLoops() {
  LoopTable loops;
  loops.Add(DType::kFloat32, SoftplusLoop<float>, kVectorMathCost);
  loops.Add(DType::kFloat64, SoftplusLoop<double>, kVectorMathCost);
  return loops;
}

Array LowerSoftplus(Builder& b, const Array& dy, const Array& x) {
  return b.Binary(kDiv, dy, b.Binary(kAdd, b.Unary(kExp, b.Unary(kNeg, x)), 1));
}

constexpr auto kSoftsign = []<typename T>(T dy, T x) {
  const T scale = std::abs(x) + 1;
  return dy / (scale * scale);
};

Array LowerSoftsign(Builder& b, const Array& dy, const Array& x) {
  const Array scale = b.Binary(kAdd, b.Unary(kAbs, x), 1);
  return b.Binary(kDiv, dy, b.Binary(kMul, scale, scale));
}

// TensorFlow conjugates a complex y for these two before it calls the op.
constexpr auto kHyperbolicTangent = []<typename T>(T y, T dy) { return dy * (T(1) - y * y); };
constexpr auto kSigmoid = []<typename T>(T y, T dy) { return dy * (y * (T(1) - y)); };

Array LowerTanh(Builder& b, const Array& y, const Array& dy) {
  return b.Binary(kMul, dy, b.Binary(kSub, 1, b.Binary(kMul, y, y)));
}
Array LowerSigmoid(Builder& b, const Array& y, const Array& dy) {
  return b.Binary(kMul, dy, b.Binary(kMul, y, b.Binary(kSub, 1, y)));
}

// For a function with a pole: a gradient of 0 stays 0, even where the slope is infinite.
template <auto kGradient>
constexpr auto kPassingZero = []<typename T>(T y, T dy) {
  if constexpr (kIsComplex<T>) y = std::conj(y);
  const T dx = kGradient(y, dy);
  return dy == T(0) ? T(0) : dx;
};

Array PassingZero(Builder& b, const Array& dy, const Array& dx) {
  return b.Select(b.Binary(kEqual, dy, 0), b.Scalar(dy.dtype, 0), dx);
}

constexpr auto kReciprocal = []<typename T>(T y, T dy) { return -(y * y) * dy; };
constexpr auto kSquareRoot = []<typename T>(T y, T dy) { return T(0.5) * dy / y; };
constexpr auto kRsqrt = []<typename T>(T y, T dy) { return T(-0.5) * (y * y) * (y * dy); };

Array LowerReciprocal(Builder& b, const Array& y, const Array& dy) {
  return PassingZero(b, dy, b.Binary(kMul, b.Unary(kNeg, b.Binary(kMul, y, y)), dy));
}
Array LowerSquareRoot(Builder& b, const Array& y, const Array& dy) {
  return PassingZero(b, dy, b.Binary(kDiv, b.Binary(kMul, 0.5, dy), y));
}
Array LowerRsqrt(Builder& b, const Array& y, const Array& dy) {
  const Array half_square = b.Binary(kMul, -0.5, b.Binary(kMul, y, y));
  return PassingZero(b, dy, b.Binary(kMul, half_square, b.Binary(kMul, y, dy)));
}

}  // namespace

void RegisterActivationGradientOps(OpTable& ops) {
  const auto add = [&](const char* name, const char* arguments, const LoopTable& loops,
                       Array (*expression)(Builder&, const Array&, const Array&)) {
    OpSpec spec = ElementwiseOp(absl::StrCat(name, arguments), loops, LowerTo(expression));
    // The inputs don't broadcast, so the op is not kElementwise.
    spec.traits = kLinearDims;
    spec.shape = CommonShape;
    ops.Add(std::move(spec));
  };
  constexpr const char* kByInput = "(gradients: T, features: T) -> (backprops: T)";
  add("ReluGrad", kByInput, BinaryLoops(kReals, kRelu), LowerRelu);
  add("Relu6Grad", kByInput, BinaryLoops(kReals, kRelu6), LowerRelu6);
  add("SoftplusGrad", kByInput, SoftplusLoops(), LowerSoftplus);
  add("SoftsignGrad", kByInput, BinaryLoops(kFloats, kSoftsign), LowerSoftsign);

  constexpr const char* kByOutput = "(gradients: T, outputs: T) -> (backprops: T)";
  add("EluGrad", kByOutput, BinaryLoops(kFloats, kElu), LowerElu);
  add("SeluGrad", kByOutput, BinaryLoops(kFloats, kSelu), LowerSelu);

  constexpr const char* kOutputFirst = "(y: T, dy: T) -> (z: T)";
  constexpr auto kTypes = kFloatsAndComplexes;
  add("TanhGrad", kOutputFirst, BinaryLoops(kTypes, kHyperbolicTangent), LowerTanh);
  add("SigmoidGrad", kOutputFirst, BinaryLoops(kTypes, kSigmoid), LowerSigmoid);
  add("SqrtGrad", kOutputFirst, BinaryLoops(kTypes, kPassingZero<kSquareRoot>), LowerSquareRoot);
  add("RsqrtGrad", kOutputFirst, BinaryLoops(kTypes, kPassingZero<kRsqrt>), LowerRsqrt);
  for (const char* name : {"ReciprocalGrad", "InvGrad"}) {
    add(name, kOutputFirst, BinaryLoops(kTypes, kPassingZero<kReciprocal>), LowerReciprocal);
  }
}

}  // namespace planish
