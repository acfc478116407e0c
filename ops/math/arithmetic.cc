// Sums, differences, products, signs and extremes of elements.

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

#include "core/character_meter.h"
#include "core/summation.h"
#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/scalar_math.h"
#include "ops/support/variant.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

// AddN's partial sums of this many elements stay in the L1 cache.
constexpr int64_t kSumBlock = 1024;

constexpr auto kAbsOf = []<typename T>(T x) -> T {
  if constexpr (std::is_integral_v<T>) {
    return x < 0 ? Negate{}(x) : x;
  } else {
    return std::abs(x);
  }
};

constexpr auto kSignOf = []<typename T>(T x) -> T {
  if (x == T(0)) return T(0);
  if constexpr (kIsComplex<T>) {
    return x / std::abs(x);
  } else {
    return x > 0 ? T(1) : x < 0 ? T(-1) : x;
  }
};

Array LowerSign(Builder& b, const Array& x) {
  const Array zero = b.Scalar(x.dtype, 0);
  const Array zero_or_nan = b.Select(b.Binary(kEqual, x, zero), zero, x);
  return b.Select(b.Binary(kLess, zero, x), b.Scalar(x.dtype, 1),
                  b.Select(b.Binary(kLess, x, zero), b.Scalar(x.dtype, -1), zero_or_nan));
}

constexpr auto kSquareOf = [](auto x) { return Times{}(x, x); };

Array LowerSquare(Builder& b, const Array& x) { return b.Binary(kMul, x, x); }

constexpr auto kSquaredDifference = []<typename T>(T x, T y) -> T {
  const T difference = Minus{}(x, y);
  if constexpr (kIsComplex<T>) return std::conj(difference) * difference;
  return kSquareOf(difference);
};

Array LowerSquaredDifference(Builder& b, const Array& x, const Array& y) {
  return LowerSquare(b, b.Binary(kSub, x, y));
}

constexpr auto kMulNoNan = []<typename T>(T x, T y) { return y == T(0) ? T(0) : x * y; };

Array LowerMulNoNan(Builder& b, const Array& x, const Array& y) {
  return b.Select(b.Binary(kEqual, y, 0), b.Scalar(x.dtype, 0), b.Binary(kMul, x, y));
}

// -0 + 0 is 0, so only -0 leaves every float alone.
std::optional<double> NeutralTerm(DType dtype, int /*side*/) { return IsFloat(dtype) ? -0.0 : 0.0; }

std::optional<double> NeutralSubtrahend(DType /*dtype*/, int side) {
  return side == 1 ? std::optional(0.0) : std::nullopt;
}

std::optional<double> NeutralFactor(DType /*dtype*/, int /*side*/) { return 1; }

absl::Status AddNShape(OpContext& op) {
  if (op.num_inputs() == 0) return InvalidArgument("there must be at least one input");
  Shape shape = op.input_shape(0);
  for (int i = 1; i < op.num_inputs(); ++i) {
    const std::optional<Shape> merged = shape.MergedWith(op.input_shape(i));
    if (!merged) {
      return InvalidArgument("the inputs must have the same shape, not ", shape.ToString(), " and ",
                             op.input_shape(i).ToString());
    }
    shape = *merged;
  }
  op.set_output_shape(0, shape);
  return absl::OkStatus();
}

// `Total` is T, or a wider type for a long sum.
template <typename T, typename Total>
absl::Status RunAddN(const KernelArgs& args) {
  const auto add_block = [&](int64_t first, int64_t count, Total* sums) {
    std::copy_n(args.input(0).data<T>() + first, count, sums);
    for (const Tensor* input : args.inputs().subspan(1)) {
      std::transform(sums, sums + count, input->data<T>() + first, sums,
                     [](Total sum, T term) { return Plus{}(sum, Total{term}); });
    }
  };
  const auto add_range = [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kSumBlock) {
      const int64_t count = std::min(kSumBlock, end - first);
      T* output = args.output().mutable_data<T>() + first;
      if constexpr (std::is_same_v<T, Total>) {
        add_block(first, count, output);
      } else {
        Total sums[kSumBlock];
        add_block(first, count, sums);
        std::transform(sums, sums + count, output, [](Total sum) { return static_cast<T>(sum); });
      }
    }
  };
  args.pool().ParallelFor(args.output().size(),
                          kArithmeticCost * static_cast<double>(args.inputs().size()), add_range);
  return absl::OkStatus();
}

