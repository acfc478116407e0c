// ArgMax and ArgMin: where the extreme element along an axis lies.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "ops/math/axes.h"
#include "ops/math/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/convert.h"
#include "ops/support/element_types.h"

namespace planish {
namespace {

constexpr double kComparisonCost = 0.5;
// Indices are found as int64, this many at a time, then converted to the output's type.
constexpr int64_t kIndexBlock = 256;

absl::StatusOr<Dims> SearchedAxis(const OpContext& op) {
  return ReadAxes(*op.input_value(1), op.input_shape(0).rank());
}

absl::Status ArgExtremeShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  if (!op.input_shape(1).is_scalar()) {
    return InvalidArgument("the dimension must be a scalar, not ", op.input_shape(1).ToString());
  }
  if (input.rank() == 0) return InvalidArgument("a scalar has no axis to search");
  if (op.input_value(1) == nullptr) {
    op.set_output_shape(0, Shape::OfRank(input.rank() - 1));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Dims axis, SearchedAxis(op));
  if (input[static_cast<int>(axis[0])] == 0) {
    return InvalidArgument("axis ", axis[0], " of ", input.ToString(), " is empty");
  }
  Dims dims = input.dims();
  dims.erase(dims.begin() + axis[0]);
  op.set_output_shape(0, Shape(dims));
  return absl::OkStatus();
}

// The first of the best elements wins. As in TensorFlow, one must beat the worst finite value to
// count, so NaN never does, and the answer is 0 if none counts.
template <typename Better, typename T>
int64_t IndexOfBest(const void* data, int64_t start, int64_t extent, int64_t stride) {
  using Limits = std::numeric_limits<T>;
  const T* elements = static_cast<const T*>(data) + start;
  T best = std::max(Limits::lowest(), Limits::max(), Better{});
  int64_t index = 0;
  for (int64_t i = 0; i < extent; ++i) {
    if (!Better{}(elements[i * stride], best)) continue;
    best = elements[i * stride];
    index = i;
  }
  return index;
}

template <typename Better>
absl::StatusOr<Kernel> ArgExtremeKernel(const OpContext& op) {
  decltype(&IndexOfBest<Better, float>) search = nullptr;
  VisitType(kReals | kBools, op.input_dtype(0),
            [&]<typename T>(T) { search = IndexOfBest<Better, T>; });
  if (search == nullptr) return NoKernelFor(op.input_dtype(0));
  if (!IsInteger(op.output_dtype())) return NoKernelFor(op.output_dtype());
  ASSIGN_OR_RETURN(const Loop convert, ConversionLoop(DType::kInt64, op.output_dtype()));

  const DimSpan dims = op.input_shape(0).dims();
  const int64_t axis = SearchedAxis(op)->front();
  const int64_t extent = dims[axis];
  const int64_t inner = Product(dims.subspan(axis + 1));
  return Kernel{[=](const KernelArgs& args) {
    Tensor& output = args.output();
    const auto search_range = [&](int64_t begin, int64_t end) {
      int64_t indices[kIndexBlock];
      const void* operand = indices;
      for (int64_t first = begin; first < end; first += kIndexBlock) {
        const int64_t count = std::min(kIndexBlock, end - first);
        for (int64_t i = first; i < first + count; ++i) {
          const int64_t start = i / inner * extent * inner + i % inner;
          indices[i - first] = search(args.input(0).raw(), start, extent, inner);
        }
        convert.run(&operand, output.mutable_raw() + first * BytesOf(output.dtype()), count);
      }
    };
    args.pool().ParallelFor(output.size(), kComparisonCost * static_cast<double>(extent),
                            search_range);
    return absl::OkStatus();
  }};
}

// The best value, and then the first position that has it.
template <prim::Opcode kBest>
std::vector<prim::Array> LowerArgExtreme(const LoweringContext& op) {
  using enum prim::Opcode;
  prim::Builder& b = op.builder();
  const DimSpan dims = op.input_shape(0).dims();
  const int64_t axis = SearchedAxis(op)->front();
  const int64_t extent = dims[axis];
  const prim::Array x = prim::Builder::Reshape(
      op.input(0), {Product(dims.first(axis)), extent, Product(dims.subspan(axis + 1))});
  const double largest = x.dtype == DType::kFloat32   ? std::numeric_limits<float>::max()
                         : x.dtype == DType::kFloat64 ? std::numeric_limits<double>::max()
                                                      : INFINITY;
  const prim::Array worst = b.Scalar(x.dtype, kBest == kMax ? -largest : largest);
  const auto beats_worst = [&](const prim::Array& value) {
    return kBest == kMax ? b.Binary(kLess, worst, value) : b.Binary(kLess, value, worst);
  };
  const prim::Array best = b.Reduce(kBest, b.Select(beats_worst(x), x, worst), {1});
  const prim::Array positions = prim::Builder::Reshape(b.Counting(0, extent), {extent, 1});
  const prim::Array first = b.Reduce(
      kMin, b.Select(b.Binary(kEqual, x, best), positions, b.Scalar(DType::kInt32, INFINITY)), {1});
  if (!IsInteger(op.output_dtype())) b.Refuse("the output must be an integer");
  return {
      b.Convert(b.Select(beats_worst(best), first, b.Scalar(DType::kInt32, 0)), op.output_dtype())};
}

template <typename Better, prim::Opcode kBest>
OpSpec ArgExtremeOp(const char* name) {
  return {.signature = absl::StrCat(name, R"((input: T, static dimension: Tidx)
              -> (output: output_type) {Tidx: type = int32, output_type: type = int64})"),
          .traits = kLinearDims,
          .shape = ArgExtremeShape,
          .kernel = ViaFloat32(ArgExtremeKernel<Better>),
          .lower = LowerViaFloat32(LowerArgExtreme<kBest>)};
}

}  // namespace

void RegisterArgExtremeOps(OpTable& ops) {
  ops.Add(ArgExtremeOp<std::greater<>, prim::Opcode::kMax>("ArgMax"));
  ops.Add(ArgExtremeOp<std::less<>, prim::Opcode::kMin>("ArgMin"));
}

}  // namespace planish
