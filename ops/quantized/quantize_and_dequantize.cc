// QuantizeAndDequantize: rounds floats to whole multiples of a step that the range decides.

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "ops/quantized/register.h"
#include "ops/quantized/slices.h"
#include "ops/quantized/symbolic_codes.h"
#include "ops/support/element_types.h"

namespace planish::quantized {
namespace {

// What the versions have besides the input.
enum class Version { kBoundsInAttributes, kBoundsInInputs, kBitsInInputsToo };

struct Settings {
  absl::Status CheckBits(int64_t count) const {
    if (count > 0 && count < (is_signed ? 62 : 63)) return absl::OkStatus();
    return InvalidArgument("num_bits is out of range: ", count);
  }

  Codes codes() const {
    const int64_t magnitude = int64_t{1} << (bits - (is_signed ? 1 : 0));
    return {is_signed ? is_narrow - magnitude : 0, magnitude - 1};
  }

  bool is_signed;
  bool is_range_given;
  bool is_narrow = false;
  bool rounds_half_up = false;
  int64_t axis = kWholeTensor;
  int64_t bits = 0;
  float min = 0;
  float max = 0;
};

absl::StatusOr<Settings> ReadSettings(const AttrMap& attrs, Version version) {
  Settings settings{attrs.Bool("signed_input"), attrs.Bool("range_given")};
  if (version != Version::kBitsInInputsToo) {
    settings.bits = attrs.Int("num_bits");
    RETURN_IF_ERROR(settings.CheckBits(settings.bits));
  }
  if (version == Version::kBoundsInAttributes) {
    settings.min = attrs.Float("input_min");
    settings.max = attrs.Float("input_max");
    return settings;
  }
  settings.is_narrow = attrs.Bool("narrow_range");
  settings.axis = attrs.Int("axis");
  if (version == Version::kBitsInInputsToo) return settings;
  const std::string& mode = attrs.String("round_mode");
  settings.rounds_half_up = mode == "HALF_UP";
  if (settings.rounds_half_up || mode == "HALF_TO_EVEN") return settings;
  return InvalidArgument("round_mode must be HALF_TO_EVEN or HALF_UP, not '", mode, "'");
}

absl::Status RoundingShape(OpContext& op, Version version) {
  ASSIGN_OR_RETURN(const Settings settings, ReadSettings(op.attrs(), version));
  if (settings.is_range_given && version != Version::kBoundsInAttributes) {
    RETURN_IF_ERROR(Slices::Check(op, settings.axis));
  } else {
    RETURN_IF_ERROR(Slices::CheckAxis(op, settings.axis));
  }
  if (version == Version::kBitsInInputsToo)
    RETURN_IF_ERROR(array::CheckOneElement(op, 3, "num_bits"));
  return array::UnchangedShape(op);
}

template <typename T>
class Rounding {
 public:
  // The step is the smallest with which both bounds have a code. The other bound then moves out.
  Rounding(const Settings& settings, T min, T max)
      : rounds_half_up_(settings.rounds_half_up), clamps_(settings.is_range_given) {
    const auto lowest = static_cast<T>(settings.codes().lowest);
    const auto highest = static_cast<T>(settings.codes().highest);
    const auto scale_for = [](T code, T bound) {
      return code * bound > 0 ? code / bound : std::numeric_limits<T>::max();
    };
    const bool min_decides = scale_for(lowest, min) < scale_for(highest, max);
    scale_ = min_decides ? scale_for(lowest, min) : scale_for(highest, max);
    step_ = min_decides ? min / lowest : max / highest;
    min_ = min_decides ? min : lowest * step_;
    max_ = min_decides ? highest * step_ : max;
  }

  T operator()(T x) const {
    const T scaled = (clamps_ ? std::max(std::min(x, max_), min_) : x) * scale_;
    return (rounds_half_up_ ? std::floor(scaled + T{0.5}) : std::nearbyint(scaled)) * step_;
  }

