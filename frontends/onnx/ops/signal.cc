// Fourier transforms and windows. A last axis of size 2 holds the parts of a complex number.

#include <numbers>

#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

Expr PartOf(Expr x, int64_t index) { return Gather(x, x.emitter->Int(index), -1); }

Expr AsComplex(Expr parts) {
  parts = Widened(parts);
  const Expr real = PartOf(parts, 0);
  const Expr imaginary = parts.known_dim(-1) == 2 ? PartOf(parts, 1) : Op("ZerosLike", {real});
  return Op("Complex", {real, imaginary},
            {{"Tout", real.dtype() == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64}});
}

DType RealType(Expr z) {
  return z.dtype() == DType::kComplex128 ? DType::kFloat64 : DType::kFloat32;
}

Expr AsParts(Expr z) {
  return Stack({Op("Real", {z}, {{"Tout", RealType(z)}}), Op("Imag", {z}, {{"Tout", RealType(z)}})},
               z.rank());
}

Expr WithLength(Expr z, const Size& length) { return Pad(z, -1, {0, length - SizeOf(z, -1)}); }

Expr Spectrum(Expr z, const Size& length, bool is_one_sided) {
  z = Op("FFT", {WithLength(z, length)});
  return AsParts(is_one_sided ? Slice(z, -1, {0, length / 2 + 1}) : z);
}

Expr Dft(const Call& call) {
  const Expr x = call.input();
  const std::optional<int64_t> given =
      call.optional(2) ? Size(call.input(2)).known() : call.Int("axis", call.opset() < 20 ? 1 : -2);
  if (!given) Refuse("an axis that is not constant");
  const int axis = x.Axis(*given);
  const bool is_one_sided = call.Flag("onesided");
  const bool is_inverse = call.Flag("inverse");
  // In float32 the rounding of large sums would swamp the entries that cancel.
  const Expr z = MoveAxis(AsComplex(Cast(x, DType::kFloat64)), axis, -1);
  const Size own = is_inverse && is_one_sided ? (SizeOf(z, -1) - 1) * 2 : SizeOf(z, -1);
  const Size length = call.optional(1) ? call.input(1) : own;
  Expr y;
  if (!is_inverse) {
    y = Spectrum(z, length, is_one_sided);
  } else if (is_one_sided) {
    const Expr lengths = Cast(Vector(call.emitter(), {length}), DType::kInt32);
    y = ExpandDims(Op("IRFFT", {WithLength(z, length / 2 + 1), lengths}, {{"Treal", RealType(z)}}),
                   -1);
  } else {
    y = AsParts(Op("IFFT", {WithLength(z, length)}));
  }
  return Cast(MoveAxis(y, -2, axis), x.dtype());
}

Expr Stft(const Call& call) {
  Emitter& emitter = call.emitter();
  const Expr signal = call.input().rank() == 2 ? ExpandDims(call.input(), 2) : call.input();
  const Size step = call.input(1);
  const Size length = call.optional(3)   ? call.input(3)
                      : call.optional(2) ? SizeOf(call.input(2), 0)
                                         : SizeOf(signal, 1);
  const Expr starts = Iota(emitter, (SizeOf(signal, 1) - length) / step + 1) * step.In(emitter);
  Expr frames = Widened(Gather(signal, ExpandDims(starts, 1) + Iota(emitter, length), 1));
  if (call.optional(2)) frames = frames * ExpandDims(Widened(call.input(2)), 1);
  return Cast(Spectrum(AsComplex(frames), length, call.Flag("onesided", true)), signal.dtype());
}

// a - b cos(t) + c cos(2 t)
Expr CosineWindow(const Call& call, double a, double b, double c = 0) {
  const Size size = call.input();
  const Expr at = Iota(call.emitter(), size, DType::kFloat64);
  const Expr angle =
      at * (2 * std::numbers::pi) / (call.Flag("periodic", true) ? size : size - 1).Like(at);
  return Cast(a - Op("Cos", {angle}) * b + Op("Cos", {angle * 2}) * c,
              call.Type("output_datatype", DType::kFloat32));
}

// Triangles whose corners are evenly spaced in mels, and rounded down to bins.
Expr MelWeightMatrix(const Call& call) {
  const auto real = [&](int index) {
    return Cast(Reshape(call.input(index), {}), DType::kFloat64);
  };
  const auto log_of = [&](int index) { return Op("Log1p", {real(index) / 700}); };
  const Size bands = call.input(0);
  const Expr logs =
      Iota(call.emitter(), bands + 2, DType::kFloat64) * (log_of(4) - log_of(3)) / (real(0) + 2) +
      log_of(3);
  const Expr corners = Op("Floor", {Op("Expm1", {logs}) * 700 * (real(1) + 1) / real(2)});
  const Expr low = Slice(corners, 0, {0, bands});
  const Expr peak = Slice(corners, 0, {1, bands + 1});
  const Expr high = Slice(corners, 0, {2});
  const Expr bin =
      ExpandDims(Iota(call.emitter(), Size(call.input(1)) / 2 + 1, DType::kFloat64), 1);
  const Expr slope = Select(bin < peak, Op("DivNoNan", {bin - low, peak - low}),
                            Op("DivNoNan", {high - bin, high - peak}));
  const Expr weights = Select(Equal(bin, peak), Like(bin, 1), Max(slope, Like(bin, 0)));
  return Cast(weights, call.Type("output_datatype", DType::kFloat32));
}

}  // namespace

Translations SignalOps() {
  return {
      {"BlackmanWindow", 17, "output_datatype periodic",
       [](const Call& call) { return CosineWindow(call, 0.42, 0.5, 0.08); }},
      {"DFT", 17, "axis inverse onesided", Dft},
      {"HammingWindow", 17, "output_datatype periodic",
       [](const Call& call) { return CosineWindow(call, 25.0 / 46, 21.0 / 46); }},
      {"HammingWindow", 29, "alpha beta output_datatype periodic",
       [](const Call& call) {
         return CosineWindow(call, call.Float("alpha", 0.54F), call.Float("beta", 0.46F));
       }},
      {"HannWindow", 17, "output_datatype periodic",
       [](const Call& call) { return CosineWindow(call, 0.5, 0.5); }},
      {"MelWeightMatrix", 17, "output_datatype", MelWeightMatrix},
      {"STFT", 17, "onesided", Stft},
  };
}

}  // namespace planish::onnx
