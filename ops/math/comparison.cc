// Ops that compare or classify elements.

#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "graph/node.h"
#include "ops/math/register.h"
#include "ops/support/broadcast.h"
#include "ops/support/elementwise.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <prim::Opcode kOpcode>
Array LowerSwapped(Builder& b, const Array& x, const Array& y) {
  return b.Binary(kOpcode, y, x);
}

Array LowerIsNan(Builder& b, const Array& x) { return b.Binary(kNotEqual, x, x); }
Array LowerIsInf(Builder& b, const Array& x) {
  return b.Binary(kEqual, b.Unary(kAbs, x), kInfinity);
}
Array LowerIsFinite(Builder& b, const Array& x) {
  return b.Binary(kLess, b.Unary(kAbs, x), kInfinity);
}

bool ShapesClash(const OpContext& op) {
  return !BroadcastShapes(op.input_shape(0), op.input_shape(1)).ok();
}

absl::Status EqualityShape(OpContext& op) {
  if (op.attrs().Bool("incompatible_shape_error")) return BroadcastShape(op);
  if (ShapesClash(op)) {
    op.set_output_shape(0, Shape());
    return absl::OkStatus();
  }
  // Unknown dimensions may yet clash, which would change even the rank.
  const bool is_settled = op.input_shape(0).is_static() && op.input_shape(1).is_static();
  return is_settled ? BroadcastShape(op) : absl::OkStatus();
}

// On request, tensors whose shapes clash are simply unequal: the result is one bool.
template <typename Compare>
OpSpec EqualityOp(const char* name, prim::Opcode opcode) {
  constexpr auto kComparable = kNumbers | kBools | TypeList<std::string>{};
  LoopTable loops = BinaryLoops(kComparable, Compare{});
  for (const DType quantized : {DType::kQInt8, DType::kQUInt8}) {
    loops.Add(quantized, MapLoop<Compare, int8_t, int8_t>, kArithmeticCost);
  }
  for (const DType quantized : {DType::kQInt16, DType::kQUInt16}) {
    loops.Add(quantized, MapLoop<Compare, int16_t, int16_t>, kArithmeticCost);
  }
  loops.Add(DType::kQInt32, MapLoop<Compare, int32_t, int32_t>, kArithmeticCost);
  OpSpec spec = ElementwiseOp(
      absl::StrCat(name, "(x: T, y: T) -> (z: bool) {incompatible_shape_error: bool = true}"),
      loops, LowerTo(opcode), kCommutative);
  const bool when_unequal = opcode == kNotEqual;
  spec.traits &= ~kElementwise;
  spec.trait_rule = [rule = std::move(spec.trait_rule)](const Node& node) {
    return rule(node) | (node.attrs().Bool("incompatible_shape_error") ? kElementwise : Traits{0});
  };
  spec.shape = EqualityShape;
  spec.kernel = [=, make = std::move(spec.kernel)](const KernelSetup& op) {
    if (!ShapesClash(op)) return make(op);
    return absl::StatusOr<Kernel>(Kernel{[=](const KernelArgs& args) {
      *args.output().mutable_data<bool>() = when_unequal;
      return absl::OkStatus();
    }});
  };
  spec.lower = [=, lower = std::move(spec.lower)](const LoweringContext& op) {
    if (!ShapesClash(op)) return lower(op);
    return std::vector{op.builder().Scalar(DType::kBool, when_unequal)};
  };
  return spec;
}

absl::Status ApproximateEqualShape(OpContext& op) {
  const std::optional<Shape> shape = op.input_shape(0).MergedWith(op.input_shape(1));
  if (!shape) {
    return InvalidArgument("the inputs must have the same shape, not ",
                           op.input_shape(0).ToString(), " and ", op.input_shape(1).ToString());
  }
  op.set_output_shape(0, *shape);
  return absl::OkStatus();
}

absl::StatusOr<Kernel> ApproximateEqualKernel(const OpContext& op) {
  Loop loop;
  VisitType(kFloats, op.input_dtype(0), [&]<typename T>(T) {
    const T tolerance = op.attrs().Float("tolerance");
    loop.run = [tolerance](const void* const* inputs, void* output, int64_t count) {
      MapElements([tolerance](T x, T y) { return std::abs(x - y) <= tolerance; }, count,
                  static_cast<bool*>(output), static_cast<const T*>(inputs[0]),
                  static_cast<const T*>(inputs[1]));
    };
  });
  if (!loop.run) return NoKernelFor(op.input_dtype(0));
  return LoopKernel(op, std::move(loop));
}

}  // namespace

void RegisterComparisonOps(OpTable& ops) {
  ops.Add(EqualityOp<std::equal_to<>>("Equal", kEqual));
  ops.Add(EqualityOp<std::not_equal_to<>>("NotEqual", kNotEqual));
  ops.Add({.signature = "ApproximateEqual(x: T, y: T) -> (z: bool) {tolerance: float = 1e-05}",
           .traits = kCommutative,
           .shape = ApproximateEqualShape,
           .kernel = ApproximateEqualKernel});

  const auto order = [&](const char* name, auto compare, const Lowering& lower) {
    ops.Add(ElementwiseOp(absl::StrCat(name, "(x: T, y: T) -> (z: bool)"),
                          BinaryLoops(kReals, compare), lower));
  };
  order("Less", std::less{}, LowerTo(kLess));
  order("LessEqual", std::less_equal{}, LowerTo(kLessEqual));
  order("Greater", std::greater{}, LowerTo(LowerSwapped<kLess>));
  order("GreaterEqual", std::greater_equal{}, LowerTo(LowerSwapped<kLessEqual>));

  const auto classify = [&](const char* name, auto test, const Lowering& lower) {
    ops.Add(
        ElementwiseOp(absl::StrCat(name, "(x: T) -> (y: bool)"), UnaryLoops(kFloats, test), lower));
  };
  classify("IsNan", [](auto x) { return std::isnan(x); }, LowerTo(LowerIsNan));
  classify("IsInf", [](auto x) { return std::isinf(x); }, LowerTo(LowerIsInf));
  classify("IsFinite", [](auto x) { return std::isfinite(x); }, LowerTo(LowerIsFinite));
}

}  // namespace planish
