// QuantizeV2 and Dequantize: between floats and codes, in each of three modes.

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "ops/quantized/codes.h"
#include "ops/quantized/register.h"
#include "ops/quantized/slices.h"
#include "ops/quantized/symbolic_codes.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"

namespace planish::quantized {
namespace {

enum class Mode {
  // The range's ends are the extreme codes.
  kMinCombined,
  // As kMinCombined, but the minimum is first rounded to a whole number of steps.
  kMinFirst,
  // Zero is code 0.
  kScaled,
};

struct Settings {
  static absl::StatusOr<Settings> Read(const OpContext& op, DType quantized) {
    RETURN_IF_ERROR(CheckQuantized(quantized));
    const std::string& name = op.attrs().String("mode");
    Settings settings{.codes = Codes::Of(quantized), .axis = op.attrs().Int("axis")};
    if (name == "MIN_FIRST") {
      settings.mode = Mode::kMinFirst;
    } else if (name == "SCALED") {
      settings.mode = Mode::kScaled;
    } else if (name != "MIN_COMBINED") {
      return InvalidArgument("mode must be MIN_COMBINED, MIN_FIRST or SCALED, not '", name, "'");
    }
    settings.is_narrow = op.attrs().Bool("narrow_range");
    return settings;
  }

  // The extreme codes of the scaled mode.
  float lowest() const { return static_cast<float>(codes.lowest + (is_narrow ? 1 : 0)); }
  float highest() const { return static_cast<float>(codes.highest); }

  Codes codes;
  int64_t axis;
  Mode mode = Mode::kMinCombined;
  bool is_narrow = false;
};

// Applies the rule that `rule_for(range)` gives for each slice.
template <typename In, typename Out, typename RuleFor>
void MapSlices(const KernelArgs& args, int64_t axis, const Tensor& mins, const Tensor& maxes,
               RuleFor rule_for) {
  const Slices slices = Slices::Along(args.input(0).shape(), axis);
  std::vector<decltype(rule_for(Range{}))> rules;
  rules.reserve(slices.count);
  for (int64_t i = 0; i < slices.count; ++i) {
    rules.push_back(rule_for(Range{mins.data<float>()[i], maxes.data<float>()[i]}));
  }
  slices.Map<In, Out>(args, rules.data());
}

absl::Status QuantizeShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Settings settings, Settings::Read(op, op.output_dtype()));
  RETURN_IF_ERROR(Slices::Check(op, settings.axis));
  const std::string& rounding = op.attrs().String("round_mode");
  if (rounding != "HALF_AWAY_FROM_ZERO" &&
      (rounding != "HALF_TO_EVEN" || settings.mode != Mode::kScaled)) {
    return InvalidArgument("round_mode must be HALF_AWAY_FROM_ZERO, or HALF_TO_EVEN when SCALED");
  }
  // A single slice has scalar bounds, even along an axis.
  const int64_t slices = settings.axis == kWholeTensor ? 1 : op.input_shape(0)[settings.axis];
  for (const int i : {1, 2}) {
    if (slices != kUnknownDim) op.set_output_shape(i, slices == 1 ? Shape() : Shape{slices});
  }
  return array::UnchangedShape(op);
}

// The range that is asked for grows to hold zero, and to be wider than a share of its bounds.
Range Widened(Range asked, float least_share) {
  const float least_width =
      std::max({1.0F, std::abs(asked.min), std::abs(asked.max)}) * least_share;
  const float min = std::min(0.0F, asked.min);
  return {min, std::max({0.0F, asked.max, min + least_width})};
}

float ScaleFor(Range range, const Settings& settings) {
  const auto scale_for = [](float code, float bound) {
    return code * bound > 0 ? code / bound : std::numeric_limits<float>::max();
  };
  return std::min(scale_for(settings.lowest(), range.min),
                  scale_for(settings.highest(), range.max));
}

