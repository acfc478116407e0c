// Ops on integer codes that stand for floats.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// A scale or a zero point, so that it broadcasts against `x`.
Expr Spread(const Call& call, Expr parameter, Expr x) {
  if (!parameter) return parameter;
  const int64_t block = call.Int("block_size", 0);
  if (block == 0 && parameter.shape().num_elements() == 1) return Reshape(parameter, {});
  const int axis = x.Axis(call.Int("axis", 1));
  if (block == 0) return Along(parameter, axis, x.rank());
  return SpreadBlocks(parameter, x, axis, block);
}

Expr QuantizeLinear(const Call& call) {
  const Expr x = call.input();
  const Expr zero = call.optional(2);
  const DType dtype = call.Type("output_dtype", zero ? zero.dtype() : DType::kUInt8);
  const DType precision = call.Type(
      "precision", IsFloat(call.input(1).dtype()) ? call.input(1).dtype() : DType::kFloat32);
  return Quantize(Cast(x, precision), Cast(Spread(call, call.input(1), x), precision),
                  Spread(call, zero, x), dtype);
}

Expr DequantizeLinear(const Call& call) {
  const Expr x = call.input();
  const auto dequantize = [&](Expr codes, const auto& spread) {
    return Dequantize(codes, spread(call.input(1)), spread(call.optional(2)));
  };
  const int64_t block = call.Int("block_size", 0);
  const int axis = block > 0 ? x.Axis(call.Int("axis", 1)) : 0;
  Expr y;
  // With an axis for the blocks, the pass keep-weights-in-blocks finds them again.
  if (block > 0 && x.dim(axis) > 0 && x.dim(axis) % block == 0) {
    y = dequantize(SplitAxis(x, axis, {x.dim(axis) / block, block}),
                   [&](Expr each) { return each ? ExpandDims(each, axis + 1) : each; });
    y = MergeAxes(y, axis, axis + 2);
  } else {
    y = dequantize(x, [&](Expr each) { return Spread(call, each, x); });
  }
  return Cast(y, call.Type("output_dtype", call.input(1).dtype()));
}

// The codes, the scale and the zero point, for the range of `x` and 0.
Results QuantizeByRange(Expr x) {
  const Dims all = Axes(0, x.rank());
  const Expr lowest = Min(Reduce("Min", x, all, /*keeps_dims=*/false), Like(x, 0));
  const Expr width = Max(Reduce("Max", x, all, /*keeps_dims=*/false), Like(x, 0)) - lowest;
  const Expr scale = Select(Equal(width, 0), Like(x, 1), width / UINT8_MAX);
  const Expr zero = Quantize(-lowest, scale, {}, DType::kUInt8);
  return {Quantize(x, scale, zero, DType::kUInt8), scale, zero};
}

// One for each row, of which a vector has no axis for the columns.
Expr ForRows(Expr parameter) {
  return parameter && parameter.rank() == 1 && parameter.dim(0) != 1 ? ExpandDims(parameter, 1)
                                                                     : parameter;
}

Expr ScaledProduct(Expr a, Expr a_scale, Expr a_zero, Expr b, Expr b_scale, Expr b_zero) {
  return Cast(MultiplyCodes(a, a_zero, b, b_zero), DType::kFloat32) *
         (Widened(ForRows(a_scale)) * Widened(b_scale));
}

Expr Requantize(Expr x, Expr scale, Expr zero, DType otherwise) {
  return Quantize(x, Widened(Reshape(scale, {})), zero ? Reshape(zero, {}) : zero,
                  zero ? zero.dtype() : otherwise);
}

Expr QLinearMatMul(const Call& call) {
  const Expr y = ScaledProduct(call.input(0), call.input(1), call.input(2), call.input(3),
                               call.input(4), call.input(5));
  return Quantize(y, Widened(ForRows(call.input(6))), ForRows(call.input(7)),
                  call.input(7).dtype());
}

// The operand at `first`, with the one scale and zero point that follow it.
Expr DequantizedInput(const Call& call, int first) {
  const Expr zero = call.optional(first + 2);
  return Dequantize(call.input(first), Reshape(call.input(first + 1), {}),
                    zero ? Reshape(zero, {}) : zero);
}

// The pass use-integer-products finds the codes again.
Expr QLinearConv(const Call& call) {
  const Expr filters = call.input(3);
  const auto for_filters = [&](int index) { return Along(call.input(index), 0, filters.rank()); };
  const Expr bias =
      call.optional(8) ? Dequantize(call.input(8), call.input(1) * call.input(4), {}) : Expr();
  const Expr y = Convolve(call, DequantizedInput(call, 0),
                          Dequantize(filters, for_filters(4), for_filters(5)), bias);
  return Requantize(y, call.input(6), call.input(7), DType::kUInt8);
}

auto QLinearBinary(Expr (*combine)(Expr, Expr)) {
  return [combine](const Call& call) {
    return Requantize(combine(DequantizedInput(call, 0), DequantizedInput(call, 3)), call.input(6),
                      call.optional(7), call.input().dtype());
  };
}

auto QLinearUnary(Expr (*apply)(const Call&, Expr)) {
  return [apply](const Call& call) {
    return Requantize(apply(call, DequantizedInput(call, 0)), call.input(3), call.optional(4),
                      call.input().dtype());
  };
}

Expr AverageOverImage(const Call& call, Expr x) {
  return Reduce("Mean", x, call.Flag("channels_last") ? Axes(1, x.rank() - 1) : Axes(2, x.rank()));
}

