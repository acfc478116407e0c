// Quantized ops that move, clamp or pool codes, and keep their type.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "ops/quantized/register.h"
#include "ops/quantized/slices.h"
#include "ops/quantized/symbolic_codes.h"
#include "ops/quantized/widened_op.h"
#include "ops/support/element_types.h"

namespace planish::quantized {
namespace {

int64_t SameCode(int32_t code) { return code; }

absl::StatusOr<Recoding> RecodePooled(const KernelArgs& args) {
  return Recoding{{SameCode}, Range::OfInputs(args, 1)};
}

// A maximum needs no wider type.
Lowering PoolLowering(const Op* plain) {
  return [plain](const LoweringContext& op) -> std::vector<prim::Array> {
    if (!symbolic::HasCodes(op, 0, 1)) return {};
    const Symbol codes = symbolic::Input(op, 0);
    const Symbol pooled = LowerPlain(op, *plain, plain->name() == "MaxPool" ? codes : codes.Wide());
    return symbolic::Range::OfInputs(op, 1).After({symbolic::Output(op, pooled)});
  };
}

// The joined range holds every part's, and zero. For signed codes it is symmetric.
absl::StatusOr<Recoding> RecodeParts(const KernelArgs& args) {
  const int parts = static_cast<int>(args.inputs().size()) / 3;
  const auto range_of = [&](int part) {
    return Range{*args.input(1 + parts + part).data<float>(),
                 *args.input(1 + 2 * parts + part).data<float>()};
  };
  Range joined{0, std::numeric_limits<float>::lowest()};
  for (int i = 0; i < parts; ++i) {
    joined = {std::min(joined.min, range_of(i).min), std::max(joined.max, range_of(i).max)};
  }
  const Codes codes = Codes::Of(args.output().dtype());
  if (codes.lowest < 0) {
    joined.max = std::max(-joined.min, std::abs(joined.max));
    joined.min = -joined.max;
  }
  Recoding recoding{.output = joined};
  for (int i = 0; i < parts; ++i) {
    auto& recode = recoding.inputs.emplace_back(SameCode);
    if (range_of(i) == joined) continue;
    recode = [to_float = Dequantizer(range_of(i), codes),
              to_code = Quantizer(joined, codes)](int32_t code) { return to_code(to_float(code)); };
  }
  return recoding;
}

std::vector<prim::Array> LowerConcat(const LoweringContext& op) {
  const int count = op.num_inputs() / 3;
  if (!symbolic::HasCodes(op, 1, 1 + count)) return {};
  const auto range_of = [&](int part) {
    return symbolic::Range{symbolic::BoundsAlong(op, 1 + count + part, kWholeTensor),
                           symbolic::BoundsAlong(op, 1 + 2 * count + part, kWholeTensor)};
  };
  const Symbol zero = range_of(0).min.Like(0);
  symbolic::Range joined{zero, zero.Like(std::numeric_limits<float>::lowest())};
  for (int i = 0; i < count; ++i)
    joined = {Min(joined.min, range_of(i).min), Max(joined.max, range_of(i).max)};
  const Codes codes = Codes::Of(op.output_dtype());
  if (codes.lowest < 0) {
    joined.max = Max(-joined.min, Abs(joined.max));
    joined.min = -joined.max;
  }
  std::vector<prim::Array> parts;
  for (int i = 0; i < count; ++i) {
    const symbolic::Range range = range_of(i);
    const Symbol code = symbolic::Input(op, 1 + i);
    const Symbol recoded = Quantize(Dequantize(code, range, codes), joined, codes);
    const Symbol is_joined = Equal(range.min, joined.min) & Equal(range.max, joined.max);
    parts.push_back(symbolic::Output(op, Select(is_joined, code, recoded.As(code.dtype()))));
  }
  const int64_t axis = op.input_value(0)->IntAt(0);
  if (parts[0].rank() == 0) op.builder().Refuse("scalars are not joined in compiled code");
  if (!op.builder().status().ok()) return {};
  return joined.After(
      {op.builder().Concat(parts, static_cast<int>(axis < 0 ? axis + parts[0].rank() : axis))});
}

std::vector<prim::Array> LowerReshape(const LoweringContext& op) {
  return symbolic::Range::OfInputs(op, 2).After({op.input(0)});
}

absl::Status RunReshape(const KernelArgs& args) {
  args.output().CopyFrom(args.input(0));
  Range::OfInputs(args, 2).Write(args);
  return absl::OkStatus();
}

absl::Status ReluShape(OpContext& op) {
  op.set_output_shape(0, op.input_shape(0));
  return RangeShapes(op, 1, 3);
}

absl::StatusOr<Kernel> ReluKernel(const OpContext& op, std::optional<float> ceiling) {
  const DType dtype = op.input_dtype(0);
  RETURN_IF_ERROR(CheckQuantized(dtype));
  if (op.output_dtype() != dtype) return InvalidArgument("out_type must be ", DTypeName(dtype));
  return Kernel{[=](const KernelArgs& args) {
    const PreciseScale scale{Range::OfInputs(args, 1), Codes::Of(dtype)};
    VisitCodeType(dtype, [&]<typename T>(T) {
      const auto low = static_cast<T>(scale.ToCode(0));
      const auto high = static_cast<T>(ceiling ? scale.ToCode(*ceiling) : scale.codes.highest);
      MapAll<T, T>(args, [=](T code) { return std::min(std::max(code, low), high); });
    });
    scale.range.Write(args);
    return absl::OkStatus();
  }};
}

std::vector<prim::Array> LowerRelu(const LoweringContext& op, std::optional<float> ceiling) {
  if (op.output_dtype() != op.input_dtype(0))
    op.builder().Refuse("its out_type is not its input's");
  if (!symbolic::HasCodes(op, 0, 1)) return {};
  const symbolic::PreciseScale scale{symbolic::Range::OfInputs(op, 1),
                                     Codes::Of(op.input_dtype(0))};
  Symbol codes = symbolic::Input(op, 0);
  const auto code_of = [&](float x) {
    return scale.ToCode(scale.zero().Like(x)).As(codes.dtype());
  };
  codes = Apply(prim::Opcode::kMax, codes, code_of(0));
  if (ceiling) codes = Apply(prim::Opcode::kMin, codes, code_of(*ceiling));
  return scale.range.After({symbolic::Output(op, codes)});
}

OpSpec ReluOp(absl::string_view name, std::optional<float> ceiling) {
  return {.signature = absl::StrCat(name, R"((features: Tinput, min_features: float32,
              max_features: float32) -> (activations: out_type, min_activations: float32,
              max_activations: float32) {out_type: type = quint8})"),
          .shape = ReluShape,
          .kernel = [=](const KernelSetup& op) { return ReluKernel(op, ceiling); },
          .lower = [=](const LoweringContext& op) { return LowerRelu(op, ceiling); }};
}

}  // namespace

