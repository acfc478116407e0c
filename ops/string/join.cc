// Ops that join strings: across inputs, along axes, or by segment.

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "core/character_meter.h"
#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/array/shape_rules.h"
#include "ops/string/register.h"
#include "ops/support/element_types.h"

namespace planish::strings {
namespace {

template <typename Piece>
std::string Join(int64_t count, absl::string_view separator, Piece piece) {
  std::string joined;
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) AppendMetered(joined, separator);
    AppendMetered(joined, piece(i));
  }
  return joined;
}

// Scalars are repeated, and all other inputs have one shape.
absl::Status JoinShape(OpContext& op) {
  Shape shape;
  for (int i = 0; i < op.num_inputs(); ++i) {
    const Shape& input = op.input_shape(i);
    if (input.is_scalar()) continue;
    const std::optional<Shape> merged = shape.is_scalar() ? input : shape.MergedWith(input);
    if (!merged) {
      return InvalidArgument("the inputs must be scalars or have the same shape, not ",
                             shape.ToString(), " and ", input.ToString());
    }
    shape = *merged;
  }
  op.set_output_shape(0, shape);
  return absl::OkStatus();
}

absl::StatusOr<Kernel> JoinKernel(const KernelSetup& op) {
  return Kernel{[separator = op.attrs().String("separator")](const KernelArgs& args) {
    for (int64_t i = 0; i < args.output().size(); ++i) {
      args.output().mutable_data<std::string>()[i] =
          Join(std::ssize(args.inputs()), separator, [&](int64_t j) -> const std::string& {
            const Tensor& input = *args.inputs()[j];
            return input.data<std::string>()[input.shape().is_scalar() ? 0 : i];
          });
    }
    return absl::OkStatus();
  }};
}

absl::Status ReduceJoinShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  const bool keeps_dims = op.attrs().Bool("keep_dims");
  if (op.input_value(1) == nullptr) {
    if (keeps_dims) op.set_output_shape(0, Shape::OfRank(input.rank()));
    return absl::OkStatus();
  }
  std::vector<bool> is_reduced(input.rank());
  for (const int64_t entry : op.input_value(1)->ToInts()) {
    ASSIGN_OR_RETURN(const int axis, array::CheckAxis(entry, input.rank()));
    if (is_reduced[axis]) return InvalidArgument("axis ", axis, " is listed twice");
    is_reduced[axis] = true;
  }
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!is_reduced[axis] || keeps_dims) dims.push_back(is_reduced[axis] ? 1 : input[axis]);
  }
  return array::SetOutputDims(op, dims);
}

// The kept axes, then the reduced ones. The one that is listed first is joined first.
Dims JoiningOrder(int rank, const Dims& reduced) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (auto entry = reduced.rbegin(); entry != reduced.rend(); ++entry) {
    const auto axis = std::ranges::find(order, array::WrapAxis(*entry, rank));
    std::rotate(axis, axis + 1, order.end());
  }
  return order;
}

absl::StatusOr<Kernel> ReduceJoinKernel(const KernelSetup& op) {
  const Shape& shape = op.input_shape(0);
  const StridedView view = StridedView::Dense(shape.dims())
                               .Transposed(JoiningOrder(shape.rank(), op.input_value(1)->ToInts()));
  return Kernel{[view, separator = op.attrs().String("separator")](const KernelArgs& args) {
    Tensor pieces = args.input(0);
    if (!view.IsContiguous()) {
      ASSIGN_OR_RETURN(pieces, Tensor::Allocate(DType::kString, Shape(view.dims)));
      StridedCopy(view).Run(args.input(0), pieces);
    }
    Tensor& output = args.output();
    for (int64_t i = 0; i < output.size(); ++i) {
      const int64_t count = pieces.size() / output.size();
      output.mutable_data<std::string>()[i] =
          Join(count, separator, [&](int64_t j) -> const std::string& {
            return pieces.data<std::string>()[i * count + j];
          });
    }
    return absl::OkStatus();
  }};
}

absl::Status SegmentJoinShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  const Shape& ids = op.input_shape(1);
  RETURN_IF_ERROR(array::CheckMinRank(op, 1, "segment_ids", 1));
  const DimSpan dims = input.dims();
  if (!ids.IsCompatibleWith(Shape(dims.subspan(0, ids.rank())))) {
    return InvalidArgument("the shape of the inputs, ", input.ToString(),
                           ", must start with that of segment_ids, ", ids.ToString());
  }
  ASSIGN_OR_RETURN(const std::optional<int64_t> segments, array::ReadInt(op, 2, "num_segments"));
  if (segments.value_or(0) < 0) return InvalidArgument("num_segments is negative: ", *segments);
  Dims output = {segments.value_or(kUnknownDim)};
  output.insert(output.end(), dims.begin() + ids.rank(), dims.end());
  return array::SetOutputDims(op, output);
}

absl::StatusOr<Kernel> SegmentJoinKernel(const KernelSetup& op) {
  if (!IsInteger(op.input_dtype(1))) return NoKernelFor(op.input_dtype(1));
  return Kernel{[separator = op.attrs().String("separator")](const KernelArgs& args) {
    const Tensor& ids = args.input(1);
    Tensor& output = args.output();
    const int64_t segments = output.shape()[0];
    const int64_t width = Product(DimSpan(output.shape().dims()).subspan(1));
    std::fill_n(output.mutable_data<std::string>(), output.size(), "");
    for (int64_t i = 0; i < ids.size(); ++i) {
      const int64_t id = ids.IntAt(i);
      if (id < 0 || id >= segments) {
        return InvalidArgument("segment id ", id, " is not in [0, ", segments, ")");
      }
      for (int64_t j = 0; j < width; ++j) {
        std::string& joined = output.mutable_data<std::string>()[id * width + j];
        if (!joined.empty()) AppendMetered(joined, separator);  // Leading empty strings get none.
        AppendMetered(joined, args.input(0).data<std::string>()[i * width + j]);
      }
    }
    return absl::OkStatus();
  }};
}

}  // namespace

void RegisterJoinOps(OpTable& ops) {
  ops.Add({.signature = R"(StringJoin(inputs: N * string) -> (output: string)
               {separator: string = ""})",
           .shape = JoinShape,
           .kernel = JoinKernel});
  ops.Add({.signature = R"(ReduceJoin(inputs: string, static reduction_indices: int32)
               -> (output: string) {keep_dims: bool = false, separator: string = ""})",
           .shape = ReduceJoinShape,
           .kernel = ReduceJoinKernel});
  ops.Add({.signature = R"(UnsortedSegmentJoin(inputs: string, segment_ids: Tindices,
                                               static num_segments: Tnumsegments)
               -> (output: string) {separator: string = "", Tnumsegments: type = int32})",
           .shape = SegmentJoinShape,
           .kernel = SegmentJoinKernel});
}

}  // namespace planish::strings
