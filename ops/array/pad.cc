// Ops that add a border: of one value, or of the tensor's mirror image.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/block_moves.h"
#include "ops/array/copy_plan.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/allocating.h"
#include "ops/support/compute_as.h"
#include "ops/support/row_update.h"

namespace planish::array {
namespace {

bool HasPadValue(const OpContext& op) { return op.num_inputs() == 3; }

absl::Status SetPaddedShape(OpContext& op, const Margins& margins) {
  Dims dims = op.input_shape(0).dims();
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    dims[axis] = AddDims(dims[axis], margins.total(axis));
  }
  return SetOutputDims(op, dims);
}

absl::Status PadShape(OpContext& op) {
  if (HasPadValue(op)) RETURN_IF_ERROR(CheckRank(op, 2, "constant_values", 0));
  ASSIGN_OR_RETURN(const Margins margins, ReadMargins(op, 1, "paddings", op.input_shape(0).rank()));
  return SetPaddedShape(op, margins);
}

// Entry i is the output without the margins of its first i axes, so the last is the input's place.
std::vector<StridedView> PeelMargins(const OpContext& op, const Margins& margins) {
  std::vector<StridedView> peeled = {StridedView::Dense(op.output_shape().dims())};
  for (int axis = 0; axis < op.output_shape().rank(); ++axis) {
    peeled.push_back(peeled.back().Sliced(axis, margins.before[axis], op.input_shape(0)[axis]));
  }
  return peeled;
}

absl::StatusOr<Kernel> PadKernel(const KernelSetup& op) {
  const Dims& dims = op.input_shape(0).dims();
  const Margins margins = Margins::Of(*op.input_value(1));
  const std::vector<StridedView> peeled = PeelMargins(op, margins);
  ASSIGN_OR_RETURN(const Tensor zero, ZeroOf(op.output_dtype()));
  CopyPlan plan;
  plan.CopyInput(0, StridedView::Dense(dims), peeled.back());
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    const int64_t before = margins.before[axis];
    for (const StridedView& border :
         {peeled[axis].Sliced(axis, 0, before),
          peeled[axis].Sliced(axis, before + dims[axis], margins.after[axis])}) {
      HasPadValue(op) ? plan.FillFromInput(2, border) : plan.Fill(zero, border);
    }
  }
  return std::move(plan).Finish();
}

std::vector<prim::Array> LowerPad(const LoweringContext& op) {
  const Margins margins = Margins::Of(*op.input_value(1));
  const prim::Array value =
      HasPadValue(op) ? op.input(2) : op.builder().Scalar(op.output_dtype(), 0);
  return {op.builder().Pad(op.input(0), margins.before, margins.after, value)};
}

// The elements at each end that the mirror image leaves out.
int64_t SkippedByMirror(const AttrMap& attrs) { return attrs.String("mode") == "REFLECT" ? 1 : 0; }

absl::Status CheckMirror(const OpContext& op, const Shape& input, const Margins& margins) {
  const std::string& mode = op.attrs().String("mode");
  if (mode != "REFLECT" && mode != "SYMMETRIC") {
    return InvalidArgument("mode must be REFLECT or SYMMETRIC, not '", mode, "'");
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t widest = std::max(margins.before[axis], margins.after[axis]);
    if (widest > 0 && input[axis] != kUnknownDim &&
        widest > input[axis] - SkippedByMirror(op.attrs())) {
      return InvalidArgument("a padding of ", widest, " is more than ", mode,
                             " can mirror on axis ", axis, " of ", input.ToString());
    }
  }
  return absl::OkStatus();
}

absl::Status MirrorPadShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Margins margins, ReadMargins(op, 1, "paddings", op.input_shape(0).rank()));
  RETURN_IF_ERROR(CheckMirror(op, op.input_shape(0), margins));
  return SetPaddedShape(op, margins);
}