Expr QLinearConcat(const Call& call) {
  Exprs parts;
  for (int first = 2; call.optional(first); first += 3)
    parts.push_back(DequantizedInput(call, first));
  return Requantize(Concat(parts, call.Int("axis")), call.input(0), call.input(1), DType::kUInt8);
}

Expr QGemm(const Call& call) {
  const auto matrix = [&](int index, const char* flag) {
    return call.Flag(flag) ? Transpose(call.input(index), {1, 0}) : call.input(index);
  };
  const Expr sums = AddIfAny(
      MultiplyCodes(matrix(0, "transA"), call.input(2), matrix(3, "transB"), call.input(5)),
      call.optional(6));
  const Expr y =
      Cast(sums, DType::kFloat32) * (call.input(1) * call.input(4) * call.Float("alpha", 1));
  return call.optional(7) ? Requantize(y, call.input(7), call.optional(8), call.input().dtype())
                          : y;
}

Expr DynamicQuantizeMatMul(const Call& call) {
  const Results a = QuantizeByRange(call.input());
  return AddIfAny(ScaledProduct(a[0], a[1], a[2], call.input(1), call.input(2), call.optional(3)),
                  call.optional(4));
}

Expr MatMulIntegerToFloat(const Call& call) {
  const Expr y = ScaledProduct(call.input(0), call.input(2), call.optional(4), call.input(1),
                               call.input(3), call.optional(5));
  return AddIfAny(Cast(y, call.input(2).dtype()), call.optional(6));
}

bool IsZero(Expr zero) {
  if (!zero) return true;
  const std::optional<Dims> known = zero.ints();
  return known && std::ranges::count(*known, 0) == std::ssize(*known);
}

}  // namespace

Expr MultiplyCodes(Expr a, Expr a_zero, Expr b, Expr b_zero) {
  if (a.rank() == 1)
    return Squeeze(MultiplyCodes(ExpandDims(a, 0), a_zero, b, b_zero), {b.rank() == 1 ? -1 : -2});
  if (b.rank() == 1) return Squeeze(MultiplyCodes(a, a_zero, ExpandDims(b, 1), b_zero), {-1});
  const auto wide = [](Expr x) { return Cast(x, DType::kInt32); };
  Expr sums = Op("BatchMatMulV3", {a, b}, {{"Tout", DType::kInt32}});
  Expr columns = Reduce("Sum", wide(b), {b.rank() - 2});
  if (!IsZero(b_zero)) {
    sums = sums - Reduce("Sum", wide(a), {a.rank() - 1}) * wide(b_zero);
    columns = columns - wide(b_zero) * SizeOf(b, -2).Like(columns);
  }
  return IsZero(a_zero) ? sums : sums - wide(ForRows(a_zero)) * columns;
}

Expr Dequantize(Expr codes, Expr scale, Expr zero) {
  scale = Widened(scale);
  const Expr steps = Cast(codes, scale.dtype());
  return (IsZero(zero) ? steps : steps - Cast(zero, scale.dtype())) * scale;
}

Expr Quantize(Expr x, Expr scale, Expr zero, DType dtype) {
  Expr steps = Widened(Op("Round", {x / scale}));
  if (!IsZero(zero)) steps = steps + Cast(zero, steps.dtype());
  const Expr code = x.emitter->Scalar(dtype, 0);
  return Cast(Clamp(steps, Cast(Lowest(code), steps.dtype()), Cast(Highest(code), steps.dtype())),
              dtype);
}

Translations QuantizationOps() {
  return {
      {"DequantizeLinear", 10, "axis block_size output_dtype", DequantizeLinear,
       /*takes_four_bits=*/true},
      {"DynamicQuantizeLinear", 11, "",
       [](const Call& call) { return QuantizeByRange(call.input()); }},
      {"MatMulInteger", 10, "",
       [](const Call& call) {
         return MultiplyCodes(call.input(0), call.optional(2), call.input(1), call.optional(3));
       }},
      {"QLinearConv", 10, "auto_pad dilations group kernel_shape pads strides", QLinearConv},
      {"QLinearMatMul", 10, "", QLinearMatMul},
      // `saturate` only concerns 8-bit floats.
      {"QuantizeLinear", 10, "axis block_size output_dtype precision saturate", QuantizeLinear},
      {"com.microsoft.DequantizeLinear", 1, "axis", DequantizeLinear, /*takes_four_bits=*/true},
      {"com.microsoft.DynamicQuantizeMatMul", 1, "", DynamicQuantizeMatMul},
      {"com.microsoft.MatMulIntegerToFloat", 1, "", MatMulIntegerToFloat},
      {"com.microsoft.QGemm", 1, "alpha transA transB", QGemm},
      {"com.microsoft.QLinearAdd", 1, "", QLinearBinary(operator+)},
      {"com.microsoft.QLinearConcat", 1, "axis", QLinearConcat},
      {"com.microsoft.QLinearGlobalAveragePool", 1, "channels_last",
       QLinearUnary(AverageOverImage)},
      {"com.microsoft.QLinearMul", 1, "", QLinearBinary(operator*)},
      {"com.microsoft.QLinearSigmoid", 1, "",
       QLinearUnary([](const Call&, Expr x) { return Op("Sigmoid", {x}); })},
      {"com.microsoft.QuantizeLinear", 1, "axis", QuantizeLinear},
  };
}

}  // namespace planish::onnx
