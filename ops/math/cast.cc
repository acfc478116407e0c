// Cast: the same numbers in another element type.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "ops/math/register.h"
#include "ops/support/broadcast.h"
#include "ops/support/convert.h"
#include "ops/support/elementwise.h"
#include "ops/support/infallible.h"

namespace planish {
namespace {

// 0 for a type that has no fraction.
int FractionBits(DType dtype) {
  switch (dtype) {
    case DType::kBFloat16:
      return 7;
    case DType::kFloat16:
      return 10;
    case DType::kFloat32:
    case DType::kComplex64:
      return 23;
    case DType::kFloat64:
    case DType::kComplex128:
      return 52;
    default:
      return 0;
  }
}

// How many low bits `Truncate` clears, so that the conversion has nothing left to round.
int TruncatedBits(const OpContext& op) {
  const DType from = op.input_dtype(0);
  const DType to = op.output_dtype();
  if (!op.attrs().Bool("Truncate") || FractionBits(to) == 0 || WidenedFloat(from) != from) return 0;
  // TensorFlow truncates to bfloat16 from float32 alone.
  if (to == DType::kBFloat16 && from != DType::kFloat32) return 0;
  return std::max(FractionBits(from) - FractionBits(to), 0);
}

template <typename Float, typename Bits>
Loop Truncating(Loop convert, int cleared_bits, int parts) {
  const Bits mask = ~Bits{0} << cleared_bits;
  return {
      [=, convert = std::move(convert)](const void* const* inputs, void* output, int64_t count) {
        Float truncated[BroadcastLoop::kBlockBytes / sizeof(Float)];
        const auto truncate = [mask](Float x) {
          return std::isnan(x) ? x : std::bit_cast<Float>(std::bit_cast<Bits>(x) & mask);
        };
        MapElements(truncate, count * parts, truncated, static_cast<const Float*>(inputs[0]));
        const void* operand = truncated;
        convert.run(&operand, output, count);
      }};
}

absl::StatusOr<Kernel> CastKernel(const OpContext& op) {
  const DType from = op.input_dtype(0);
  if (from == op.output_dtype()) {
    return Kernel{[](const KernelArgs& args) {
      args.output().CopyFrom(args.input(0));
      return absl::OkStatus();
    }};
  }
  ASSIGN_OR_RETURN(Loop loop, ConversionLoop(from, op.output_dtype()));
  if (const int bits = TruncatedBits(op); bits > 0) {
    const auto truncating = FractionBits(from) == FractionBits(DType::kFloat32)
                                ? Truncating<float, uint32_t>
                                : Truncating<double, uint64_t>;
    loop = truncating(std::move(loop), bits, IsComplex(from) ? 2 : 1);
  }
  return LoopKernel(op, std::move(loop));
}

std::vector<prim::Array> LowerCast(const LoweringContext& op) {
  if (TruncatedBits(op) > 0) op.builder().Refuse("a truncating cast is not compiled");
  return {op.builder().Convert(op.input(0), op.output_dtype())};
}

}  // namespace

void RegisterCastOps(OpTable& ops) {
  ops.Add({.signature = "Cast(x: SrcT) -> (y: DstT) {Truncate: bool = false}",
           .traits = kElementwise,
           .shape = BroadcastShape,
           .kernel = CastKernel,
           .lower = LowerCast,
           .trait_rule = InfallibleFor(kNumbers | kBools)});
}

}  // namespace planish
