// Sums and products of quantized tensors, which give 32-bit codes.

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/status.h"
#include "ops/quantized/coded_convolution.h"
#include "ops/quantized/register.h"
#include "ops/quantized/symbolic_codes.h"
#include "ops/quantized/widened_op.h"
#include "ops/support/element_types.h"

namespace planish::quantized {
namespace {

// How many times its operands' bounds the range of a sum reaches.
constexpr float kAddHeadroom = 1 << 14;
constexpr float kBiasHeadroom = 1 << 17;
// With a zero further from the codes, the kernel's sums in float64 may round.
constexpr double kMaxZeroPoint = 1 << 16;

// The scales of the two operands.
absl::StatusOr<std::array<PreciseScale, 2>> OperandScales(const KernelArgs& args, bool must_rise) {
  if (args.output().dtype() != DType::kQInt32) return NoKernelFor(args.output().dtype());
  std::array<PreciseScale, 2> scales;
  for (const int i : {0, 1}) {
    if (ElementSize(args.input(i).dtype()) != 1) return NoKernelFor(args.input(i).dtype());
    scales[i] = {Range::OfInputs(args, 2 + 2 * i), Codes::Of(args.input(i).dtype())};
    if (must_rise) RETURN_IF_ERROR(CheckRises(scales[i].range));
  }
  return scales;
}

// Each factor counts steps from its zero, so one step of the product is the product of theirs.
auto RecodeFactors(bool must_rise) {
  return [must_rise](const KernelArgs& args) -> absl::StatusOr<Recoding> {
    ASSIGN_OR_RETURN(const auto scales, OperandScales(args, must_rise));
    Recoding recoding;
    float step = 1;
    for (const PreciseScale& scale : scales) {
      recoding.inputs.emplace_back(
          [zero = scale.ToUnclampedCode(0)](int32_t code) { return code - zero; });
      step *= scale.range.width() / static_cast<float>(scale.codes.steps());
    }
    recoding.output = {step * -0x1p31F, step * 0x1p31F};
    return recoding;
  };
}

PreciseScale SumScale(const std::array<PreciseScale, 2>& terms, float headroom) {
  const auto [a, b] = std::pair(terms[0].range, terms[1].range);
  const float bound = std::max({-a.min, a.max, -b.min, b.max}) * headroom;
  return {{-bound, bound}, Codes::Of(DType::kQInt32)};
}

absl::StatusOr<Recoding> RecodeTerms(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const auto scales, OperandScales(args, /*must_rise=*/true));
  const PreciseScale sum = SumScale(scales, kAddHeadroom);
  Recoding recoding{.output = sum.range};
  for (const PreciseScale& scale : scales) {
    const int64_t first = sum.ToUnclampedCode(scale.ToFloat(0));
    const int64_t step = sum.ToUnclampedCode(scale.ToFloat(1)) - first;
    recoding.inputs.emplace_back([=](int32_t code) { return first + code * step; });
  }
  // TensorFlow converts a lone term directly, without the whole number of steps between codes.
  for (const int i : {0, 1}) {
    if (args.input(i).size() != 1) continue;
    recoding.inputs[i] = [sum, scale = scales[i]](int32_t code) {
      return sum.ToCode(scale.ToFloat(code));
    };
    break;
  }
  return recoding;
}

absl::StatusOr<Recoding> RecodeBias(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const auto scales, OperandScales(args, /*must_rise=*/false));
  const PreciseScale sum = SumScale(scales, kBiasHeadroom);
  Recoding recoding{.output = sum.range};
  for (const int i : {0, 1}) {
    recoding.inputs.emplace_back([to_float = Dequantizer(scales[i].range, scales[i].codes),
                                  to_code = Quantizer(sum.range, sum.codes),
                                  offset = i == 0 ? 0 : sum.ToCode(0)](int32_t code) {
      return to_code(to_float(code)) + offset;
    });
  }
  return recoding;
}

// The lowerings follow the recodings above, in int32, which wraps as the kernel's results do.

using SymbolicScales = std::array<symbolic::PreciseScale, 2>;

std::optional<SymbolicScales> LowerScales(const LoweringContext& op, bool must_rise) {
  if (op.output_dtype() != DType::kQInt32 || ElementSize(op.input_dtype(0)) != 1 ||
      ElementSize(op.input_dtype(1)) != 1) {
    op.builder().Refuse("only 8-bit codes that give qint32 are compiled");
  }
  if (!symbolic::HasCodes(op, 0, 2) || !op.builder().status().ok()) return std::nullopt;
  const auto scale_of = [&](int i) {
    const symbolic::Range range = symbolic::Range::OfInputs(op, 2 + 2 * i);
    if (must_rise) Require(range.min < range.max);
    return symbolic::PreciseScale{range, Codes::Of(op.input_dtype(i))};
  };
  return SymbolicScales{scale_of(0), scale_of(1)};
}

Symbol Wrapped(const Symbol& whole) { return whole.As(DType::kInt64).As(DType::kInt32); }

Lowering ProductLowering(bool must_rise, CodedProduct multiply) {
  return [=](const LoweringContext& op) -> std::vector<prim::Array> {
    const std::optional<SymbolicScales> scales = LowerScales(op, must_rise);
    if (!scales) return {};
    prim::Coded factors[2];
    Symbol step = (*scales)[0].zero().Like(1);
    for (const int i : {0, 1}) {
      const symbolic::PreciseScale& scale = (*scales)[i];
      const Symbol zero_point = scale.ToUnclampedCode(scale.zero());
      Require(Abs(zero_point) <= kMaxZeroPoint);
      factors[i] = {symbolic::Input(op, i).array(), zero_point.As(DType::kInt32).array()};
      step = step * (scale.range.width() / scale.codes.steps());
    }
    const Symbol sums(op.builder(), multiply(op, factors[0], factors[1]));
    return symbolic::Range{step * -0x1p31, step * 0x1p31}.After({symbolic::Output(op, sums)});
  };
}

