#include "ops/quantized/symbolic_codes.h"

#include <limits>

#include "ops/quantized/slices.h"
#include "primitives/encoding.h"

namespace planish::quantized::symbolic {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Symbol StretchedWidth(const Range& range, Codes codes) {
  return range.width().Wide() * ((codes.steps() + 1) / codes.steps());
}

}  // namespace

bool HasCodes(const LoweringContext& op, int first, int end) {
  absl::Status status = CheckQuantized(op.output_dtype());
  for (int i = first; i < end; ++i) status.Update(CheckQuantized(op.input_dtype(i)));
  if (!status.ok()) op.builder().Refuse(status.message());
  return status.ok();
}

Symbol Input(const LoweringContext& op, int index) {
  prim::Builder& b = op.builder();
  const DType storage = StorageOf(op.input_dtype(index));
  if (storage == DType::kUnknown) return {b, op.input(index)};
  // Weights must stay constants, to be packed ahead.
  const Tensor* value = op.input_value(index);
  return {b, value != nullptr ? b.Constant(prim::Reinterpreted(*value, storage))
                              : b.Bitcast(op.input(index), storage)};
}

Symbol BoundsAlong(const LoweringContext& op, int index, int64_t axis) {
  Dims dims;
  if (axis != kWholeTensor) {
    dims.resize(op.input(0).rank() - axis, 1);
    dims[0] = op.builder().Fixed(op.input(0).dims[axis]);
  }
  return Input(op, index).Reshaped(dims);
}

prim::Array Output(const LoweringContext& op, const Symbol& codes) {
  return op.builder().Bitcast(codes.As(StorageOf(op.output_dtype())).array(), op.output_dtype());
}

Range Range::OfInputs(const LoweringContext& op, int first) {
  return {BoundsAlong(op, first, kWholeTensor), BoundsAlong(op, first + 1, kWholeTensor)};
}

std::vector<prim::Array> Range::After(std::vector<prim::Array> results) const {
  results.insert(results.end(), {min.array(), max.array()});
  return results;
}

Symbol Saturated(const Symbol& x, DType dtype) {
  Codes limits;
  VisitType(TypeList<uint8_t, int8_t, uint16_t, int16_t, int32_t, int64_t>{}, dtype,
            [&]<typename T>(T) {
              limits = {std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
            });
  const Symbol highest = x.Like(static_cast<double>(limits.highest));
  if (ElementSize(dtype) < sizeof(int32_t))
    return Max(x.Like(static_cast<double>(limits.lowest)), Min(x, highest)).As(dtype);
  // A conversion gives the lowest value for all that is out of range.
  const Symbol truncated = x.As(dtype);
  return Select(highest <= x, truncated.Like(kInfinity), truncated);
}

Symbol ScaleToReach(const Symbol& code, const Symbol& bound) {
  return Select(0 < code * bound, code / bound, code.Like(std::numeric_limits<float>::max()));
}

Symbol PreciseScale::ToFloat(const Symbol& code) const {
  const Symbol step = StretchedWidth(range, codes) / (codes.steps() + 1);
  const Symbol narrow_step = step.As(DType::kFloat32);
  const Symbol rounded_min = Round(range.min / narrow_step) * narrow_step;
  const Symbol steps = code.As(DType::kFloat32).Wide() - static_cast<double>(codes.lowest);
  return Select(range.is_point(), range.min, (rounded_min + steps * step).As(DType::kFloat32));
}

Symbol PreciseScale::ToUnclampedCode(const Symbol& x) const {
  const Symbol scale = (codes.steps() + 1) / StretchedWidth(range, codes);
  const Symbol steps = Round(x * scale) - Round(range.min * scale);
  const Symbol far = steps.Like(static_cast<double>(kFarSteps));
  return Select(range.is_point(), steps.Like(0), Max(-far, Min(steps, far))) +
         static_cast<double>(codes.lowest);
}

Symbol PreciseScale::ToCode(const Symbol& x) const {
  const Symbol code = ToUnclampedCode(x);
  return Clamp(code, code.Like(static_cast<double>(codes.lowest)),
               code.Like(static_cast<double>(codes.highest)));
}

Symbol Dequantize(const Symbol& code, const Range& range, Codes codes) {
  const Symbol step = (range.width().Wide() / codes.steps()).As(DType::kFloat32);
  const Symbol rounded_min = Select(range.is_point(), range.min, Round(range.min / step) * step);
  return rounded_min - static_cast<double>(codes.lowest) * step + code.As(DType::kFloat32) * step;
}

Symbol Quantize(const Symbol& x, const Range& range, Codes codes) {
  const Symbol scale = Select(range.is_point(), x.Like(0),
                              (codes.steps() / range.width().Wide()).As(DType::kFloat32));
  const Symbol lowest = x.Like(static_cast<double>(codes.lowest));
  const Symbol highest = x.Like(std::min(static_cast<float>(codes.highest), kLargestCode));
  const Symbol offset = Round(range.min * scale) - lowest;
  return Apply(prim::Opcode::kToInt32, Min(highest, Max(lowest, Round(x * scale) - offset)));
}

}  // namespace planish::quantized::symbolic