// What goes before and after `inside` along an axis.
std::pair<StridedView, StridedView> MirrorImages(const OpContext& op, const Margins& margins,
                                                 const StridedView& inside, int axis) {
  const int64_t skipped = SkippedByMirror(op.attrs());
  return {inside.Sliced(axis, margins.before[axis] - 1 + skipped, margins.before[axis], -1),
          inside.Sliced(axis, inside.dims[axis] - 1 - skipped, margins.after[axis], -1)};
}

// Grows the input axis by axis, so that corners mirror the borders that are already there.
absl::StatusOr<Kernel> MirrorPadKernel(const KernelSetup& op) {
  const Dims& dims = op.input_shape(0).dims();
  const Margins margins = Margins::Of(*op.input_value(1));
  const std::vector<StridedView> peeled = PeelMargins(op, margins);
  CopyPlan plan;
  plan.CopyInput(0, StridedView::Dense(dims), peeled.back());
  for (int axis = op.input_shape(0).rank() - 1; axis >= 0; --axis) {
    const auto [head, tail] = MirrorImages(op, margins, peeled[axis + 1], axis);
    const int64_t before = margins.before[axis];
    plan.CopyOutput(head, peeled[axis].Sliced(axis, 0, before));
    plan.CopyOutput(tail, peeled[axis].Sliced(axis, before + dims[axis], margins.after[axis]));
  }
  return std::move(plan).Finish();
}

// Each padded axis cuts every block in up to three.
std::vector<prim::Array> LowerMirrorPad(const LoweringContext& op) {
  constexpr size_t kMaxBlocks = 27;
  const Margins margins = Margins::Of(*op.input_value(1));
  std::vector<BlockMove> blocks = {
      {StridedView::Dense(op.input_shape(0).dims()), StridedView::Dense(op.output_shape().dims())}};
  for (int axis = 0; axis < op.output_shape().rank() && blocks.size() <= kMaxBlocks; ++axis) {
    for (const auto& [inside, to] : std::exchange(blocks, {})) {
      const auto [head, tail] = MirrorImages(op, margins, inside, axis);
      int64_t start = 0;
      for (const StridedView& from : {head, inside, tail}) {
        if (from.size() > 0) blocks.emplace_back(from, to.Sliced(axis, start, from.dims[axis]));
        start += from.dims[axis];
      }
    }
  }
  if (blocks.empty() || blocks.size() > kMaxBlocks) {
    op.builder().Refuse("mirroring along so many axes is not compiled");
    return {};
  }
  return {LowerMoves(op, blocks)};
}

absl::Status MirrorPadGradShape(OpContext& op) {
  const Shape& padded = op.input_shape(0);
  ASSIGN_OR_RETURN(const Margins margins, ReadMargins(op, 1, "paddings", padded.rank()));
  Dims dims(padded.rank(), kUnknownDim);
  for (int axis = 0; axis < padded.rank(); ++axis) {
    if (padded[axis] == kUnknownDim || margins.total(axis) == kUnknownDim) continue;
    dims[axis] = padded[axis] - margins.total(axis);
    if (dims[axis] >= 0) continue;
    return InvalidArgument("the paddings exceed axis ", axis, " of ", padded.ToString());
  }
  RETURN_IF_ERROR(CheckMirror(op, Shape(dims), margins));
  return SetOutputDims(op, dims);
}

