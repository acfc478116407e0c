// Logical and bitwise ops.

#include <algorithm>
#include <bit>
#include <climits>
#include <functional>
#include <type_traits>

#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

using enum prim::Opcode;

constexpr auto kBitAnd = []<typename T>(T x, T y) -> T { return x & y; };
constexpr auto kBitOr = []<typename T>(T x, T y) -> T { return x | y; };
constexpr auto kBitXor = []<typename T>(T x, T y) -> T { return x ^ y; };
constexpr auto kBitNot = []<typename T>(T x) -> T { return ~x; };

constexpr auto kOneBits = []<typename T>(T x) -> uint8_t {
  return std::popcount(static_cast<std::make_unsigned_t<T>>(x));
};

// TensorFlow clamps the distance of a shift to what the type allows.
template <typename T>
T ShiftDistance(T y) {
  return std::clamp<T>(y, 0, sizeof(T) * CHAR_BIT - 1);
}

constexpr auto kLeftShift = []<typename T>(T x, T y) -> T {
  return Wrapping(x) << ShiftDistance(y);
};
constexpr auto kRightShift = []<typename T>(T x, T y) -> T { return x >> ShiftDistance(y); };

}  // namespace

void RegisterLogicOps(OpTable& ops) {
  const auto logical = [&](const char* name, auto function, prim::Opcode opcode,
                           NeutralOperand neutral) {
    OpSpec spec =
        ElementwiseOp(absl::StrCat(name, "(x: bool, y: bool) -> (z: bool)"),
                      BinaryLoops(kBools, function), LowerTo(opcode), kCommutative | kIdempotent);
    spec.neutral_operand = neutral;
    ops.Add(std::move(spec));
  };
  logical("LogicalAnd", kBitAnd, kAnd, [](DType, int) { return std::optional(1.0); });
  logical("LogicalOr", kBitOr, kOr, [](DType, int) { return std::optional(0.0); });
  ops.Add(ElementwiseOp("LogicalNot(x: bool) -> (y: bool)", UnaryLoops(kBools, std::logical_not{}),
                        LowerTo(kNot), kInvolution));

  const auto bitwise = [&](const char* name, auto function, prim::Opcode opcode) {
    ops.Add(ElementwiseOp(BinarySignature(name), BinaryLoops(kIntegers, function), LowerTo(opcode),
                          kCommutative));
  };
  bitwise("BitwiseAnd", kBitAnd, kAnd);
  bitwise("BitwiseOr", kBitOr, kOr);
  bitwise("BitwiseXor", kBitXor, kXor);
  ops.Add(ElementwiseOp(UnarySignature("Invert"), UnaryLoops(kIntegers, kBitNot), LowerTo(kNot),
                        kInvolution));
  ops.Add(ElementwiseOp(BinarySignature("LeftShift"), BinaryLoops(kIntegers, kLeftShift)));
  ops.Add(ElementwiseOp(BinarySignature("RightShift"), BinaryLoops(kIntegers, kRightShift)));
  ops.Add(ElementwiseOp("PopulationCount(x: T) -> (y: uint8)", UnaryLoops(kIntegers, kOneBits)));
}

}  // namespace planish
