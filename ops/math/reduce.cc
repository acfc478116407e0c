// Ops that combine the elements along some axes.

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "ops/math/axes.h"
#include "ops/math/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/infallible.h"
#include "ops/support/loop.h"
#include "ops/support/reduction.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

using prim::Array;
using enum prim::Opcode;

absl::StatusOr<Dims> ReducedAxes(const OpContext& op) {
  return ReadAxes(*op.input_value(1), op.input_shape(0).rank());
}

// How many elements make up each output.
int64_t ReducedCount(const OpContext& op) {
  const int64_t outputs = op.output_shape().num_elements();
  return outputs == 0 ? 0 : op.input_shape(0).num_elements() / outputs;
}

absl::Status ReduceShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  const bool keep_dims = op.attrs().Bool("keep_dims");
  if (op.input_value(1) == nullptr) {
    const int64_t count = keep_dims ? 0 : op.input_shape(1).num_elements();
    if (count != kUnknownDim && count <= input.rank()) {
      op.set_output_shape(0, Shape::OfRank(input.rank() - static_cast<int>(count)));
    }
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Dims axes, ReducedAxes(op));
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool is_reduced = std::ranges::count(axes, axis) > 0;
    if (!is_reduced || keep_dims) dims.push_back(is_reduced ? 1 : input[axis]);
  }
  op.set_output_shape(0, Shape(dims));
  return absl::OkStatus();
}

absl::StatusOr<Kernel> ReduceKernel(const OpContext& op, prim::Opcode combiner, DimSpan axes) {
  ScratchLayout scratch;
  ASSIGN_OR_RETURN(Reduction reduction, Reduction::Plan(combiner, op.output_dtype(),
                                                        op.input_shape(0).dims(), axes, scratch));
  return Kernel{[reduction = std::move(reduction)](const KernelArgs& args) {
                  reduction.Run(args.input(0).raw(), args.output().mutable_raw(), args);
                  return absl::OkStatus();
                },
                scratch.bytes()};
}

OpSpec ReduceOp(const char* name, const char* type, prim::Opcode combiner) {
  return {
      .signature = absl::StrCat(name, "(input: ", type,
                                ", static reduction_indices: Tidx) -> (output: ", type,
                                ") {keep_dims: bool = false, Tidx: type = int32}"),
      .traits = kReduction | kLinearDims | kFreeSizes,
      .shape = ReduceShape,
      .kernel = ViaFloat32(
          [combiner](const OpContext& op) { return ReduceKernel(op, combiner, *ReducedAxes(op)); }),
      .lower = LowerViaFloat32([combiner](const LoweringContext& op) -> std::vector<Array> {
        return {op.builder().Reduce(combiner, op.input(0), *ReducedAxes(op))};
      }),
      .trait_rule = InfallibleFor(kReals),
  };
}

// A mean of integers is summed in 64 bits, as in TensorFlow.
DType MeanWorkingType(DType dtype) {
  if (IsSignedInteger(dtype)) return DType::kInt64;
  return IsUnsignedInteger(dtype) ? DType::kUInt64 : WidenedFloat(dtype);
}

void DivideInPlace(Tensor& sums, int64_t count) {
  VisitType(kFloatsAndComplexes | TypeList<int64_t, uint64_t>{}, sums.dtype(), [&]<typename T>(T) {
    // The mean of no floats is NaN, and that of no integers 0.
    if (std::is_integral_v<T> && count == 0) return;
    const auto divisor = static_cast<decltype(std::real(T{}))>(count);
    for (T& sum : absl::MakeSpan(sums.mutable_data<T>(), sums.size())) {
      sum /= static_cast<std::conditional_t<kIsComplex<T>, decltype(divisor), T>>(divisor);
    }
  });
}

