// Ops that bring 32-bit codes, such as a convolution gives, back to 8 bits.

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "ops/quantized/codes.h"
#include "ops/quantized/register.h"
#include "ops/quantized/slices.h"
#include "ops/quantized/symbolic_codes.h"
#include "ops/support/element_types.h"
#include "ops/support/scalar_math.h"

namespace planish::quantized {
namespace {

constexpr int kFractionBits = 16;
constexpr float kOne = 1 << kFractionBits;

// From the lowest code that occurs, or from zero if that is lower, to the highest.
Range UsedRange(const KernelArgs& args) {
  int32_t lowest = std::numeric_limits<int32_t>::max();
  int32_t highest = std::numeric_limits<int32_t>::min();
  for (const int32_t code : args.input(0).values<int32_t>()) {
    lowest = std::min(lowest, code);
    highest = std::max(highest, code);
  }
  const PreciseScale scale{Range::OfInputs(args, 1), Codes::Of(DType::kQInt32)};
  return {std::min(0.0F, scale.ToFloat(lowest)), scale.ToFloat(highest)};
}

// In fixed point with 16 bits of fraction, rounding at each step as TensorFlow does.
void NarrowTo(Range to, const KernelArgs& args) {
  const Range from = Range::OfInputs(args, 1);
  int64_t scale = 0;
  int64_t offset = 1 << (kFractionBits - 1);
  if (to.width() != 0) {
    scale = Saturated<int64_t>(255.0 * kOne * from.width() / to.width());
    const float center = (from.min + from.max) / 2 * static_cast<float>(255.0 / to.width()) * kOne;
    const double start = std::round(kOne * (to.min * 255.0) / to.width());
    offset = Plus{}(offset, Minus{}(Saturated<int64_t>(center), Saturated<int64_t>(start)));
  }
  MapAll<int32_t, uint8_t>(args, [=](int64_t code) {
    const int64_t level = Plus{}(Times{}(code, scale) >> 32, offset) >> kFractionBits;
    return static_cast<uint8_t>(std::clamp<int64_t>(level, 0, 255));
  });
  to.Write(args);
}

absl::Status RunRequantize(const KernelArgs& args) {
  const Range to = Range::OfInputs(args, 3);
  if (!(to.min <= 0 && to.min <= to.max)) {
    return InvalidArgument(
        "requested_output_min must be at most 0 and requested_output_max, but is ", to.min);
  }
  NarrowTo(to, args);
  return absl::OkStatus();
}

absl::Status RunShrinkRange(const KernelArgs& args) {
  NarrowTo(UsedRange(args), args);
  return absl::OkStatus();
}

absl::Status RunRequantizationRange(const KernelArgs& args) {
  UsedRange(args).Write(args);
  return absl::OkStatus();
}

symbolic::Range LowerUsedRange(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const prim::Array codes =
      symbolic::Input(op, 0).Reshaped({op.input_shape(0).num_elements()}).array();
  const symbolic::PreciseScale scale{symbolic::Range::OfInputs(op, 1), Codes::Of(DType::kQInt32)};
  const auto extreme = [&](prim::Opcode combiner) {
    return scale.ToFloat(Symbol(b, b.Reduce(combiner, codes, {0})).Reshaped({}));
  };
  return {Min(scale.zero(), extreme(prim::Opcode::kMin)), extreme(prim::Opcode::kMax)};
}

// A division would round towards zero, unless it is exact.
Symbol ShiftedRight(const Symbol& x, int bits) {
  const double power = std::ldexp(1, bits);
  return (x & x.Like(-power)) / power;
}

// Follows NarrowTo.
std::vector<prim::Array> LowerNarrowing(const LoweringContext& op, const symbolic::Range& to) {
  const auto whole = [](const Symbol& x) { return symbolic::Saturated(x, DType::kInt64); };
  const symbolic::Range from = symbolic::Range::OfInputs(op, 1);
  const Symbol code = symbolic::Input(op, 0).As(DType::kInt64);
  const auto unless_point = [&](const Symbol& x) {
    return Select(Equal(to.width(), 0), code.Like(0), x);
  };
  const Symbol scale = unless_point(whole(255.0 * kOne * from.width().Wide() / to.width()));
  const Symbol center =
      (from.min + from.max) / 2 * (255.0 / to.width().Wide()).As(DType::kFloat32) * kOne;
  const Symbol start = Round(kOne * (to.min.Wide() * 255.0) / to.width());
  const Symbol offset = unless_point(whole(center) - whole(start)) + kOne / 2;
  const Symbol level = ShiftedRight(code * scale, 32) + offset;
  // Clamped first, the rest fits 32 bits.
  const Symbol clamped = Apply(prim::Opcode::kMin, Apply(prim::Opcode::kMax, level, 0), 255 * kOne);
  return to.After({symbolic::Output(op, clamped.As(DType::kUInt32) / kOne)});
}

std::vector<prim::Array> LowerRequantize(const LoweringContext& op) {
  const symbolic::Range to = symbolic::Range::OfInputs(op, 3);
  Require((to.min <= 0) & (to.min <= to.max));
  return LowerNarrowing(op, to);
}

std::vector<prim::Array> LowerShrinkRange(const LoweringContext& op) {
  return LowerNarrowing(op, LowerUsedRange(op));
}

std::vector<prim::Array> LowerRequantizationRange(const LoweringContext& op) {
  return LowerUsedRange(op).After({});
}

absl::Status NarrowingShape(OpContext& op) {
  if (op.input_dtype(0) != DType::kQInt32 && op.input_dtype(0) != DType::kUnknown) {
    return NoKernelFor(op.input_dtype(0));
  }
  if (op.num_outputs() > 2) {
    if (op.output_dtype() != DType::kQUInt8) return NoKernelFor(op.output_dtype());
    op.set_output_shape(0, op.input_shape(0));
  }
  return RangeShapes(op, 1, op.num_inputs());
}

OpSpec NarrowingOp(std::string signature, absl::Status (*run)(const KernelArgs&), Lowering lower) {
  return {.signature = std::move(signature),
          .shape = NarrowingShape,
          .kernel = [run](const KernelSetup&) { return Kernel{run}; },
          .lower = std::move(lower)};
}

}  // namespace

void RegisterRequantizeOps(OpTable& ops) {
  ops.Add(NarrowingOp(R"(Requantize(input: Tinput, input_min: float32, input_max: float32,
      requested_output_min: float32, requested_output_max: float32)
      -> (output: out_type, output_min: float32, output_max: float32))",
                      RunRequantize, LowerRequantize));
  ops.Add(NarrowingOp(R"(QuantizeDownAndShrinkRange(input: Tinput, input_min: float32,
      input_max: float32) -> (output: out_type, output_min: float32, output_max: float32))",
                      RunShrinkRange, LowerShrinkRange));
  ops.Add(NarrowingOp(R"(RequantizationRange(input: Tinput, input_min: float32, input_max: float32)
      -> (output_min: float32, output_max: float32))",
                      RunRequantizationRange, LowerRequantizationRange));
}

}  // namespace planish::quantized
