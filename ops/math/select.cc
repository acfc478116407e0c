// Ops that choose each element from one of their inputs.

#include <algorithm>
#include <complex>
#include <optional>
#include <utility>

#include "core/character_meter.h"
#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/infallible.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;

struct Choose {
  template <typename T>
  T operator()(bool condition, T if_true, T if_false) const {
    return condition ? std::move(if_true) : std::move(if_false);
  }
};

absl::StatusOr<Loop> SelectLoop(DType dtype) {
  if (dtype == DType::kString) return Loop{MapLoop<Choose, bool, MeteredString, MeteredString>};
  LoopFunction* function = nullptr;
  const auto match_size = [&]<typename... Types>(TypeList<Types...>) {
    ((function =
          sizeof(Types) == ElementSize(dtype) ? MapLoop<Choose, bool, Types, Types> : function),
     ...);
  };
  match_size(TypeList<uint8_t, uint16_t, uint32_t, uint64_t, std::complex<double>>{});
  if (function == nullptr || !IsPlainData(dtype)) return NoKernelFor(dtype);
  return Loop{function};
}

// Select's condition is a scalar, a vector that picks whole rows, or as large as the values.
absl::Status SelectShape(OpContext& op) {
  const Shape& condition = op.input_shape(0);
  const std::optional<Shape> values = op.input_shape(1).MergedWith(op.input_shape(2));
  if (!values) {
    return InvalidArgument("'t' and 'e' must have the same shape, not ",
                           op.input_shape(1).ToString(), " and ", op.input_shape(2).ToString());
  }
  Dims covered = condition.dims();
  if (condition.rank() <= 1 && condition.rank() < values->rank()) {
    covered.resize(values->rank(), kUnknownDim);
  }
  const std::optional<Shape> shape = values->MergedWith(Shape(covered));
  if (!shape) {
    return InvalidArgument("the condition must be a scalar, or match the shape ",
                           values->ToString(), " or its first dimension, but is ",
                           condition.ToString());
  }
  op.set_output_shape(0, *shape);
  return absl::OkStatus();
}

// Select aligns its condition with the first axis, where broadcasting would take the last.
Dims LeadingConditionDims(const OpContext& op) {
  Dims dims = op.input_shape(0).dims();
  dims.resize(op.output_shape().rank(), 1);
  return dims;
}

absl::StatusOr<Kernel> SelectKernel(const OpContext& op) {
  ASSIGN_OR_RETURN(Loop loop, SelectLoop(op.output_dtype()));
  const Dims& dims = op.output_shape().dims();
  return LoopKernel(op, std::move(loop), {LeadingConditionDims(op), dims, dims});
}

std::vector<Array> LowerSelect(const LoweringContext& op) {
  const Array condition = Builder::Reshape(
      op.input(0), Joined(op.input(0).dims, Dims(op.input(1).rank() - op.input(0).rank(), 1)));
  return {op.builder().Select(condition, op.input(1), op.input(2))};
}

absl::StatusOr<Kernel> SelectV2Kernel(const OpContext& op) {
  ASSIGN_OR_RETURN(Loop loop, SelectLoop(op.output_dtype()));
  return LoopKernel(op, std::move(loop));
}

std::vector<Array> LowerSelectV2(const LoweringContext& op) {
  return {op.builder().Select(op.input(0), op.input(1), op.input(2))};
}

absl::Status ClipShape(OpContext& op) {
  const Shape& shape = op.input_shape(0);
  for (const Shape& bound : {op.input_shape(1), op.input_shape(2)}) {
    if (bound.is_scalar() || bound.IsCompatibleWith(shape)) continue;
    return InvalidArgument("a bound must be a scalar or have the shape ", shape.ToString(),
                           ", not ", bound.ToString());
  }
  op.set_output_shape(0, shape);
  return absl::OkStatus();
}

// A NaN element stays and a NaN bound does nothing. Of crossed bounds, the lower one wins.
struct Clip {
  template <typename T>
  T operator()(T x, T low, T high) const {
    if constexpr (kIsComplex<T>) {
      return {(*this)(x.real(), low.real(), high.real()),
              (*this)(x.imag(), low.imag(), high.imag())};
    } else {
      return std::max(std::min(x, high), low);
    }
  }
};

template <typename... Types>
LoopTable ClipLoops(TypeList<Types...> /*types*/) {
  LoopTable table;
  (table.Add(kDTypeOf<Types>, MapLoop<Clip, Types, Types, Types>, kArithmeticCost), ...);
  return table;
}

std::vector<Array> LowerClip(const LoweringContext& op) {
  Builder& b = op.builder();
  const Array& low = op.input(1);
  const Array& high = op.input(2);
  // The kernel's instructions flush a denormal.
  if (IsFloat(low.dtype)) b.RoundDifferently();
  const Array capped =
      b.Select(b.Binary(prim::Opcode::kLess, high, op.input(0)), high, op.input(0));
  return {b.Select(b.Binary(prim::Opcode::kLess, capped, low), low, capped)};
}

}  // namespace

void RegisterSelectOps(OpTable& ops) {
  ops.Add({.signature = "Select(condition: bool, t: T, e: T) -> (output: T)",
           .traits = kLinearDims | kFreeSizes,
           .shape = SelectShape,
           .kernel = SelectKernel,
           .lower = LowerSelect});
  ops.Add({.signature = "SelectV2(condition: bool, t: T, e: T) -> (output: T)",
           .traits = kElementwise,
           .shape = BroadcastShape,
           .kernel = SelectV2Kernel,
           .lower = LowerSelectV2,
           .trait_rule = InfallibleFor(kNumbers | kBools)});
  ops.Add({.signature = "ClipByValue(t: T, clip_value_min: T, clip_value_max: T) -> (output: T)",
           .traits = kLinearDims | kFreeSizes,
           .shape = ClipShape,
           .kernel = ElementwiseKernel(ClipLoops(kNumbers)),
           .lower = LowerViaFloat32(LowerClip)});
}

}  // namespace planish