// Axis by axis, adds each element of the borders to the one that it mirrors.
TensorsOr MirrorPadGrad(const AttrMap& attrs, const KernelArgs& args) {
  if (args.output().size() == 0) return std::vector{args.input(0).Reshaped(args.output().shape())};
  const Margins margins = Margins::Of(args.input(1));
  const int64_t skipped = SkippedByMirror(attrs);
  Tensor padded = args.input(0);
  for (int axis = 0; axis < padded.shape().rank(); ++axis) {
    if (margins.total(axis) == 0) continue;
    Dims dims = padded.shape().dims();
    const int64_t extent = std::exchange(dims[axis], args.output().shape()[axis]);
    const int64_t size = dims[axis];
    ASSIGN_OR_RETURN(Tensor folded, Zeros(padded.dtype(), dims));
    ASSIGN_OR_RETURN(const RowUpdate add, RowUpdate::Of(Update::kAdd, padded.dtype(),
                                                        Product(DimSpan(dims).subspan(axis + 1))));
    Dims rows(Product({Product(DimSpan(dims).first(axis)), extent}));
    for (int64_t row = 0; row < extent; ++row) {
      const int64_t i = row - margins.before[axis];
      rows[row] = i < 0 ? skipped - 1 - i : std::min(i, 2 * size - 1 - skipped - i);
    }
    for (size_t row = extent; row < rows.size(); ++row) rows[row] = rows[row - extent] + size;
    add.Scatter(folded, padded, rows, args.pool());
    padded = folded;
  }
  return std::vector{padded};
}

std::vector<prim::Array> LowerMirrorPadGrad(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const Margins margins = Margins::Of(*op.input_value(1));
  const int64_t skipped = SkippedByMirror(op.attrs());
  const prim::Array zero = b.Scalar(op.output_dtype(), 0);
  prim::Array padded = op.input(0);
  Dims dims = op.input_shape(0).dims();
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    const StridedView all = StridedView::Dense(dims);
    const int64_t size = dims[axis] = op.output_shape()[axis];
    const int64_t before = margins.before[axis];
    const int64_t after = margins.after[axis];
    prim::Array sum = b.View(padded, all.Sliced(axis, before, size));
    // Adds `count` elements, from `last` backwards, to those from `start` on.
    const auto fold = [&](int64_t last, int64_t count, int64_t start) {
      if (count == 0) return;
      Dims head(dims.size());
      Dims tail(dims.size());
      head[axis] = start;
      tail[axis] = size - start - count;
      const prim::Array border = b.View(padded, all.Sliced(axis, last, count, -1));
      const DType wide = WidenedFloat(sum.dtype);
      const prim::Array term = b.Convert(b.Pad(border, head, tail, zero), wide);
      sum = b.Convert(b.Binary(prim::Opcode::kAdd, b.Convert(sum, wide), term), sum.dtype);
    };
    fold(before - 1, before, skipped);
    fold(before + size + after - 1, after, size - skipped - after);
    padded = sum;
  }
  // The kernel's sums start from zero, which takes the sign from -0.
  b.RoundDifferently();
  return {padded};
}

}  // namespace

void RegisterPadOps(OpTable& ops) {
  ops.Add({.signature = R"(Pad(input: T, static paddings: Tpaddings) -> (output: T)
               {Tpaddings: type = int32})",
           .traits = kLinearDims | kFreeSizes,
           .shape = PadShape,
           .kernel = PadKernel,
           .lower = LowerPad});
  ops.Add({.signature = R"(PadV2(input: T, static paddings: Tpaddings, constant_values: T)
               -> (output: T) {Tpaddings: type = int32})",
           .traits = kLinearDims | kFreeSizes,
           .shape = PadShape,
           .kernel = PadKernel,
           .lower = LowerPad});
  ops.Add({.signature = R"(MirrorPad(input: T, static paddings: Tpaddings) -> (output: T)
               {Tpaddings: type = int32, mode: string})",
           .traits = kLinearDims,
           .shape = MirrorPadShape,
           .kernel = MirrorPadKernel,
           .lower = LowerMirrorPad});
  ops.Add({.signature = R"(MirrorPadGrad(input: T, static paddings: Tpaddings) -> (output: T)
               {Tpaddings: type = int32, mode: string})",
           .shape = MirrorPadGradShape,
           .kernel = AllocatingKernel(MirrorPadGrad),
           .lower = LowerMirrorPadGrad});
}

}  // namespace planish::array
