// Ops that deal the positions within each spatial block out to separate batch entries, and back.

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/copy_plan.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

// The space side is [batch, spatial..., rest...]. With its margins, each spatial axis holds a whole
// number of blocks. The batch side is [block... * batch, blocks..., rest...].
struct Blocking {
  int axes() const { return static_cast<int>(block.size()); }
  int64_t block_volume() const {
    return std::accumulate(block.begin(), block.end(), int64_t{1}, MultiplyDims);
  }

  Dims block;
  Margins margins;
};

// The older ops have square blocks on images. Nothing if the number of spatial axes is unknown.
absl::StatusOr<std::optional<Blocking>> ReadBlocking(const OpContext& op, const char* margins) {
  Blocking blocking;
  IntVector block;
  if (op.num_inputs() == 2) {
    const int64_t size = op.attrs().Int("block_size");
    if (size < 2) return InvalidArgument("block_size must be at least 2, not ", size);
    RETURN_IF_ERROR(CheckRank(op, 0, "the input", 4));
    block = {2, Dims{size, size}};
  } else {
    ASSIGN_OR_RETURN(block, ReadInts(op, 1, "block_shape"));
  }
  if (block.size == kUnknownDim) return std::nullopt;
  if (block.size >= op.input_shape(0).rank()) {
    return InvalidArgument(block.size, " block axes are too many for ",
                           op.input_shape(0).ToString());
  }
  if (block.values && std::ranges::any_of(*block.values, [](int64_t size) { return size < 1; })) {
    return InvalidArgument("block_shape must be positive");
  }
  blocking.block = block.values.value_or(Dims(block.size, kUnknownDim));
  ASSIGN_OR_RETURN(blocking.margins,
                   ReadMargins(op, op.num_inputs() - 1, margins, blocking.axes()));
  return blocking;
}

absl::Status SpaceToBatchShape(OpContext& op) {
  ASSIGN_OR_RETURN(const std::optional<Blocking> blocking, ReadBlocking(op, "paddings"));
  Dims dims = op.input_shape(0).dims();
  if (!blocking) return SetOutputDims(op, Dims(dims.size(), kUnknownDim));
  dims[0] = MultiplyDims(dims[0], blocking->block_volume());
  for (int i = 0; i < blocking->axes(); ++i) {
    const int64_t padded = AddDims(dims[i + 1], blocking->margins.total(i));
    ASSIGN_OR_RETURN(dims[i + 1], DivideDim(padded, blocking->block[i], "a padded size"));
  }
  return SetOutputDims(op, dims);
}

absl::Status BatchToSpaceShape(OpContext& op) {
  ASSIGN_OR_RETURN(const std::optional<Blocking> blocking, ReadBlocking(op, "crops"));
  Dims dims = op.input_shape(0).dims();
  if (!blocking) return SetOutputDims(op, Dims(dims.size(), kUnknownDim));
  ASSIGN_OR_RETURN(dims[0], DivideDim(dims[0], blocking->block_volume(), "the batch size"));
  for (int i = 0; i < blocking->axes(); ++i)
    dims[i + 1] = MultiplyDims(dims[i + 1], blocking->block[i]);
  RETURN_IF_ERROR(SetOutputDims(op, dims));  // Cropping must not hide an overflow.
  for (int i = 0; i < blocking->axes(); ++i) {
    int64_t& dim = dims[i + 1];
    const int64_t cropped = blocking->margins.total(i);
    if (dim != kUnknownDim && cropped > dim) {
      return InvalidArgument("can't crop ", cropped, " from a size of ", dim);
    }
    dim = dim == kUnknownDim || cropped == kUnknownDim ? kUnknownDim : dim - cropped;
  }
  return SetOutputDims(op, dims);
}

// Views of both sides with the same axes: [batch, blocks_1, block_1, blocks_2, block_2..., rest].
struct Correspondence {
  // Spatial axis i, within some blocks and some positions of each.
  Correspondence Narrowed(int i, int64_t first_block, int64_t blocks, int64_t first_position,
                          int64_t positions) const {
    const auto narrow = [&](const StridedView& view) {
      return view.Sliced(2 * i + 1, first_block, blocks)
          .Sliced(2 * i + 2, first_position, positions);
    };
    return {narrow(space), narrow(batch)};
  }

  // It includes the margins, where it points outside the tensor.
  StridedView space;
  StridedView batch;
};

Correspondence Correspond(const Blocking& blocking, DimSpan space_dims, DimSpan batch_dims) {
  const Dims space_strides = DenseStrides(space_dims);
  const Dims batch_strides = DenseStrides(batch_dims);
  const Dims position_strides = DenseStrides(blocking.block);
  Correspondence views;
  const auto add_axis = [&](int64_t dim, int64_t space_stride, int64_t batch_stride) {
    views.space.dims.push_back(dim);
    views.space.strides.push_back(space_stride);
    views.batch.strides.push_back(batch_stride);
  };
  add_axis(space_dims[0], space_strides[0], batch_strides[0]);
  for (int i = 0; i < blocking.axes(); ++i) {
    const int64_t stride = space_strides[i + 1];
    add_axis(batch_dims[i + 1], stride * blocking.block[i], batch_strides[i + 1]);
    add_axis(blocking.block[i], stride, position_strides[i] * space_dims[0] * batch_strides[0]);
    views.space.offset -= blocking.margins.before[i] * stride;
  }
  add_axis(space_strides[blocking.axes()], 1, 1);
  views.batch.dims = views.space.dims;
  return views;
}