absl::StatusOr<Kernel> AddNKernel(const OpContext& op) {
  if (op.output_dtype() == DType::kVariant) return VariantSumKernel();
  absl::Status (*run)(const KernelArgs&) = nullptr;
  VisitType(kNumbers, op.output_dtype(), [&]<typename T>(T) {
    run = kPlainSum.IsLong(op.num_inputs()) ? RunAddN<T, WideSum<T>> : RunAddN<T, T>;
  });
  if (run == nullptr) return NoKernelFor(op.output_dtype());
  return Kernel{run};
}

std::vector<Array> LowerAddN(const LoweringContext& op) {
  Builder& b = op.builder();
  const bool widens = op.output_dtype() == DType::kFloat32 && kPlainSum.IsLong(op.num_inputs());
  const DType total = widens ? DType::kFloat64 : op.output_dtype();
  Array sum = b.Convert(op.input(0), total);
  for (const Array& term : op.inputs().subspan(1))
    sum = b.Binary(kAdd, sum, b.Convert(term, total));
  return {b.Convert(sum, op.output_dtype())};
}

}  // namespace

void RegisterArithmeticOps(OpTable& ops) {
  const auto unary = [&](const char* name, const LoopTable& loops, const Lowering& lower,
                         Traits traits = 0) {
    ops.Add(ElementwiseOp(UnarySignature(name), loops, lower, traits));
  };
  constexpr auto kSignedReals = kFloats | kSignedIntegers;
  unary("Neg", UnaryLoops(kSignedReals | kComplexes, Negate{}), LowerTo(kNeg), kInvolution);
  unary("Abs", UnaryLoops(kSignedReals, kAbsOf), LowerTo(kAbs), kIdempotent);
  unary("Sign", UnaryLoops(kSignedReals | kComplexes, kSignOf), LowerTo(LowerSign));
  unary("Square", UnaryLoops(kNumbers, kSquareOf), LowerTo(LowerSquare));

  const auto binary = [&](const char* name, const LoopTable& loops, const Lowering& lower,
                          Traits traits = 0, NeutralOperand neutral = nullptr,
                          const char* alias_of = "") {
    OpSpec spec = ElementwiseOp(BinarySignature(name), loops, lower, traits);
    spec.neutral_operand = neutral;
    spec.alias_of = alias_of;
    ops.Add(std::move(spec));
  };
  const LoopTable sums = BinaryLoops(kNumbers, Plus{});
  const auto concatenate = [](const std::string& x, const std::string& y) {
    std::string both = CopyMetered(x);
    AppendMetered(both, y);
    return both;
  };
  binary("Add", sums | BinaryLoops(TypeList<std::string>{}, concatenate), LowerTo(kAdd),
         /*traits=*/0, NeutralTerm);
  binary("AddV2", sums, LowerTo(kAdd), kCommutative, NeutralTerm, /*alias_of=*/"Add");
  binary("Sub", BinaryLoops(kNumbers, Minus{}), LowerTo(kSub), /*traits=*/0, NeutralSubtrahend);
  binary("Mul", BinaryLoops(kNumbers, Times{}), LowerTo(kMul), kCommutative, NeutralFactor);
  binary("MulNoNan", BinaryLoops(kFloatsAndComplexes, kMulNoNan), LowerTo(LowerMulNoNan));
  binary("Maximum", BinaryLoops(kReals, Larger{}), LowerTo(kMax), kIdempotent);
  binary("Minimum", BinaryLoops(kReals, Smaller{}), LowerTo(kMin), kIdempotent);
  binary("SquaredDifference",
         BinaryLoops(kFloatsAndComplexes | TypeList<int32_t, int64_t>{}, kSquaredDifference),
         LowerTo(LowerSquaredDifference), kCommutative);

  for (const char* signature : {"AddN(inputs: N * T) -> (sum: T)",
                                "AccumulateNV2(inputs: N * T) -> (sum: T) {shape: shape}"}) {
    ops.Add({.signature = signature,
             .traits = kCommutative | kLinearDims | kFreeSizes,
             .shape = AddNShape,
             .kernel = ViaFloat32(AddNKernel),
             .lower = LowerViaFloat32(LowerAddN)});
  }
}

}  // namespace planish