 private:
  bool rounds_half_up_;
  bool clamps_;
  T scale_;
  T step_;
  T min_;
  T max_;
};

template <typename T>
absl::Status RunRounding(const KernelArgs& args, Settings settings) {
  if (args.inputs().size() > 3) {
    settings.bits = args.input(3).IntAt(0);
    RETURN_IF_ERROR(settings.CheckBits(settings.bits));
  }
  const Tensor& input = args.input(0);
  if (input.size() == 0) return absl::OkStatus();
  const Slices slices = Slices::Along(input.shape(), settings.axis);
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  std::vector<std::pair<T, T>> bounds(slices.count, {kInfinity, -kInfinity});
  if (!settings.is_range_given) {
    slices.ForEachRun(0, input.size(), [&](int64_t slice, int64_t begin, int64_t end) {
      auto [min, max] = bounds[slice];
      for (const T x : input.values<T>().subspan(begin, end - begin)) {
        min = std::min(min, x);
        max = std::max(max, x);
      }
      bounds[slice] = {min, max};
    });
  }
  std::vector<Rounding<T>> roundings;
  for (int64_t i = 0; i < slices.count; ++i) {
    auto [min, max] = bounds[i];
    if (settings.is_range_given) {
      min = args.inputs().size() > 1 ? args.input(1).data<T>()[i] : settings.min;
      max = args.inputs().size() > 1 ? args.input(2).data<T>()[i] : settings.max;
      if (!(min <= max)) return InvalidArgument("input_min, ", min, ", is above input_max, ", max);
    }
    roundings.emplace_back(settings, min, max);
  }
  slices.Map<T, T>(args, roundings.data());
  return absl::OkStatus();
}

// The range of each slice. NaN plays no part in one that is measured.
symbolic::Range LowerRange(const LoweringContext& op, const Settings& settings) {
  const Symbol x = symbolic::Input(op, 0);
  if (settings.is_range_given) {
    const auto bound = [&](int input, float attr) {
      return op.num_inputs() > 1 ? symbolic::BoundsAlong(op, input, settings.axis) : x.Like(attr);
    };
    symbolic::Range range{bound(1, settings.min), bound(2, settings.max)};
    Require(range.min <= range.max);
    return range;
  }
  Dims axes;
  for (int axis = 0; axis < x.array().rank(); ++axis) {
    if (axis != settings.axis) axes.push_back(axis);
  }
  const auto extreme = [&](prim::Opcode combiner, double start) {
    const Symbol numbers = Select(Equal(x, x), x, x.Like(start));
    return Symbol(op.builder(), op.builder().Reduce(combiner, numbers.array(), axes));
  };
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return {extreme(prim::Opcode::kMin, kInfinity), extreme(prim::Opcode::kMax, -kInfinity)};
}

// Follows Rounding.
std::vector<prim::Array> LowerRounding(const LoweringContext& op, Version version) {
  Settings settings = *ReadSettings(op.attrs(), version);
  if (op.num_inputs() > 3 && op.input_value(3) != nullptr)
    settings.bits = op.input_value(3)->IntAt(0);
  if (op.output_dtype() != DType::kFloat32 || !settings.CheckBits(settings.bits).ok()) {
    op.builder().Refuse("only float32 with a constant, valid number of bits is compiled");
    return {};
  }
  const auto [min, max] = LowerRange(op, settings);
  Symbol x = symbolic::Input(op, 0);
  const Symbol lowest = x.Like(static_cast<float>(settings.codes().lowest));
  const Symbol highest = x.Like(static_cast<float>(settings.codes().highest));
  const Symbol by_min = symbolic::ScaleToReach(lowest, min);
  const Symbol by_max = symbolic::ScaleToReach(highest, max);
  const Symbol min_decides = by_min < by_max;
  const Symbol step = Select(min_decides, min / lowest, max / highest);
  if (settings.is_range_given) {
    x = Max(Min(x, Select(min_decides, highest * step, max)),
            Select(min_decides, min, lowest * step));
  }
  const Symbol scaled = x * Select(min_decides, by_min, by_max);
  return {((settings.rounds_half_up ? Floor(scaled + 0.5) : NearbyInt(scaled)) * step).array()};
}

OpSpec RoundingOp(std::string signature, Version version) {
  return {.signature = std::move(signature),
          .shape = [=](OpContext& op) { return RoundingShape(op, version); },
          .kernel = [=](const KernelSetup& op) -> absl::StatusOr<Kernel> {
            Kernel kernel;
            VisitType(kFloats, op.output_dtype(), [&]<typename T>(T) {
              kernel.run = [settings = *ReadSettings(op.attrs(), version)](const KernelArgs& args) {
                return RunRounding<T>(args, settings);
              };
            });
            if (!kernel.run) return NoKernelFor(op.output_dtype());
            return kernel;
          },
          .lower = [=](const LoweringContext& op) { return LowerRounding(op, version); }};
}

}  // namespace

void RegisterQuantizeAndDequantizeOps(OpTable& ops) {
  ops.Add(RoundingOp(R"(QuantizeAndDequantize(input: T) -> (output: T) {signed_input: bool = true,
      num_bits: int = 8, range_given: bool = false, input_min: float = 0.0, input_max: float = 0.0})",
                     Version::kBoundsInAttributes));
  // These two differ only in their gradients.
  for (const char* name : {"QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4"}) {
    ops.Add(RoundingOp(absl::StrCat(name, R"((input: T, input_min: T, input_max: T) -> (output: T)
        {signed_input: bool = true, num_bits: int = 8, range_given: bool = false,
         round_mode: string = "HALF_TO_EVEN", narrow_range: bool = false, axis: int = -1})"),
                       Version::kBoundsInInputs));
  }
  ops.Add(RoundingOp(R"(QuantizeAndDequantizeV3(input: T, input_min: T, input_max: T,
      num_bits: int32) -> (output: T) {signed_input: bool = true, range_given: bool = true,
      narrow_range: bool = false, axis: int = -1})",
                     Version::kBitsInInputsToo));
}

}  // namespace planish::quantized
