// Ops that shift or turn elements along an axis.

#include <algorithm>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/block_moves.h"
#include "ops/array/copy_plan.h"
#include "ops/array/indices.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/row_update.h"

namespace planish::array {
namespace {

absl::Status RollShape(OpContext& op) {
  RETURN_IF_ERROR(CheckMinRank(op, 0, "the input", 1));
  RETURN_IF_ERROR(CheckIndexType(op.input_dtype(1), "shift"));
  RETURN_IF_ERROR(CheckIndexType(op.input_dtype(2), "axis"));
  const Shape& shifts = op.input_shape(1);
  if (shifts.rank() > 1 || !shifts.IsCompatibleWith(op.input_shape(2))) {
    return InvalidArgument("shift and axis must be scalars or vectors of one size, not ",
                           shifts.ToString(), " and ", op.input_shape(2).ToString());
  }
  if (const Tensor* axes = op.input_value(2)) {
    for (const int64_t axis : axes->ToInts()) {
      RETURN_IF_ERROR(CheckAxis(axis, op.input_shape(0).rank()).status());
    }
  }
  return UnchangedShape(op);
}

// How far each axis moves in all: less than its size.
Dims Shifts(const OpContext& op) {
  const Shape& shape = op.input_shape(0);
  Dims shifts(shape.rank());
  for (int64_t i = 0; shape.num_elements() > 0 && i < op.input_value(1)->size(); ++i) {
    const int axis = WrapAxis(op.input_value(2)->IntAt(i), shape.rank());
    const int64_t dim = shape[axis];
    shifts[axis] = (shifts[axis] + op.input_value(1)->IntAt(i) % dim + dim) % dim;
  }
  return shifts;
}

// Each axis that moves cuts every block in two.
std::vector<BlockMove> RollBlocks(const OpContext& op) {
  const StridedView whole = StridedView::Dense(op.input_shape(0).dims());
  const Dims shifts = Shifts(op);
  std::vector<BlockMove> blocks = {{whole, whole}};
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t shift = shifts[axis];
    if (shift == 0) continue;
    const int64_t rest = whole.dims[axis] - shift;
    for (const auto& [from, to] : std::exchange(blocks, {})) {
      blocks.emplace_back(from.Sliced(axis, 0, rest), to.Sliced(axis, shift, rest));
      blocks.emplace_back(from.Sliced(axis, rest, shift), to.Sliced(axis, 0, shift));
    }
  }
  return blocks;
}

absl::StatusOr<Kernel> RollKernel(const KernelSetup& op) {
  CopyPlan plan;
  for (const auto& [from, to] : RollBlocks(op)) plan.CopyInput(0, from, to);
  return std::move(plan).Finish();
}

std::vector<prim::Array> LowerRoll(const LoweringContext& op) {
  return {LowerMoves(op, RollBlocks(op))};
}

absl::Status ReverseSequenceShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  const int64_t time = op.attrs().Int("seq_dim");
  const int64_t batch = op.attrs().Int("batch_dim");
  if (time == batch || std::min(time, batch) < 0 || std::max(time, batch) >= input.rank()) {
    return InvalidArgument("seq_dim ", time, " and batch_dim ", batch,
                           " must be different axes of ", input.ToString());
  }
  RETURN_IF_ERROR(CheckIndexType(op.input_dtype(1), "seq_lengths"));
  RETURN_IF_ERROR(ReadInts(op, 1, "seq_lengths", input.dims()[batch]).status());
  return UnchangedShape(op);
}

// The input is seen as rows, which hold what follows both axes.
absl::StatusOr<Kernel> ReverseSequenceKernel(const KernelSetup& op) {
  const DimSpan dims = op.input_shape(0).dims();
  const int64_t time = op.attrs().Int("seq_dim");
  const int64_t batch = op.attrs().Int("batch_dim");
  const DimSpan row_dims = dims.first(std::max(time, batch) + 1);
  const int64_t width = Product(dims.subspan(row_dims.size()));
  ASSIGN_OR_RETURN(const RowUpdate copy, RowUpdate::Of(Update::kAssign, op.output_dtype(), width));
  const int64_t rows = width == 0 ? 0 : Product(row_dims);
  const int64_t steps = dims[time];
  const int64_t time_stride = Product(row_dims.subspan(time + 1));
  const int64_t batch_stride = Product(row_dims.subspan(batch + 1));
  return Kernel{[=](const KernelArgs& args) {
    const Indices lengths(args.input(1));
    RETURN_IF_ERROR(lengths.CheckBelow(AddDims(steps, 1), "seq_lengths"));
    args.pool().ParallelFor(rows, copy.cost(), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t length = lengths[row / batch_stride % lengths.size()];
        const int64_t step = row / time_stride % steps;
        const int64_t distance = step < length ? length - 1 - 2 * step : 0;
        copy(args.output(), row, args.input(0), row + distance * time_stride);
      }
    });
    return absl::OkStatus();
  }};
}

// Each row is gathered from a distance that follows from its step and its sequence's length.
std::vector<prim::Array> LowerReverseSequence(const LoweringContext& op) {
  using enum prim::Opcode;
  prim::Builder& b = op.builder();
  const DimSpan dims = op.input_shape(0).dims();
  const int64_t time = op.attrs().Int("seq_dim");
  const int64_t batch = op.attrs().Int("batch_dim");
  const DimSpan row_dims = dims.first(std::max(time, batch) + 1);
  const auto along = [&](int64_t axis, const prim::Array& vector) {
    Dims shape(row_dims.size(), 1);
    shape[axis] = dims[axis];
    return prim::Builder::Reshape(b.Convert(vector, DType::kInt64), shape);
  };
  const prim::Array length = along(batch, op.input(1));
  b.Guard(b.Binary(kAnd, b.Binary(kLessEqual, 0, length),
                   b.Binary(kLessEqual, length, static_cast<double>(dims[time]))));
  prim::Array row = b.Scalar(DType::kInt64, 0);
  for (int64_t axis = 0; axis < std::ssize(row_dims); ++axis) {
    prim::Array index = along(axis, b.Counting(0, dims[axis]));
    if (axis == time)
      index = b.Select(b.Binary(kLess, index, length),
                       b.Binary(kSub, b.Binary(kSub, length, 1), index), index);
    row = b.Binary(kAdd, b.Binary(kMul, row, static_cast<double>(dims[axis])), index);
  }
  const Dims rows = {Product(row_dims), Product(dims.subspan(row_dims.size()))};
  return {b.Gather(prim::Builder::Reshape(op.input(0), rows), row, 0)};
}

}  // namespace

void RegisterRollOps(OpTable& ops) {
  ops.Add({.signature = "Roll(input: T, static shift: Tshift, static axis: Taxis) -> (output: T)",
           .shape = RollShape,
           .kernel = RollKernel,
           .lower = LowerRoll});
  ops.Add({.signature = R"(ReverseSequence(input: T, seq_lengths: Tlen) -> (output: T)
               {seq_dim: int, batch_dim: int = 0, Tlen: type = int64})",
           .shape = ReverseSequenceShape,
           .kernel = ReverseSequenceKernel,
           .lower = LowerReverseSequence});
}

}  // namespace planish::array
