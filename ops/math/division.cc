// Quotients and remainders.

#include <algorithm>
#include <cmath>
#include <complex>
#include <type_traits>
#include <utility>

#include "ops/math/register.h"
#include "ops/support/broadcast.h"
#include "ops/support/convert.h"
#include "ops/support/elementwise.h"
#include "ops/support/row_update.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

constexpr double kIntegerDivisionCost = 2;

// The lowest integer over -1 wraps, where the CPU would trap.
constexpr auto kQuotient = []<typename T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    if (y == -1) return Negate{}(x);
  }
  return x / y;
};

// Has the sign of x.
constexpr auto kRemainder = []<typename T>(T x, T y) -> T {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(x, y);
  } else {
    return std::is_signed_v<T> && y == T(-1) ? 0 : x % y;
  }
};

// Whether the truncated quotient, which left `remainder`, lies above the true one.
template <typename T>
bool RoundedUp(T remainder, T y) {
  return remainder != 0 && (remainder < T(0)) != (y < T(0));
}

Array LowerRoundedUp(Builder& b, const Array& remainder, const Array& y) {
  const Array signs_differ = b.Binary(kXor, b.Binary(kLess, remainder, 0), b.Binary(kLess, y, 0));
  return b.Binary(kAnd, b.Binary(kNotEqual, remainder, 0), signs_differ);
}

constexpr auto kFloorDiv = []<typename T>(T x, T y) -> T {
  if constexpr (std::is_floating_point_v<T>) {
    return std::floor(x / y);
  } else {
    return kQuotient(x, y) - RoundedUp(kRemainder(x, y), y);
  }
};

Array LowerFloor(Builder& b, const Array& x) { return b.Unary(kFloor, x); }

Array LowerFloorDiv(Builder& b, const Array& x, const Array& y) {
  const Array quotient = b.Binary(kDiv, x, y);
  if (IsFloat(x.dtype)) return LowerFloor(b, quotient);
  return b.Select(LowerRoundedUp(b, b.Binary(kRem, x, y), y), b.Binary(kSub, quotient, 1),
                  quotient);
}

constexpr auto kFloorMod = []<typename T>(T x, T y) -> T {
  const T remainder = kRemainder(x, y);
  return RoundedUp(remainder, y) ? remainder + y : remainder;
};

Array LowerRemainder(Builder& b, const Array& x, const Array& y) { return b.Remainder(x, y); }

Array LowerFloorMod(Builder& b, const Array& x, const Array& y) {
  const Array remainder = b.Remainder(x, y);
  return b.Select(LowerRoundedUp(b, remainder, y), b.Binary(kAdd, remainder, y), remainder);
}

constexpr auto kTruncatedQuotient = [](auto x, auto y) { return std::trunc(x / y); };

Array LowerTrunc(Builder& b, const Array& x) {
  return b.Select(b.Binary(kLess, x, 0), b.Unary(kCeil, x), b.Unary(kFloor, x));
}

Array LowerTruncateDiv(Builder& b, const Array& x, const Array& y) {
  const Array quotient = b.Binary(kDiv, x, y);
  return IsFloat(x.dtype) ? LowerTrunc(b, quotient) : quotient;
}

constexpr auto kDivNoNan = []<typename T>(T x, T y) { return y == T(0) ? T(0) : x / y; };

Array LowerDivNoNan(Builder& b, const Array& x, const Array& y) {
  return b.Select(b.Binary(kEqual, y, 0), b.Scalar(x.dtype, 0), b.Binary(kDiv, x, y));
}

constexpr auto kXdivy = []<typename T>(T x, T y) { return x == T(0) ? T(0) : x / y; };

Array LowerXdivy(Builder& b, const Array& x, const Array& y) {
  return b.Select(b.Binary(kEqual, x, 0), b.Scalar(x.dtype, 0), b.Binary(kDiv, x, y));
}

constexpr auto kReciprocal = []<typename T>(T x) { return T(1) / x; };

// In float64 the norm can't overflow, so only zeros and what is not finite need the library.
constexpr auto kComplex64Reciprocals = [](const std::complex<float>* z, std::complex<float>* result,
                                          int64_t count) {
  const auto* parts = reinterpret_cast<const float*>(z);
  auto* __restrict results = reinterpret_cast<float*>(result);
  int has_special = 0;
  for (int64_t i = 0; i < 2 * count; i += 2) {
    const double real = parts[i];
    const double imag = parts[i + 1];
    const double scale = 1 / (real * real + imag * imag);
    has_special |= static_cast<int>(!(scale > 0)) | static_cast<int>(std::isinf(scale));
    results[i] = static_cast<float>(real * scale);
    results[i + 1] = static_cast<float>((0 - imag) * scale);
  }
  for (int64_t i = 0; has_special != 0 && i < count; ++i) {
    if (z[i] == 0.0F || !std::isfinite(z[i].real()) || !std::isfinite(z[i].imag()))
      result[i] = kReciprocal(z[i]);
  }
};

Array LowerReciprocal(Builder& b, const Array& x) { return b.Binary(kDiv, 1, x); }

std::optional<double> NeutralDivisor(DType /*dtype*/, int side) {
  return side == 1 ? std::optional(1.0) : std::nullopt;
}

// A quotient that is rounded to a whole number changes a float even when the divisor is 1.
std::optional<double> NeutralIntegerDivisor(DType dtype, int side) {
  return IsInteger(dtype) ? NeutralDivisor(dtype, side) : std::nullopt;
}

bool MayDivideIntegersByZero(const OpContext& op) {
  return IsInteger(op.output_dtype()) && op.output_shape().num_elements() > 0 &&
         (op.input_value(1) == nullptr || !CheckDivisors(*op.input_value(1)).ok());
}

