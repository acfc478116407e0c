// Resizing, one axis after another.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// How one axis changes. The scale need not be the ratio of the sizes.
struct Stretch {
  int axis;
  Size size;
  Expr scale;
  // The part of the axis that tf_crop_and_resize takes.
  Expr start;
  Expr end;
};

// The type of positions. The nearest element is chosen in float32, as by the frameworks that write
// the model: in float64, 2 / 0.4F falls short of 5.
DType RealOf(const Call& call) {
  return call.Get<std::string>("mode", "nearest") == "nearest" ? DType::kFloat32 : DType::kFloat64;
}
Expr AsReal(const Call& call, const Size& size) { return size.In(call.emitter(), RealOf(call)); }
bool IsGiven(Expr x) { return x && x.shape().num_elements() != 0; }

class Resizer {
 public:
  explicit Resizer(const Call& call)
      : call_(call),
        mode_(call.Choice("mode", {"nearest", "linear", "cubic"})),
        transform_(call.opset() < 11
                       ? "asymmetric"
                       : call.Choice("coordinate_transformation_mode",
                                     {"half_pixel", "align_corners", "asymmetric",
                                      "half_pixel_symmetric", "pytorch_half_pixel",
                                      "tf_crop_and_resize", "tf_half_pixel_for_nn"})) {}

  bool crops() const { return transform_ == "tf_crop_and_resize"; }

  Expr Apply(const std::vector<Stretch>& stretches) const {
    const DType dtype = call_.input().dtype();
    Expr x = call_.input();
    if (mode_ != "nearest") x = IsFloat(dtype) ? Widened(x) : Cast(x, DType::kFloat64);
    Expr is_outside;
    for (const Stretch& stretch : stretches) {
      const Expr last = AsReal(call_, SizeOf(x, stretch.axis) - 1);
      const Expr at = Sources(stretch, last);
      x = mode_ == "nearest" ? Pick(x, stretch.axis, Nearest(at, stretch.scale), last)
                             : Interpolate(x, stretch, at, last);
      if (!crops()) continue;
      const Expr here = Along((at < 0) | (last < at), stretch.axis, x.rank());
      is_outside = is_outside ? is_outside | here : here;
    }
    if (is_outside) x = Select(is_outside, Like(x, call_.Float("extrapolation_value", 0)), x);
    if (IsFloat(dtype) || mode_ == "nearest") return Cast(x, dtype);
    return Quantize(x, Like(x, 1), {}, dtype);
  }

 private:
  // Where in the input each element of the output lies.
  Expr Sources(const Stretch& stretch, Expr last) const {
    const Expr at = Iota(call_.emitter(), stretch.size, last.dtype());
    const Expr size = AsReal(call_, stretch.size);
    const Expr gaps = Max(size - 1, Like(size, 1));
    if (transform_ == "asymmetric") return at / stretch.scale;
    if (transform_ == "align_corners") return at * last / gaps;
    if (transform_ == "tf_half_pixel_for_nn")
      return Select(Equal(stretch.scale, 1), at, (at + 0.5) / stretch.scale);
    if (crops()) {
      const Expr width = stretch.end - stretch.start;
      return Select(1 < size, at * width * last / gaps, at + width * last / 2) +
             stretch.start * last;
    }
    const Expr centers = (at + 0.5) / stretch.scale - 0.5;
    if (transform_ == "pytorch_half_pixel") return Select(1 < size, centers, at);
    if (transform_ == "half_pixel") return centers;
    return (last + 1) / 2 * (1 - size / (stretch.scale * (last + 1))) + centers;
  }

  Expr Nearest(Expr at, Expr scale) const {
    const Expr below = Op("Floor", {at});
    const Expr above = Op("Ceil", {at});
    if (call_.opset() < 11) return Select(scale < 1, above, below);
    const std::string rule =
        call_.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    if (rule == "floor" || rule == "ceil") return rule == "floor" ? below : above;
    // Rounding may have moved a position that lies halfway.
    constexpr double kSlack = 1e-6;
    return Select(at - below < (rule == "round_prefer_floor" ? 0.5 + kSlack : 0.5 - kSlack), below,
                  above);
  }

  static Expr Pick(Expr x, int axis, Expr at, Expr last) {
    return Gather(x, Cast(Clamp(at, Like(at, 0), last), DType::kInt32), axis);
  }