// Where TensorFlow's qint32 wraps at the very top of the range, this saturates.
template <typename T>
void Quantize(const KernelArgs& args, const Settings& settings, bool rounds_to_even) {
  const auto map = [&](auto rule_for) {
    MapSlices<float, T>(args, settings.axis, args.output(1), args.output(2), rule_for);
  };
  const Codes codes = settings.codes;
  if (settings.mode == Mode::kMinFirst)
    return map([&](Range range) { return Quantizer(range, codes); });
  if (settings.mode == Mode::kMinCombined) {
    return map([&](Range range) {
      return [=, scale = static_cast<float>(codes.steps() / range.width())](float x) {
        const float steps = (std::clamp(x, range.min, range.max) - range.min) * scale;
        return Saturated<T>(std::is_signed_v<T>
                                ? std::round(steps + static_cast<float>(codes.lowest))
                                : steps + 0.5F);
      };
    });
  }
  int64_t slice = 0;
  map([&](Range range) {
    const float scale = ScaleFor(range, settings);
    const float min = args.output(1).mutable_data<float>()[slice] = settings.lowest() / scale;
    const float max = args.output(2).mutable_data<float>()[slice++] = settings.highest() / scale;
    return [=](float x) {
      const float scaled = std::max(std::min(x, max), min) * scale;
      return Saturated<T>(rounds_to_even ? std::nearbyint(scaled) : std::round(scaled));
    };
  });
}

absl::StatusOr<Kernel> QuantizeKernel(const KernelSetup& op) {
  return Kernel{[settings = *Settings::Read(op, op.output_dtype()),
                 rounds_to_even = op.attrs().String("round_mode") == "HALF_TO_EVEN",
                 least_share = op.attrs().Float("ensure_minimum_range")](const KernelArgs& args) {
    for (int64_t i = 0; i < args.output(1).size(); ++i) {
      const Range asked{args.input(1).data<float>()[i], args.input(2).data<float>()[i]};
      if (asked.max < asked.min) {
        return InvalidArgument("min_range, ", asked.min, ", is above max_range, ", asked.max);
      }
      const Range range = Widened(asked, least_share);
      args.output(1).mutable_data<float>()[i] = range.min;
      args.output(2).mutable_data<float>()[i] = range.max;
    }
    VisitCodeType(args.output().dtype(),
                  [&]<typename T>(T) { Quantize<T>(args, settings, rounds_to_even); });
    return absl::OkStatus();
  }};
}

std::vector<prim::Array> LowerQuantize(const LoweringContext& op) {
  const Settings settings = *Settings::Read(op, op.output_dtype());
  const Codes codes = settings.codes;
  const Symbol x = symbolic::Input(op, 0);
  const Symbol low = symbolic::BoundsAlong(op, 1, settings.axis);
  const Symbol high = symbolic::BoundsAlong(op, 2, settings.axis);
  Require(!(high < low));
  const Symbol least_width =
      Max(Max(x.Like(1), Abs(low)), Abs(high)) * op.attrs().Float("ensure_minimum_range");
  const Symbol min = Min(x.Like(0), low);
  symbolic::Range range{min, Max(Max(x.Like(0), high), min + least_width)};
  const auto results = [&](const Symbol& whole) {
    return range.After(
        {symbolic::Output(op, symbolic::Saturated(whole, StorageOf(op.output_dtype())))});
  };
  if (settings.mode == Mode::kMinFirst)
    return range.After({symbolic::Output(op, symbolic::Quantize(x, range, codes))});
  if (settings.mode == Mode::kMinCombined) {
    const Symbol scale = (codes.steps() / range.width().Wide()).As(DType::kFloat32);
    const Symbol steps = (Clamp(x, range.min, range.max) - range.min) * scale;
    return results(codes.lowest < 0 ? Round(steps + static_cast<double>(codes.lowest))
                                    : steps + 0.5);
  }
  const Symbol scale = Min(symbolic::ScaleToReach(x.Like(settings.lowest()), range.min),
                           symbolic::ScaleToReach(x.Like(settings.highest()), range.max));
  range = {settings.lowest() / scale, settings.highest() / scale};
  const Symbol scaled = Max(Min(x, range.max), range.min) * scale;
  return results(op.attrs().String("round_mode") == "HALF_TO_EVEN" ? NearbyInt(scaled)
                                                                   : Round(scaled));
}

