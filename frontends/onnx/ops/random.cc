// Ops that draw random numbers. ONNX does not say which, so they are TensorFlow's.

#include <bit>

#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

AttrMap Seeded(const Call& call, const char* type_attribute, DType dtype) {
  AttrMap attrs = {{type_attribute, dtype}};
  if (const auto* seed = call.Find<float>("seed")) {
    attrs.Set("seed", int64_t{std::bit_cast<int32_t>(*seed)});
    // Two zeros would ask for a new seed.
    attrs.Set("seed2", 1);
  }
  return attrs;
}

Expr Uniform(const Call& call, Expr shape, DType dtype) {
  const double low = call.Float("low", 0);
  return Op("RandomUniform", {shape}, Seeded(call, "dtype", dtype)) *
             (call.Float("high", 1) - low) +
         low;
}

Expr Normal(const Call& call, Expr shape, DType dtype) {
  return Op("RandomStandardNormal", {shape}, Seeded(call, "dtype", dtype)) *
             call.Float("scale", 1) +
         call.Float("mean", 0);
}

auto OfShape(Expr (*draw)(const Call&, Expr, DType)) {
  return [draw](const Call& call) {
    return draw(call, call.emitter().Ints(call.Ints("shape")), call.Type("dtype", DType::kFloat32));
  };
}

auto LikeInput(Expr (*draw)(const Call&, Expr, DType)) {
  return [draw](const Call& call) {
    return Ensure(draw(call, ShapeOf(call.input()), call.Type("dtype", call.input().dtype())),
                  call.input().shape());
  };
}

Expr Bernoulli(const Call& call) {
  const Expr chances = Widened(call.input());
  return Cast(Uniform(call, ShapeOf(chances), chances.dtype()) < chances,
              call.Type("dtype", call.input().dtype()));
}

Expr Multinomial(const Call& call) {
  const Expr count = Size(call.Int("sample_size", 1)).In(call.emitter(), DType::kInt32);
  return Op("Multinomial", {call.input(), count},
            Seeded(call, "output_dtype", call.Type("dtype", DType::kInt32)));
}

Results Dropout(const Call& call) {
  const Expr x = call.input();
  const auto keep_all = [&]() -> Exprs {
    return {x, Op("Fill", {ShapeOf(x), call.emitter().Scalar(
                                           call.opset() < 10 ? x.dtype() : DType::kBool, 1)})};
  };
  const auto drop_some = [&]() -> Exprs {
    const Expr ratio = call.optional(1) ? Cast(call.input(1), DType::kFloat32)
                                        : call.emitter().Scalar(DType::kFloat32, 0.5);
    const Expr is_kept = ratio <= Op("RandomUniform", {ShapeOf(x)},
                                     {{"dtype", DType::kFloat32}, {"seed", call.Int("seed", 0)}});
    return {Select(is_kept, x / Cast(1 - ratio, x.dtype()), Like(x, 0)), is_kept};
  };
  return call.optional(2) ? If(call.input(2), drop_some, keep_all) : keep_all();
}

}  // namespace

Translations RandomOps() {
  return {
      {"Bernoulli", 15, "dtype seed", Bernoulli},
      {"Dropout", 7, "ratio seed", Dropout},
      {"Multinomial", 7, "dtype sample_size seed", Multinomial},
      {"RandomNormal", 1, "dtype mean scale seed shape", OfShape(Normal)},
      {"RandomNormalLike", 1, "dtype mean scale seed", LikeInput(Normal)},
      {"RandomUniform", 1, "dtype high low seed shape", OfShape(Uniform)},
      {"RandomUniformLike", 1, "dtype high low seed", LikeInput(Uniform)},
  };
}

}  // namespace planish::onnx
