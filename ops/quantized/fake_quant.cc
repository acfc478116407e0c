// FakeQuant: rounds floats to the levels that quantization would leave, one of which is zero.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "ops/quantized/codes.h"
#include "ops/quantized/register.h"
#include "ops/quantized/slices.h"
#include "ops/quantized/symbolic_codes.h"

namespace planish::quantized {
namespace {

enum class Bounds { kAttributes, kScalars, kPerChannel };

// The range, moved so that zero falls on a level. A range of [0, 0] leaves only zeros.
struct Levels {
  Levels(Range range, Codes codes, Bounds bounds)
      : divides(bounds == Bounds::kScalars), is_void(range == Range{0, 0}) {
    const auto lowest = static_cast<float>(codes.lowest);
    const auto highest = static_cast<float>(codes.highest);
    step = range.width() / (highest - lowest);
    scale = (highest - lowest) / range.width();
    const float zero_code = std::round(std::clamp(lowest - range.min / step, lowest, highest));
    min = (lowest - zero_code) * step;
    max = (highest - zero_code) * step;
    levels_below_zero = std::floor(-min * scale + 0.5F);
  }

  float operator()(float x) const {
    const float shifted = std::max(std::min(x, max), min) - min;
    const float level = (divides ? shifted / step : shifted * scale) - levels_below_zero;
    return is_void ? 0 : std::floor(level + 0.5F) * step;
  }

  // One of TensorFlow's three kernels divides where the others multiply, and so rounds otherwise.
  bool divides;
  bool is_void;
  float step;
  float scale;
  float min;
  float max;
  float levels_below_zero;
};

Codes CodesOf(const AttrMap& attrs) {
  return {attrs.Bool("narrow_range") ? 1 : 0, (int64_t{1} << attrs.Int("num_bits")) - 1};
}

Range RangeOf(const AttrMap& attrs) { return {attrs.Float("min"), attrs.Float("max")}; }

int64_t AxisOf(const OpContext& op, Bounds bounds) {
  return bounds == Bounds::kPerChannel ? op.input_shape(0).rank() - 1 : kWholeTensor;
}

absl::Status FakeQuantShape(OpContext& op, Bounds bounds) {
  if (const int64_t bits = op.attrs().Int("num_bits"); bits < 2 || bits > 16) {
    return InvalidArgument("num_bits must be between 2 and 16, but is ", bits);
  }
  if (bounds == Bounds::kPerChannel) RETURN_IF_ERROR(array::CheckMinRank(op, 0, "inputs", 1));
  RETURN_IF_ERROR(bounds == Bounds::kAttributes ? CheckRises(RangeOf(op.attrs()))
                                                : Slices::Check(op, AxisOf(op, bounds)));
  return array::UnchangedShape(op);
}

Kernel FakeQuantKernel(const OpContext& op, Bounds bounds) {
  const Codes codes = CodesOf(op.attrs());
  if (bounds == Bounds::kAttributes) {
    return {[levels = Levels(RangeOf(op.attrs()), codes, bounds)](const KernelArgs& args) {
      MapAll<float, float>(args, levels);
      return absl::OkStatus();
    }};
  }
  return {
      [=, slices = Slices::Along(op.input_shape(0), AxisOf(op, bounds))](const KernelArgs& args) {
        absl::InlinedVector<Levels, 1> levels;
        for (int64_t i = 0; i < slices.count; ++i) {
          levels.emplace_back(Range{args.input(1).data<float>()[i], args.input(2).data<float>()[i]},
                              codes, bounds);
        }
        slices.Map<float, float>(args, levels.data());
        return absl::OkStatus();
      }};
}

// Follows Levels.
std::vector<prim::Array> LowerFakeQuant(const LoweringContext& op, Bounds bounds) {
  using enum prim::Opcode;
  const Symbol x = symbolic::Input(op, 0);
  const auto bound = [&](int input, absl::string_view attr) {
    return bounds == Bounds::kAttributes ? x.Like(op.attrs().Float(attr))
                                         : symbolic::BoundsAlong(op, input, AxisOf(op, bounds));
  };
  const symbolic::Range range{bound(1, "min"), bound(2, "max")};
  const Codes codes = CodesOf(op.attrs());
  const Symbol lowest = x.Like(static_cast<double>(codes.lowest));
  const Symbol highest = x.Like(static_cast<double>(codes.highest));
  const Symbol step = range.width() / codes.steps();
  const Symbol scale = codes.steps() / range.width();
  const Symbol zero_code = Round(Clamp(lowest - range.min / step, lowest, highest));
  const Symbol min = (lowest - zero_code) * step;
  const Symbol max = (highest - zero_code) * step;
  const Symbol levels_below_zero = Floor(-min * scale + 0.5);

  const Symbol shifted = Apply(kMax, Apply(kMin, x, max), min) - min;
  const Symbol level =
      (bounds == Bounds::kScalars ? shifted / step : shifted * scale) - levels_below_zero;
  const Symbol is_void = Equal(range.min, 0) & Equal(range.max, 0);
  return {Select(is_void, x.Like(0), Floor(level + 0.5) * step).array()};
}

OpSpec FakeQuantOp(absl::string_view name, Bounds bounds) {
  const bool has_attrs = bounds == Bounds::kAttributes;
  return {.signature = absl::StrCat(
              name, "(inputs: float32", has_attrs ? "" : ", min: float32, max: float32",
              ") -> (outputs: float32) {", has_attrs ? "min: float = -6.0, max: float = 6.0, " : "",
              "num_bits: int = 8, narrow_range: bool = false}"),
          .shape = [=](OpContext& op) { return FakeQuantShape(op, bounds); },
          .kernel = [=](const KernelSetup& op) { return FakeQuantKernel(op, bounds); },
          .lower = [=](const LoweringContext& op) { return LowerFakeQuant(op, bounds); }};
}

}  // namespace

void RegisterFakeQuantOps(OpTable& ops) {
  ops.Add(FakeQuantOp("FakeQuantWithMinMaxArgs", Bounds::kAttributes));
  ops.Add(FakeQuantOp("FakeQuantWithMinMaxVars", Bounds::kScalars));
  ops.Add(FakeQuantOp("FakeQuantWithMinMaxVarsPerChannel", Bounds::kPerChannel));
}

}  // namespace planish::quantized
