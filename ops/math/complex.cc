// Ops that build complex numbers and take them apart.

#include <cmath>
#include <complex>
#include <type_traits>

#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/infallible.h"

namespace planish {
namespace {

absl::Status CheckPartType(DType whole, DType part) {
  if ((whole == DType::kComplex64 && part == DType::kFloat32) ||
      (whole == DType::kComplex128 && part == DType::kFloat64) || whole == DType::kUnknown ||
      part == DType::kUnknown) {
    return absl::OkStatus();
  }
  return InvalidArgument(DTypeName(whole), " does not have parts of ", DTypeName(part));
}

absl::Status ComplexShape(OpContext& op) {
  RETURN_IF_ERROR(CheckPartType(op.output_dtype(), op.input_dtype(0)));
  return BroadcastShape(op);
}

absl::Status PartShape(OpContext& op) {
  RETURN_IF_ERROR(CheckPartType(op.input_dtype(0), op.output_dtype()));
  return BroadcastShape(op);
}

// Squares of float32 parts can't overflow in float64, which spares the slow general function.
constexpr auto kMagnitude = []<typename T>(std::complex<T> z) -> T {
  if constexpr (std::is_same_v<T, float>) {
    const double x = z.real();
    const double y = z.imag();
    return std::isinf(x) || std::isinf(y) ? INFINITY : static_cast<float>(std::sqrt(x * x + y * y));
  } else {
    return std::abs(z);
  }
};

}  // namespace

void RegisterComplexOps(OpTable& ops) {
  ops.Add({.signature = R"(Complex(real: T, imag: T) -> (out: Tout)
               {T: type = float32, Tout: type = complex64})",
           .traits = kElementwise,
           .shape = ComplexShape,
           .kernel = ElementwiseKernel(
               BinaryLoops(kFloats, [](auto real, auto imag) { return std::complex(real, imag); })),
           .trait_rule = InfallibleFor(kFloatsAndComplexes)});
  ops.Add(ElementwiseOp("Conj(input: T) -> (output: T) {T: type = complex64}",
                        UnaryLoops(kComplexes, [](auto z) { return std::conj(z); }),
                        /*lower=*/nullptr, kInvolution));

  const auto part = [&](const char* declaration, auto function, double cost) {
    ops.Add({.signature = absl::StrCat(declaration, " {T: type = complex64, Tout: type = float32}"),
             .traits = kElementwise,
             .shape = PartShape,
             .kernel = ElementwiseKernel(UnaryLoops(kComplexes, function, cost)),
             .trait_rule = InfallibleFor(kFloatsAndComplexes)});
  };
  part("Real(input: T) -> (output: Tout)", [](auto z) { return z.real(); }, kArithmeticCost);
  part("Imag(input: T) -> (output: Tout)", [](auto z) { return z.imag(); }, kArithmeticCost);
  part("Angle(input: T) -> (output: Tout)", [](auto z) { return std::arg(z); }, kScalarMathCost);
  part("ComplexAbs(x: T) -> (y: Tout)", kMagnitude, kVectorMathCost);
}

}  // namespace planish