prim::Array Convolve(const LoweringContext& op, const prim::Coded& image,
                     const prim::Coded& filter) {
  if (GeometryOf(op).has_padding()) {
    const Symbol zero_point(op.builder(), *image.zero_point);
    const Codes codes = Codes::Of(op.input_dtype(0));
    Require((static_cast<double>(codes.lowest) <= zero_point) &
            (zero_point <= static_cast<double>(codes.highest)));
  }
  return ConvolveCodes(op, image, filter);
}

prim::Array MultiplyMatrices(const LoweringContext& op, const prim::Coded& a,
                             const prim::Coded& b) {
  const auto arranged = [&](prim::Coded x, absl::string_view flag) {
    if (op.attrs().Bool(flag)) x.codes = op.builder().Transpose(x.codes, {1, 0});
    return x;
  };
  const prim::Coded lhs = arranged(a, "transpose_a");
  return IntegerMatMul(op.builder(), lhs, arranged(b, "transpose_b"));
}

prim::Array MultiplyElements(const LoweringContext& op, const prim::Coded& a,
                             const prim::Coded& b) {
  const auto steps = [&](const prim::Coded& x) {
    return Symbol(op.builder(), x.codes).As(DType::kInt32) - Symbol(op.builder(), *x.zero_point);
  };
  const Symbol lhs = steps(a);
  return (lhs * steps(b)).array();
}

symbolic::PreciseScale SumScale(const SymbolicScales& terms, float headroom) {
  const auto& [a, b] = std::tie(terms[0].range, terms[1].range);
  Symbol bound = -a.min;
  for (const Symbol& other : {a.max, -b.min, b.max}) bound = Max(bound, other);
  bound = bound * headroom;
  return {{-bound, bound}, Codes::Of(DType::kQInt32)};
}

std::vector<prim::Array> LowerAdd(const LoweringContext& op) {
  const std::optional<SymbolicScales> scales = LowerScales(op, /*must_rise=*/true);
  if (!scales) return {};
  const symbolic::PreciseScale sum = SumScale(*scales, kAddHeadroom);
  const auto term = [&](int i) {
    const symbolic::PreciseScale& scale = (*scales)[i];
    const Symbol code = symbolic::Input(op, i);
    if (op.input(i).size() == 1 && (i == 0 || op.input(0).size() != 1))
      return Wrapped(sum.ToCode(scale.ToFloat(code)));
    const Symbol first = sum.ToUnclampedCode(scale.ToFloat(scale.zero()));
    const Symbol step = sum.ToUnclampedCode(scale.ToFloat(scale.zero() + 1)) - first;
    return code.As(DType::kInt32) * Wrapped(step) + Wrapped(first);
  };
  const Symbol x = term(0);
  return sum.range.After({symbolic::Output(op, x + term(1))});
}

std::vector<prim::Array> LowerBiasAdd(const LoweringContext& op) {
  const std::optional<SymbolicScales> scales = LowerScales(op, /*must_rise=*/false);
  if (!scales) return {};
  const symbolic::PreciseScale sum = SumScale(*scales, kBiasHeadroom);
  const auto term = [&](int i) {
    const auto& [range, codes] = (*scales)[i];
    return Quantize(Dequantize(symbolic::Input(op, i), range, codes), sum.range, sum.codes);
  };
  const Symbol bias = term(1) + Wrapped(sum.ToCode(sum.zero()));
  return sum.range.After({symbolic::Output(op, term(0) + bias)});
}

}  // namespace

void RegisterArithmeticOps(OpTable& ops) {
  ops.Needs({"BiasAdd", "Conv2D"});
  Add(ops, {R"(QuantizedConv2D(input: Tinput, filter: Tfilter, min_input: float32,
      max_input: float32, min_filter: float32, max_filter: float32)
      -> (output: out_type, min_output: float32, max_output: float32) {out_type: type = qint32,
      strides: list(int), padding: string, dilations: list(int) = [1, 1, 1, 1]})",
            "Conv2D", RecodeFactors(/*must_rise=*/false),
            ProductLowering(/*must_rise=*/false, Convolve)});
  Add(ops, {R"(QuantizedMatMul(a: T1, b: T2, min_a: float32, max_a: float32, min_b: float32,
      max_b: float32) -> (out: Toutput, min_out: float32, max_out: float32) {Toutput: type = qint32,
      transpose_a: bool = false, transpose_b: bool = false, Tactivation: type = quint8})",
            "MatMul", RecodeFactors(/*must_rise=*/true),
            ProductLowering(/*must_rise=*/true, MultiplyMatrices)});
  const std::string elementwise = R"((x: T1, y: T2, min_x: float32, max_x: float32, min_y: float32,
      max_y: float32) -> (z: Toutput, min_z: float32, max_z: float32) {Toutput: type = qint32})";
  Add(ops, {"QuantizedMul" + elementwise, "Mul", RecodeFactors(/*must_rise=*/true),
            ProductLowering(/*must_rise=*/true, MultiplyElements)});
  Add(ops, {"QuantizedAdd" + elementwise, "AddV2", RecodeTerms, LowerAdd});
  Add(ops, {R"(QuantizedBiasAdd(input: T1, bias: T2, min_input: float32, max_input: float32,
      min_bias: float32, max_bias: float32) -> (output: out_type, min_out: float32, max_out: float32))",
            "BiasAdd", RecodeBias, LowerBiasAdd});
}

}  // namespace planish::quantized
