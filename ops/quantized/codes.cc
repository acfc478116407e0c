#include "ops/quantized/codes.h"

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/support/element_types.h"

namespace planish::quantized {
namespace {

// The range, stretched by one step so that each code has an equal share of it.
double StretchedWidth(Range range, Codes codes) {
  return range.width() * ((codes.steps() + 1) / codes.steps());
}

}  // namespace

DType StorageOf(DType dtype) {
  switch (dtype) {
    case DType::kQUInt8:
      return DType::kUInt8;
    case DType::kQInt8:
      return DType::kInt8;
    case DType::kQUInt16:
      return DType::kUInt16;
    case DType::kQInt16:
      return DType::kInt16;
    case DType::kQInt32:
      return DType::kInt32;
    default:
      return DType::kUnknown;
  }
}

Codes Codes::Of(DType dtype) {
  Codes codes;
  VisitCodeType(dtype, [&]<typename T>(T) {
    codes = {std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
  });
  return codes;
}

Range Range::OfInputs(const KernelArgs& args, int first) {
  return {*args.input(first).data<float>(), *args.input(first + 1).data<float>()};
}

void Range::Write(const KernelArgs& args) const {
  *args.outputs().end()[-2]->mutable_data<float>() = min;
  *args.outputs().back()->mutable_data<float>() = max;
}

absl::Status RangeShapes(OpContext& op, int first, int end) {
  for (int i = first; i < end; ++i) {
    RETURN_IF_ERROR(array::CheckOneElement(op, i, "each bound of a range"));
  }
  op.set_output_shape(op.num_outputs() - 2, {});
  op.set_output_shape(op.num_outputs() - 1, {});
  return absl::OkStatus();
}

absl::Status CheckQuantized(DType dtype) {
  return StorageOf(dtype) == DType::kUnknown ? NoKernelFor(dtype) : absl::OkStatus();
}

absl::Status CheckRises(Range range) {
  if (range.min < range.max) return absl::OkStatus();
  return InvalidArgument("a range's minimum must be less than its maximum, but they are ",
                         range.min, " and ", range.max);
}

float PreciseScale::ToFloat(int64_t code) const {
  if (range.min == range.max) return range.min;
  const double step = StretchedWidth(range, codes) / (codes.steps() + 1);
  const float rounded_min =
      std::round(range.min / static_cast<float>(step)) * static_cast<float>(step);
  return static_cast<float>(rounded_min +
                            static_cast<double>(ThroughFloat(code) - codes.lowest) * step);
}

int64_t PreciseScale::ToUnclampedCode(float x) const {
  if (range.min == range.max) return codes.lowest;
  const double scale = (codes.steps() + 1) / StretchedWidth(range, codes);
  const double steps = std::round(x * scale) - std::round(range.min * scale);
  return std::clamp(Saturated<int64_t>(steps), -kFarSteps, kFarSteps) + codes.lowest;
}

Dequantizer::Dequantizer(Range range, Codes codes)
    : step_(static_cast<float>(range.width() / codes.steps())) {
  const float rounded_min =
      range.min == range.max ? range.min : std::round(range.min / step_) * step_;
  offset_ = rounded_min - static_cast<float>(codes.lowest) * step_;
}

Quantizer::Quantizer(Range range, Codes codes)
    : scale_(range.min == range.max ? 0 : static_cast<float>(codes.steps() / range.width())),
      lowest_(static_cast<float>(codes.lowest)),
      highest_(std::min(static_cast<float>(codes.highest), kLargestCode)),
      offset_(std::round(range.min * scale_) - lowest_) {}

}  // namespace planish::quantized
