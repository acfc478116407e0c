// Rounding to whole numbers, and stepping to the next float.

#include <cmath>

#include "ops/math/register.h"
#include "ops/support/elementwise.h"

namespace planish {
namespace {

using enum prim::Opcode;

prim::Array LowerRound(prim::Builder& b, const prim::Array& x) {
  return IsFloat(x.dtype) ? b.Unary(kRoundToEven, x) : x;
}

}  // namespace

void RegisterRoundingOps(OpTable& ops) {
  const auto add = [&](const char* name, const LoopTable& loops, const Lowering& lower) {
    ops.Add(ElementwiseOp(UnarySignature(name), loops, lower, kIdempotent));
  };
  add("Floor", UnaryLoops(kFloats, [](auto x) { return std::floor(x); }), LowerTo(kFloor));
  add("Ceil", UnaryLoops(kFloats, [](auto x) { return std::ceil(x); }), LowerTo(kCeil));
  // The kernels' floating-point mode sends halves to the even neighbour.
  const LoopTable nearest = UnaryLoops(kFloats, [](auto x) { return std::rint(x); });
  add("Rint", nearest, LowerTo(kRoundToEven));
  add("Round", nearest | UnaryLoops(TypeList<int32_t, int64_t>{}, [](auto x) { return x; }),
      LowerTo(LowerRound));
  ops.Add(ElementwiseOp(
      "NextAfter(x1: T, x2: T) -> (output: T) {T: type = float32}",
      BinaryLoops(kFloats, [](auto x, auto y) { return std::nextafter(x, y); }, kScalarMathCost)));
}

}  // namespace planish