// Makes an integer divisor of zero an error.
OpSpec RejectingZeroDivisors(OpSpec spec) {
  spec.kernel = [make = std::move(spec.kernel)](const KernelSetup& op) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(Kernel kernel, make(op));
    if (!MayDivideIntegersByZero(op)) return kernel;
    kernel.run = [run = std::move(kernel.run)](const KernelArgs& args) {
      RETURN_IF_ERROR(CheckDivisors(args.input(1)));
      return run(args);
    };
    return kernel;
  };
  spec.lower = [lower = std::move(spec.lower)](const LoweringContext& op) {
    Builder& b = op.builder();
    if (MayDivideIntegersByZero(op)) b.Guard(b.Binary(kNotEqual, op.input(1), 0));
    return lower(op);
  };
  return FallibleOnIntegers(std::move(spec));
}

// A quotient of 16-bit floats is rounded to 16 bits before `to_whole` sees it, and that rounding
// may carry it to the next whole number.
OpSpec RoundingNarrowQuotientsFirst(OpSpec spec, float (*to_whole)(float),
                                    Array (*lower_to_whole)(Builder&, const Array&)) {
  spec.kernel = [make = std::move(spec.kernel),
                 to_whole](const KernelSetup& op) -> absl::StatusOr<Kernel> {
    const DType dtype = op.output_dtype();
    if (WidenedFloat(dtype) == dtype) return make(op);
    ASSIGN_OR_RETURN(const Loop narrow, ConversionLoop(DType::kFloat32, dtype));
    ASSIGN_OR_RETURN(const Loop widen, ConversionLoop(dtype, DType::kFloat32));
    const Loop divide{[=](const void* const* inputs, void* output, int64_t count) {
      uint16_t rounded[BroadcastLoop::kBlockBytes / sizeof(float)];
      const void* const stages[] = {output, rounded};
      MapLoop<decltype(kQuotient), float, float>(inputs, output, count);
      narrow.run(&stages[0], rounded, count);
      widen.run(&stages[1], output, count);
      auto* quotients = static_cast<float*>(output);
      std::transform(quotients, quotients + count, quotients, to_whole);
    }};
    return ComputeAs(op, WidenedFloat,
                     [&](const OpContext& wide) { return LoopKernel(wide, divide); });
  };
  spec.lower = [lower = std::move(spec.lower), lower_to_whole](const LoweringContext& op) {
    const DType dtype = op.output_dtype();
    if (WidenedFloat(dtype) == dtype) return lower(op);
    Builder& b = op.builder();
    const Array quotient = LowerViaFloat32(LowerTo(kDiv))(op)[0];
    return std::vector{b.Convert(lower_to_whole(b, b.Convert(quotient, DType::kFloat32)), dtype)};
  };
  return spec;
}

}  // namespace

void RegisterDivisionOps(OpTable& ops) {
  const auto division = [](const char* name, const LoopTable& loops, const Lowering& lower,
                           NeutralOperand neutral = nullptr) {
    OpSpec spec = RejectingZeroDivisors(ElementwiseOp(BinarySignature(name), loops, lower));
    spec.neutral_operand = neutral;
    return spec;
  };
  const LoopTable real_quotients = BinaryLoops(kFloatsAndComplexes, kQuotient);
  const LoopTable integer_quotients = BinaryLoops(kIntegers, kQuotient, kIntegerDivisionCost);
  const LoopTable truncated = integer_quotients | BinaryLoops(kFloats, kTruncatedQuotient);
  const LoopTable floored =
      BinaryLoops(kIntegers, kFloorDiv, kIntegerDivisionCost) | BinaryLoops(kFloats, kFloorDiv);
  ops.Add(division("Div", real_quotients | integer_quotients, LowerTo(kDiv), NeutralDivisor));
  ops.Add(RoundingNarrowQuotientsFirst(
      division("TruncateDiv", truncated, LowerTo(LowerTruncateDiv), NeutralIntegerDivisor), truncf,
      LowerTrunc));
  ops.Add(RoundingNarrowQuotientsFirst(
      division("FloorDiv", floored, LowerTo(LowerFloorDiv), NeutralIntegerDivisor), floorf,
      LowerFloor));
  ops.Add(division("FloorMod", BinaryLoops(kReals, kFloorMod, kScalarMathCost),
                   LowerTo(LowerFloorMod)));
  for (const char* name : {"Mod", "TruncateMod"}) {
    ops.Add(
        division(name, BinaryLoops(kReals, kRemainder, kScalarMathCost), LowerTo(LowerRemainder)));
  }

  OpSpec real_division = ElementwiseOp(BinarySignature("RealDiv"), real_quotients, LowerTo(kDiv));
  real_division.neutral_operand = [](DType dtype, int side) {
    return IsFloat(dtype) ? NeutralDivisor(dtype, side) : std::nullopt;
  };
  ops.Add(std::move(real_division));
  ops.Add(ElementwiseOp(BinarySignature("DivNoNan"), BinaryLoops(kFloatsAndComplexes, kDivNoNan),
                        LowerTo(LowerDivNoNan)));
  ops.Add(ElementwiseOp(BinarySignature("Xdivy"), BinaryLoops(kFloatsAndComplexes, kXdivy),
                        LowerTo(LowerXdivy)));
  for (const char* name : {"Reciprocal", "Inv"}) {
    ops.Add(ElementwiseOp(UnarySignature(name),
                          UnaryLoops(kFloats | TypeList<std::complex<double>>{}, kReciprocal) |
                              SpanLoops(TypeList<std::complex<float>>{}, kComplex64Reciprocals),
                          LowerTo(LowerReciprocal)));
  }
}

}  // namespace planish
