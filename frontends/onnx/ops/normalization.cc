// Normalizations. They compute in at least float32, whatever `stash_type` says.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"
#include "frontends/onnx/ops/window.h"

namespace planish::onnx {
namespace {

double Epsilon(const Call& call) { return call.Float("epsilon", 1e-5F); }

Expr ForChannels(Expr vector, Expr x) { return Along(Cast(vector, x.dtype()), 1, x.rank()); }

Results BatchNormalization(const Call& call) {
  const Expr x = Widened(call.input());
  // Without `spatial`, each element of an image has statistics of its own.
  const auto parameter = [&](int index) {
    return call.Flag("spatial", true) ? ForChannels(call.input(index), x)
                                      : Cast(call.input(index), x.dtype());
  };
  Expr mean = parameter(3);
  Expr variance = parameter(4);
  Results results(1);
  if (call.Flag("training_mode")) {
    const Dims axes = Concatenated({0}, Axes(2, x.rank()));
    mean = Reduce("Mean", x, axes);
    variance = Reduce("Mean", Op("Square", {x - mean}), axes);
    const double momentum = call.Float("momentum", 0.9F);
    for (const auto& [index, current] : {std::pair(3, mean), std::pair(4, variance)}) {
      const Expr running =
          Cast(call.input(index), x.dtype()) * momentum + Reshape(current, {-1}) * (1 - momentum);
      results.push_back(Cast(running, call.input(index).dtype()));
    }
  } else if (call.wants(1)) {
    Refuse("training");
  }
  const Expr scale = parameter(1) * Op("Rsqrt", {variance + Epsilon(call)});
  results[0] = Cast((x - mean) * scale + parameter(2), call.input().dtype());
  return results;
}

Expr InstanceNormalization(const Call& call) {
  const Expr x = Widened(call.input());
  const Expr y = Normalize(x, Axes(2, x.rank()), Epsilon(call)).result;
  return Cast(y * ForChannels(call.input(1), x) + ForChannels(call.input(2), x),
              call.input().dtype());
}

Expr GroupNormalization(const Call& call) {
  const Expr x = ChannelsLast(Widened(call.input()));
  const Size groups = call.Int("num_groups");
  const Expr grouped = SplitAxis(x, -1, {groups, SizeOf(x, -1) / groups});
  const Expr y =
      Normalize(grouped, Concatenated(Axes(1, x.rank() - 1), {x.rank()}), Epsilon(call)).result;
  // Before opset 21 the channels of a group share them.
  const auto parameter = [&](int index) {
    return Reshape(Widened(call.input(index)), {groups, -1});
  };
  return ChannelsSecond(
      Cast(Reshape(y * parameter(1) + parameter(2), SizesOf(x)), call.input().dtype()));
}

Normalized NormalizeLastAxes(const Call& call, bool centers) {
  const Expr x = Widened(call.input());
  return Normalize(x, Axes(x.Axis(call.Int("axis", -1)), x.rank()), Epsilon(call), centers);
}

Results LayerNormalization(const Call& call) {
  const auto [y, mean, inverse_deviation] = NormalizeLastAxes(call, /*centers=*/true);
  const DType stash = call.Type("stash_type", DType::kFloat32);
  return {
      Cast(AddIfAny(y * Widened(call.input(1)), Widened(call.optional(2))), call.input().dtype()),
      Cast(mean, stash), Cast(inverse_deviation, stash)};
}

Results RmsNormalization(const Call& call) {
  const auto [y, mean, inverse_deviation] = NormalizeLastAxes(call, /*centers=*/false);
  const Expr scale = call.input(1);
  return {Cast(y * Cast(scale, y.dtype()), scale.dtype()), inverse_deviation};
}

auto SkipNormalization(bool centers) {
  return [centers](const Call& call) -> Results {
    const DType dtype = call.input().dtype();
    const Expr sum = AddIfAny(Widened(call.input()), Widened(call.optional(centers ? 4 : 3))) +
                     Widened(call.input(1));
    const auto [y, mean, inverse_deviation] =
        Normalize(sum, {-1}, call.Float("epsilon", 1e-12F), centers);
    const Expr scaled =
        AddIfAny(y * Widened(call.input(2)), centers ? Widened(call.optional(3)) : Expr());
    return {Cast(scaled, dtype), mean, inverse_deviation, Cast(sum, dtype)};
  };
}

Results EmbedLayerNormalization(const Call& call) {
  const Expr ids = call.input();
  const DType dtype = call.input(2).dtype();
  const auto look_up = [&](int table, Expr rows) {
    return Widened(Gather(call.input(table), rows, 0));
  };
  Expr sum = look_up(2, ids) +
             look_up(3, call.optional(8) ? call.input(8) : Iota(call.emitter(), SizeOf(ids, 1)));
  if (call.optional(1)) sum = sum + look_up(4, call.input(1));
  const Expr y = Normalize(sum, {-1}, call.Float("epsilon", 1e-12F)).result;
  const Expr lengths =
      call.optional(7)
          ? Reduce("Sum", Cast(Equal(call.input(7), 1), DType::kInt32), {1}, /*keeps_dims=*/false)
          : Zeros(ids, {SizeOf(ids, 0)});
  return {Cast(y * Widened(call.input(5)) + Widened(call.input(6)), dtype), lengths,
          Cast(sum, dtype)};
}

Expr MeanVarianceNormalization(const Call& call) {
  const Expr x = Widened(call.input());
  Dims axes = call.Ints("axes", Dims{0, 2, 3});
  if (axes.empty()) axes = Axes(0, x.rank());
  const Expr centered = x - Reduce("Mean", x, axes);
  const Expr deviation = Op("Sqrt", {Reduce("Mean", Op("Square", {centered}), axes)});
  return Cast(centered / (deviation + call.Float("epsilon", 1e-9F)), call.input().dtype());
}

Expr LpNormalization(const Call& call) {
  const Expr x = Widened(call.input());
  const Dims axes = {call.Int("axis", -1)};
  const int64_t p = call.Int("p", 2);
  Require(p == 1 || p == 2, "p must be 1 or 2");
  const Expr norm =
      p == 1 ? Reduce("Sum", Op("Abs", {x}), axes) : Op("Sqrt", {Reduce("Sum", x * x, axes)});
  return Cast(Op("DivNoNan", {x, norm}), call.input().dtype());
}

Expr LocalResponse(const Call& call) {
  const Expr x = ChannelsLast(Widened(call.input()));
  const int64_t size = call.Int("size");
  const Window window({size}, {1}, {1}, {{Size(size - 1) / 2, size / 2}});
  const Expr squares = Reshape(x * x, {-1, SizeOf(x, -1), 1});
  const Expr sums = Reshape(Op("AddN", Taps(squares, window)), SizesOf(x));
  const Expr base =
      sums * (call.Float("alpha", 1e-4F) / static_cast<double>(size)) + call.Float("bias", 1);
  return ChannelsSecond(
      Cast(x * Op("Pow", {base, Like(x, -call.Float("beta", 0.75F))}), call.input().dtype()));
}

}  // namespace

Normalized Normalize(Expr x, DimSpan axes, double epsilon, bool centers) {
  const Expr mean = centers ? Reduce("Mean", x, axes) : Expr();
  if (centers) x = x - mean;
  const Expr inverse_deviation = Op("Rsqrt", {Reduce("Mean", Op("Square", {x}), axes) + epsilon});
  return {x * inverse_deviation, mean, inverse_deviation};
}

Translations NormalizationOps() {
  return {
      {"BatchNormalization", 7, "epsilon momentum spatial training_mode", BatchNormalization},
      {"GroupNormalization", 18, "epsilon num_groups stash_type", GroupNormalization},
      {"InstanceNormalization", 1, "epsilon", InstanceNormalization},
      {"LRN", 1, "alpha beta bias size", LocalResponse},
      // ONNX Runtime has had it in this domain since before ONNX did.
      {"LayerNormalization", 1, "axis epsilon stash_type", LayerNormalization},
      {"LpNormalization", 1, "axis p", LpNormalization},
      {"MeanVarianceNormalization", 9, "axes epsilon", MeanVarianceNormalization},
      {"RMSNormalization", 23, "axis epsilon stash_type", RmsNormalization},
      {"SimplifiedLayerNormalization", 1, "axis epsilon stash_type", RmsNormalization},
      {"com.microsoft.EmbedLayerNormalization", 1, "epsilon mask_index_type",
       EmbedLayerNormalization},
      {"com.microsoft.SkipLayerNormalization", 1, "epsilon", SkipNormalization(true)},
      {"com.microsoft.SkipSimplifiedLayerNormalization", 1, "epsilon", SkipNormalization(false)},
  };
}

}  // namespace planish::onnx