  Expr Interpolate(Expr x, const Stretch& stretch, Expr at, Expr last) const {
    const int axis = stretch.axis;
    const int64_t radius = mode_ == "cubic" ? 2 : 1;
    const bool antialiases = call_.Flag("antialias");
    const Expr narrowing = antialiases ? Min(stretch.scale, Like(at, 1)) : Like(at, 1);
    const Size reach = Op("Ceil", {Like(at, static_cast<double>(radius)) / narrowing});
    at = ExpandDims(at, 0);
    // [taps, outputs]
    const Expr taps =
        Op("Floor", {at}) +
        ExpandDims(Iota(call_.emitter(), reach * 2, DType::kFloat64) - AsReal(call_, reach - 1), 1);
    const Expr distance = Op("Abs", {taps - at}) * narrowing;
    Expr weights = radius == 2 ? CubicWeight(distance, call_.Float("cubic_coeff_a", -0.75F))
                               : Max(1 - distance, Like(at, 0));
    if (call_.Flag("exclude_outside"))
      weights = Select((taps < 0) | (last < taps), Like(at, 0), weights);
    if (antialiases || call_.Flag("exclude_outside"))
      weights = Op("DivNoNan", {weights, Reduce("Sum", weights, {0})});
    weights = Cast(weights, x.dtype());
    if (antialiases) {
      const Expr spread = Reshape(weights, Joined(SizesOf(weights), Sizes(x.rank() - axis - 1, 1)));
      return Reduce("Sum", Pick(x, axis, taps, last) * spread, {axis}, /*keeps_dims=*/false);
    }
    Expr sum;
    for (int64_t tap = 0; tap < 2 * radius; ++tap) {
      const auto row = [&](Expr table) { return Gather(table, call_.emitter().Int(tap), 0); };
      sum = AddIfAny(Pick(x, axis, row(taps), last) * Along(row(weights), axis, x.rank()), sum);
    }
    return sum;
  }

  const Call& call_;
  std::string mode_;
  std::string transform_;
};

Exprs Scalars(Expr vector, int64_t count) {
  Exprs scalars;
  for (int64_t i = 0; i < count; ++i)
    scalars.push_back(Gather(Ensure(vector, {count}), vector.emitter->Int(i), 0));
  return scalars;
}

// Gives all axes the smallest or the largest of their scales.
void KeepAspectRatio(const Call& call, std::vector<Stretch>& stretches) {
  const std::string policy =
      call.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch" || stretches.empty()) return;
  Expr scale = stretches[0].scale;
  for (const Stretch& each : stretches)
    scale = policy == "not_larger" ? Min(scale, each.scale) : Max(scale, each.scale);
  for (Stretch& each : stretches) {
    each.scale = scale;
    each.size = scale * AsReal(call, SizeOf(call.input(), each.axis)) + 0.5;
  }
}

Expr Resize(const Call& call, Expr region, Expr scales, Expr sizes) {
  const Expr x = call.input();
  const Resizer resizer(call);
  const Dims axes = call.Ints("axes", Axes(0, x.rank()));
  const int64_t count = std::ssize(axes);
  Require(IsGiven(scales) != IsGiven(sizes) && (IsGiven(region) || !resizer.crops()),
          "it needs either scales or sizes, and a region to crop");
  const Exprs given = Scalars(IsGiven(sizes) ? sizes : scales, count);
  const Exprs bounds =
      resizer.crops() ? Scalars(Cast(region, RealOf(call)), 2 * count) : Exprs(2 * count);
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < count; ++i) {
    const int axis = x.Axis(axes[i]);
    const Expr own = AsReal(call, SizeOf(x, axis));
    Stretch stretch{axis, 0, Cast(given[i], own.dtype()), bounds[i], bounds[count + i]};
    if (IsGiven(sizes)) {
      stretch.size = given[i];
      stretch.scale =
          call.emitter().IsSizeOf(sizes, i, x, axis) ? Like(own, 1) : stretch.scale / own;
    } else {
      // In float32, as in ONNX's shape inference.
      stretch.size = Cast(own, DType::kFloat32) * Cast(given[i], DType::kFloat32);
    }
    stretches.push_back(stretch);
  }
  if (IsGiven(sizes)) KeepAspectRatio(call, stretches);
  std::erase_if(stretches, [&](const Stretch& each) {
    return !resizer.crops() && each.scale.constant() != nullptr &&
           *each.scale.constant() == *Like(each.scale, 1).constant();
  });
  return resizer.Apply(stretches);
}

Expr Upsample(const Call& call) {
  const auto* scales = call.Find<std::vector<float>>("scales");
  return Resize(
      call, {},
      scales != nullptr ? call.emitter().Constant(Tensor::Vector<float>(*scales)) : call.input(1),
      {});
}

}  // namespace

Expr CubicWeight(Expr distance, double a) {
  const Expr near = (distance * (a + 2) - (a + 3)) * distance * distance + 1;
  const Expr far = (((distance - 5) * distance + 8) * distance - 4) * a;
  return Select(distance <= 1, near, Select(distance < 2, far, Like(distance, 0)));
}

Translations ResizeOps() {
  return {
      {"Resize", 10, "mode", Upsample},
      {"Resize", 11,
       "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
       "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
       [](const Call& call) {
         return Resize(call, call.optional(1), call.optional(2), call.optional(3));
       }},
      {"Upsample", 7, "mode scales", Upsample},
  };
}

}  // namespace planish::onnx