// The parts of the correspondence that lie within the margins. Along each axis there are at most
// three: the end of a block, whole blocks, and the start of a block.
std::vector<Correspondence> InnerParts(const Blocking& blocking, DimSpan space_dims,
                                       DimSpan batch_dims) {
  if (Product(space_dims) == 0) return {};
  std::vector<Correspondence> parts = {Correspond(blocking, space_dims, batch_dims)};
  for (int i = 0; i < blocking.axes(); ++i) {
    const int64_t block = blocking.block[i];
    const int64_t end = blocking.margins.before[i] + space_dims[i + 1];
    std::vector<Correspondence> narrower;
    for (int64_t begin = blocking.margins.before[i]; begin < end;) {
      const int64_t positions = std::min(block - begin % block, end - begin);
      const int64_t blocks = positions == block ? (end - begin) / block : 1;
      for (const Correspondence& part : parts) {
        narrower.push_back(part.Narrowed(i, begin / block, blocks, begin % block, positions));
      }
      begin += blocks * positions;
    }
    parts = std::move(narrower);
  }
  return parts;
}

absl::StatusOr<Kernel> SpaceToBatchKernel(const KernelSetup& op) {
  const Dims& space = op.input_shape(0).dims();
  const Dims& batch = op.output_shape().dims();
  CopyPlan plan;
  if (Product(batch) > Product(space)) {
    ASSIGN_OR_RETURN(Tensor zero, ZeroOf(op.output_dtype()));
    plan.Fill(std::move(zero), StridedView::Dense(batch));
  }
  for (const Correspondence& part : InnerParts(**ReadBlocking(op, "paddings"), space, batch)) {
    plan.CopyInput(0, part.space, part.batch);
  }
  return std::move(plan).Finish();
}

absl::StatusOr<Kernel> BatchToSpaceKernel(const KernelSetup& op) {
  const Dims& batch = op.input_shape(0).dims();
  const Dims& space = op.output_shape().dims();
  CopyPlan plan;
  for (const Correspondence& part : InnerParts(**ReadBlocking(op, "crops"), space, batch)) {
    plan.CopyInput(0, part.batch, part.space);
  }
  return std::move(plan).Finish();
}

std::vector<prim::Array> LowerSpaceToBatch(const LoweringContext& op) {
  const Blocking blocking = **ReadBlocking(op, "paddings");
  const prim::Array& x = op.input(0);
  Dims before(x.rank(), 0);
  Dims after(x.rank(), 0);
  std::ranges::copy(blocking.margins.before, before.begin() + 1);
  std::ranges::copy(blocking.margins.after, after.begin() + 1);
  prim::Builder& builder = op.builder();
  const prim::Array padded = builder.Pad(x, before, after, builder.Scalar(x.dtype, 0));

  Dims order;
  for (int i = 0; i < blocking.axes(); ++i) order.push_back(2 * i + 2);
  order.push_back(0);
  for (int i = 0; i <= blocking.axes(); ++i) order.push_back(2 * i + 1);
  const Dims blocked = Correspond(blocking, x.shape(), op.output_shape().dims()).space.dims;
  return {builder.Transpose(prim::Builder::Reshape(padded, blocked), order)};
}

std::vector<prim::Array> LowerBatchToSpace(const LoweringContext& op) {
  const Blocking blocking = **ReadBlocking(op, "crops");
  const prim::Array& x = op.input(0);
  const Dims& space = op.output_shape().dims();
  Dims uncropped = space;
  for (int i = 0; i < blocking.axes(); ++i) uncropped[i + 1] += blocking.margins.total(i);
  StridedView crop = StridedView::Dense(uncropped);
  for (int i = 0; i < blocking.axes(); ++i) {
    crop = crop.Sliced(i + 1, blocking.margins.before[i], space[i + 1]);
  }
  prim::Builder& builder = op.builder();
  return {builder.View(builder.View(x, Correspond(blocking, uncropped, x.shape()).batch), crop)};
}

}  // namespace

void RegisterSpaceToBatchOps(OpTable& ops) {
  for (const char* signature : {
           R"(SpaceToBatchND(input: T, static block_shape: Tblock_shape, static paddings: Tpaddings)
               -> (output: T) {Tblock_shape: type = int32, Tpaddings: type = int32})",
           R"(SpaceToBatch(input: T, static paddings: Tpaddings) -> (output: T)
               {Tpaddings: type = int32, block_size: int})",
       }) {
    ops.Add({.signature = signature,
             .shape = SpaceToBatchShape,
             .kernel = SpaceToBatchKernel,
             .lower = LowerSpaceToBatch});
  }
  for (const char* signature : {
           R"(BatchToSpaceND(input: T, static block_shape: Tblock_shape, static crops: Tcrops)
               -> (output: T) {Tblock_shape: type = int32, Tcrops: type = int32})",
           R"(BatchToSpace(input: T, static crops: Tidx) -> (output: T)
               {block_size: int, Tidx: type = int32})",
       }) {
    ops.Add({.signature = signature,
             .shape = BatchToSpaceShape,
             .kernel = BatchToSpaceKernel,
             .lower = LowerBatchToSpace});
  }
}

}  // namespace planish::array