absl::StatusOr<Kernel> MeanKernel(const OpContext& op) {
  return ComputeAs(op, MeanWorkingType, [&](const OpContext& wide) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(Kernel kernel, ReduceKernel(wide, kAdd, *ReducedAxes(op)));
    kernel.run = [sum = std::move(kernel.run), count = ReducedCount(op)](const KernelArgs& args) {
      RETURN_IF_ERROR(sum(args));
      DivideInPlace(args.output(), count);
      return absl::OkStatus();
    };
    return kernel;
  });
}

std::vector<Array> LowerMean(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const Array terms = b.Convert(op.input(0), MeanWorkingType(op.output_dtype()));
  const Array sums = b.Reduce(kAdd, terms, *ReducedAxes(op));
  return {b.Convert(
      b.Binary(kDiv, sums, b.SizeValue(sums.dtype, DivMod(terms.size(), sums.size()).first)),
      op.output_dtype())};
}

template <typename T>
T SquaredMagnitude(T x) {
  if constexpr (kIsComplex<T>) {
    return std::norm(x);
  } else {
    return Times{}(x, x);
  }
}

// A sum of integers may have wrapped below zero.
template <typename T>
T RootOf(T sum) {
  if constexpr (std::is_integral_v<T>) sum = std::max<T>(sum, 0);
  return static_cast<T>(std::sqrt(std::real(sum)));
}

absl::StatusOr<Kernel> EuclideanNormKernel(const OpContext& op) {
  const DimSpan dims = op.input_shape(0).dims();
  ScratchLayout scratch;
  const Temporary squares = scratch.Add(op.output_dtype(), dims);
  ASSIGN_OR_RETURN(const Reduction sum,
                   Reduction::Plan(kAdd, op.output_dtype(), dims, *ReducedAxes(op), scratch));
  ASSIGN_OR_RETURN(const Loop square, UnaryLoops(kNumbers, [](auto x) {
                                        return SquaredMagnitude(x);
                                      }).Find(op.output_dtype()));
  const auto run = [=](const KernelArgs& args) {
    const void* input = args.input(0).raw();
    Tensor& output = args.output();
    square.run(&input, squares.data(args), args.input(0).size());
    sum.Run(squares.data(args), output.mutable_raw(), args);
    VisitType(kNumbers, output.dtype(), [&]<typename T>(T) {
      for (T& x : absl::MakeSpan(output.mutable_data<T>(), output.size())) x = RootOf(x);
    });
    return absl::OkStatus();
  };
  return Kernel{run, scratch.bytes()};
}

std::vector<Array> LowerEuclideanNorm(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  if (!IsFloat(op.output_dtype())) b.Refuse("only a norm of floats is compiled");
  const Array squares = b.Binary(kMul, op.input(0), op.input(0));
  return {b.Unary(kSqrt, b.Reduce(kAdd, squares, *ReducedAxes(op)))};
}

}  // namespace

void RegisterReduceOps(OpTable& ops) {
  ops.Add(ReduceOp("Sum", "T", kAdd));
  ops.Add(ReduceOp("Prod", "T", kMul));
  ops.Add(ReduceOp("Max", "T", kMax));
  ops.Add(ReduceOp("Min", "T", kMin));
  ops.Add(ReduceOp("All", "bool", kAnd));
  ops.Add(ReduceOp("Any", "bool", kOr));

  OpSpec mean = ReduceOp("Mean", "T", kAdd);
  mean.kernel = MeanKernel;
  mean.lower = LowerMean;
  ops.Add(std::move(mean));

  OpSpec norm = ReduceOp("EuclideanNorm", "T", kAdd);
  norm.traits &= ~kReduction;  // A lone element loses its sign.
  norm.trait_rule = InfallibleFor(kFloats | TypeList<int32_t, int64_t>{});
  norm.kernel = ViaFloat32(EuclideanNormKernel);
  norm.lower = LowerViaFloat32(LowerEuclideanNorm);
  ops.Add(std::move(norm));
}

}  // namespace planish
