// Our own ops for products whose weights stay in the type that they are stored in. Only a session
// that compiles has them, since their kernels expand the weights on each run.

#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/decomposition/decomposition.h"
#include "ops/quantized/coded_convolution.h"
#include "ops/quantized/register.h"
#include "ops/quantized/symbolic_codes.h"
#include "ops/quantized/widened_op.h"
#include "ops/support/compute_as.h"
#include "primitives/encoding.h"
#include "primitives/magnitude.h"

namespace planish::quantized {
namespace {

using prim::Array;
using symbolic::Input;

constexpr absl::string_view kConvolutionAttrs = R"(strides: list(int), padding: string,
    explicit_paddings: list(int) = [], data_format: string = "NHWC",
    dilations: list(int) = [1, 1, 1, 1])";

Term CastTo(DType dtype, Term x) {
  return x.decomposer->type(x).dtype == dtype ? x
                                              : x.decomposer->Apply("Cast", {x}, {{"DstT", dtype}});
}

// Applies the op `plain` to the input and the expanded weights, with the settings of the op `name`.
Term Multiply(Decomposer& d, absl::string_view name, absl::string_view plain, Term weights) {
  AttrMap attrs;
  for (const AttrSpec& spec : d.ops().Find(name)->signature.attrs) {
    if (spec.kind != AttrKind::kType) attrs.Set(spec.name, *d.op().attrs().Find(spec.name));
  }
  return d.Apply(plain, {d.input(0), weights}, std::move(attrs));
}

// The weights are values[stored] for uint8 codes, or just a cast if `values` is empty.
OpSpec DecodingOp(const OpTable& ops, const std::string& name, const std::string& plain,
                  absl::string_view attrs) {
  const Definition definition = [=](Decomposer& d) -> Terms {
    Term weights = d.input(1);
    if (const auto values = d.op().attrs().ListOf<float>("values"); !values.empty()) {
      if (d.op().input_dtype(1) != DType::kUInt8 || std::ssize(values) != prim::kCodesOfByte)
        d.Fail(InvalidArgument("values need uint8 codes, and there must be one for each"));
      weights = d.Apply(
          "Gather", {d.Constant(Tensor::Vector<float>(values)), CastTo(DType::kInt32, weights)});
    }
    return {Multiply(d, name, plain, CastTo(d.op().input_dtype(0), weights))};
  };
  OpSpec spec = DecomposedOp(
      ops,
      absl::StrCat(name, "(input: T, stored: Tstored) -> (output: T) {values: list(float) = [], ",
                   attrs, "}"),
      definition, /*shape=*/nullptr, kSuperlinear);
  spec.lower = [=, &ops](const LoweringContext& op) {
    prim::Builder& b = op.builder();
    const auto values = op.attrs().ListOf<float>("values");
    if (!values.empty() && WidenedFloat(op.output_dtype()) != DType::kFloat32)
      b.Refuse("only weights of up to 32 bits are decoded");
    const Array weights = values.empty() ? b.Convert(op.input(1), WidenedFloat(op.output_dtype()))
                                         : b.Decoded(op.input(1), values);
    // The plain op takes weights of its own type, or else the float32 that it would widen them to.
    const Operand operands[] = {{{op.input_dtype(0), op.input_shape(0)}, op.input_value(0)},
                                {{weights.dtype, op.input_shape(1)}}};
    TensorType output{op.output_dtype(), op.output_shape()};
    const Array arrays[] = {op.input(0), weights};
    return FindPlain(ops, plain)
        ->lower(LoweringContext(OpContext(op.attrs(), operands, {&output, 1}), b, arrays));
  };
  return spec;
}

// The input's floats as the codes that they were rounded to.
prim::Coded CodedInput(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const Symbol x = Input(op, 0);
  const double step = op.attrs().Float("step");
  const auto zero_point = static_cast<double>(op.attrs().Int("zero_point"));
  // NaN passes through fake quantization, and has no code. A MaxPool may make a huge number of it.
  if (!IsAlwaysModerate(b.program(), x.array().id)) Require(Abs(x) <= prim::kCodesOfByte * step);
  const Symbol steps = Apply(prim::Opcode::kToInt32, x * (1 / step));
  if (zero_point == 0) return {steps.As(DType::kUInt8).array()};
  return {(steps + zero_point).As(DType::kUInt8).array(), steps.Like(zero_point).array()};
}

prim::Coded CodedWeights(const LoweringContext& op) {
  const Tensor* zero_points = op.input_value(2);
  if (zero_points != nullptr &&
      std::ranges::count(zero_points->values<int32_t>(), 0) == zero_points->size()) {
    return {op.input(1)};
  }
  return {op.input(1), op.input(2)};
}

Array MultiplyCodes(const LoweringContext& op, const prim::Coded& lhs, const prim::Coded& rhs) {
  return IntegerMatMul(op.builder(), lhs, rhs);
}

// Each element of the input is (code - zero_point) * step for a uint8 code, or is NaN. The weights
// are (codes - zero_points) * steps, with one of each for a column.
OpSpec IntegerOp(const OpTable& ops, const std::string& name, const std::string& plain,
                 absl::string_view attrs, CodedProduct product) {
  const Definition definition = [=](Decomposer& d) -> Terms {
    d.Fail(array::CheckMinRank(d.op(), 1, "codes", 2));
    if (const int64_t zero_point = d.op().attrs().Int("zero_point");
        zero_point < 0 || zero_point > UINT8_MAX)
      d.Fail(InvalidArgument("zero_point must be a uint8 code, not ", zero_point));
    if (!d.ok()) return {};
    for (const int i : {2, 3})
      d.Fail(array::CheckShape(d.op(), i, "each scale", {d.op().input_shape(1).dims().back()}));
    const Term steps = CastTo(DType::kInt32, d.input(1)) - d.input(2);
    return {Multiply(d, name, plain, CastTo(DType::kFloat32, steps) * d.input(3))};
  };
  OpSpec spec = DecomposedOp(
      ops,
      absl::StrCat(name, R"((input: float32, codes: int8, zero_points: int32, steps: float32)
          -> (output: float32) {step: float, zero_point: int)",
                   attrs, "}"),
      definition, /*shape=*/nullptr, kSuperlinear);
  spec.lower = [=](const LoweringContext& op) -> std::vector<Array> {
    prim::Builder& b = op.builder();
    b.RoundDifferently();
    const prim::Coded input = CodedInput(op);
    const Symbol sums(b, product(op, input, CodedWeights(op)));
    if (!b.status().ok()) return {};
    return {(sums.As(DType::kFloat32) * Input(op, 3) * op.attrs().Float("step")).array()};
  };
  return spec;
}

}  // namespace

void RegisterNarrowProductOps(OpTable& ops) {
  ops.Needs({"Conv2D", "Einsum"});
  ops.Add(DecodingOp(ops, "_DecodingMatMul", "BatchMatMulV2",
                     "adj_x: bool = false, adj_y: bool = false"));
  ops.Add(DecodingOp(ops, "_DecodingEinsum", "Einsum", "equation: string"));
  ops.Add(DecodingOp(ops, "_DecodingConv2D", "Conv2D", kConvolutionAttrs));
  ops.Add(IntegerOp(ops, "_IntegerMatMul", "BatchMatMulV2", "", MultiplyCodes));
  ops.Add(IntegerOp(ops, "_IntegerConv2D", "Conv2D", absl::StrCat(", ", kConvolutionAttrs),
                    ConvolveCodes));
}

}  // namespace planish::quantized