void RegisterSelectionOps(OpTable& ops) {
  ops.Needs({"AvgPool", "MaxPool"});
  for (const char* pool : {"MaxPool", "AvgPool"}) {
    Add(ops, {absl::StrCat("Quantized", pool, R"((input: T, min_input: float32, max_input: float32)
        -> (output: T, min_output: float32, max_output: float32)
        {ksize: list(int), strides: list(int), padding: string})"),
              pool, RecodePooled, PoolLowering(FindPlain(ops, pool))});
  }
  Add(ops, {R"(QuantizedConcat(static concat_dim: int32, values: N * T, input_mins: N * float32,
      input_maxes: N * float32) -> (output: T, output_min: float32, output_max: float32))",
            "Concat", RecodeParts, LowerConcat});
  ops.Add({.signature = R"(QuantizedReshape(tensor: T, static shape: Tshape, input_min: float32,
               input_max: float32) -> (output: T, output_min: float32, output_max: float32)
               {Tshape: type = int32})",
           .shape = PlainShape(ops, "Reshape"),
           .kernel = [](const KernelSetup&) { return Kernel{RunReshape}; },
           .lower = LowerReshape});
  ops.Add(ReluOp("QuantizedRelu", std::nullopt));
  ops.Add(ReluOp("QuantizedRelu6", 6));
}

}  // namespace planish::quantized