absl::Status DequantizeShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Settings settings, Settings::Read(op, op.input_dtype(0)));
  RETURN_IF_ERROR(Slices::Check(op, settings.axis));
  return array::UnchangedShape(op);
}

template <typename T>
void Dequantize(const KernelArgs& args, const Settings& settings) {
  const auto map = [&](auto rule_for) {
    MapSlices<T, float>(args, settings.axis, args.input(1), args.input(2), rule_for);
  };
  const Codes codes = settings.codes;
  if (settings.mode == Mode::kMinFirst)
    return map([&](Range range) { return Dequantizer(range, codes); });
  if (settings.mode == Mode::kMinCombined) {
    return map([&](Range range) {
      return [=, step = range.width() / static_cast<float>(codes.steps())](T code) {
        return (static_cast<float>(code) - static_cast<float>(codes.lowest)) * step + range.min;
      };
    });
  }
  map([&](Range range) {
    float step = range.max / settings.highest();
    if (std::is_signed_v<T>) step = std::max(range.min / settings.lowest(), step);
    return [step](T code) { return static_cast<float>(code) * step; };
  });
}

absl::StatusOr<Kernel> DequantizeKernel(const OpContext& op) {
  if (op.output_dtype() != DType::kFloat32) return NoKernelFor(op.output_dtype());
  return Kernel{[settings = *Settings::Read(op, op.input_dtype(0))](const KernelArgs& args) {
    VisitCodeType(args.input(0).dtype(), [&]<typename T>(T) { Dequantize<T>(args, settings); });
    return absl::OkStatus();
  }};
}

std::vector<prim::Array> LowerDequantize(const LoweringContext& op) {
  if (op.output_dtype() != DType::kFloat32)
    op.builder().Refuse(NoKernelFor(op.output_dtype()).message());
  const Settings settings = *Settings::Read(op, op.input_dtype(0));
  const Codes codes = settings.codes;
  const Symbol code = symbolic::Input(op, 0).As(DType::kFloat32);
  const symbolic::Range range{symbolic::BoundsAlong(op, 1, settings.axis),
                              symbolic::BoundsAlong(op, 2, settings.axis)};
  if (settings.mode == Mode::kMinFirst) return {symbolic::Dequantize(code, range, codes).array()};
  if (settings.mode == Mode::kMinCombined) {
    const Symbol step = range.width() / codes.steps();
    return {((code - static_cast<double>(codes.lowest)) * step + range.min).array()};
  }
  const Symbol step = range.max / settings.highest();
  return {(code * (codes.lowest < 0 ? Max(range.min / settings.lowest(), step) : step)).array()};
}

}  // namespace

void RegisterQuantizeOps(OpTable& ops) {
  ops.Add({.signature = R"(QuantizeV2(input: float32, min_range: float32, max_range: float32)
               -> (output: T, output_min: float32, output_max: float32)
               {mode: string = "MIN_COMBINED", round_mode: string = "HALF_AWAY_FROM_ZERO",
                narrow_range: bool = false, axis: int = -1, ensure_minimum_range: float = 0.01})",
           .shape = QuantizeShape,
           .kernel = QuantizeKernel,
           .lower = LowerQuantize});
  ops.Add({.signature = R"(Dequantize(input: T, min_range: float32, max_range: float32)
               -> (output: dtype) {mode: string = "MIN_COMBINED", narrow_range: bool = false,
               axis: int = -1, dtype: type = float32})",
           .shape = DequantizeShape,
           .kernel = ViaFloat32(DequantizeKernel),
           .lower = LowerViaFloat32(LowerDequantize)});
}

}  // namespace planish::quantized
