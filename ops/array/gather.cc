// Ops that pick slices of a tensor by index.

#include <algorithm>
#include <optional>
#include <vector>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/array/indices.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/row_update.h"

namespace planish::array {
namespace {

// A slice lies anywhere, so reading it starts with a cache miss.
constexpr double kNanosecondsPerSlice = 4;

// [batch, outer, choices, inner] gives [batch, outer, picks, inner], by [batch, picks] choices.
struct Picking {
  int64_t batch, outer, choices, picks, inner;

  int64_t output_size() const { return Product({batch, outer, picks, inner}); }
  int64_t choices_bytes() const {
    return output_size() == 0 ? 0 : Product({batch, picks, sizeof(int64_t)});
  }
};

template <typename T>
void CopySlices(const Picking picking, const int64_t* chosen, const T* params, T* output,
                int64_t begin, int64_t end) {
  for (int64_t plane = begin / picking.picks; plane * picking.picks < end; ++plane) {
    const T* from = params + plane * picking.choices * picking.inner;
    const int64_t* choices = chosen + plane / picking.outer * picking.picks;
    const int64_t first = plane * picking.picks;
    const int64_t stop = std::min(end - first, picking.picks);
    for (int64_t pick = std::max<int64_t>(begin - first, 0); pick < stop; ++pick) {
      T* to = output + (first + pick) * picking.inner;
      if (choices[pick] == kNoRow) {
        std::fill_n(to, picking.inner, T{});
      } else if (picking.inner == 1) {
        *to = from[choices[pick]];
      } else {
        std::copy_n(from + choices[pick] * picking.inner, picking.inner, to);
      }
    }
  }
}

// The kernel's scratch holds the choices, which `choose(indices, choices)` checks and writes.
template <typename Choose>
Kernel PickingKernel(const Picking& picking, const Choose& choose) {
  // As in TensorFlow, the indices of an empty result are not checked.
  if (picking.output_size() == 0) return {[](const KernelArgs&) { return absl::OkStatus(); }};
  const auto run = [=](const KernelArgs& args) {
    auto* chosen = reinterpret_cast<int64_t*>(args.scratch());
    RETURN_IF_ERROR(choose(args.input(1), chosen));
    VisitStorageType(args.output().dtype(), [&]<typename T>(const T&) {
      const double cost =
          kNanosecondsPerSlice + kCopyNanosecondsPerByte * sizeof(T) * picking.inner;
      args.pool().ParallelFor(picking.output_size() / picking.inner, cost,
                              [&](int64_t begin, int64_t end) {
                                CopySlices(picking, chosen, args.input(0).data<T>(),
                                           args.output().mutable_data<T>(), begin, end);
                              });
    });
    return absl::OkStatus();
  };
  return {run, picking.choices_bytes()};
}

// Widens the indices, and guards that each lies below its entry of `limits`, which broadcast.
prim::Array GuardedIndices(prim::Builder& builder, const prim::Array& indices, DimSpan limits) {
  using prim::Opcode;
  prim::Array wide = builder.Convert(indices, DType::kInt64);
  const prim::Array limit = builder.Constant(Tensor::Vector(limits));
  builder.Guard(builder.Binary(Opcode::kAnd, builder.Binary(Opcode::kLessEqual, 0, wide),
                               builder.Binary(Opcode::kLess, wide, limit)));
  return wide;
}

// The older Gather has neither an axis nor batch axes.
bool HasAxis(const OpContext& op) { return op.num_inputs() == 3; }

int64_t BatchAxes(const OpContext& op) {
  const int64_t count = HasAxis(op) ? op.attrs().Int("batch_dims") : 0;
  return count < 0 ? count + op.input_shape(1).rank() : count;
}

absl::Status GatherShape(OpContext& op) {
  RETURN_IF_ERROR(CheckIndexType(op.input_dtype(1), "indices"));
  RETURN_IF_ERROR(CheckMinRank(op, 0, "params", 1));
  const Shape& params = op.input_shape(0);
  const Shape& indices = op.input_shape(1);
  std::optional<int> axis = 0;
  if (HasAxis(op)) {
    ASSIGN_OR_RETURN(axis, ReadAxis(op, 2, params.rank()));
  }
  const int64_t batch_axes = BatchAxes(op);
  if (batch_axes < 0 || batch_axes > std::min(indices.rank(), axis.value_or(params.rank() - 1))) {
    return InvalidArgument("batch_dims ", op.attrs().Int("batch_dims"),
                           " must exceed neither the axis nor the rank of the indices");
  }
  if (!axis)
    return SetOutputDims(op, Dims(params.rank() - 1 + indices.rank() - batch_axes, kUnknownDim));

  const DimSpan from = params.dims();
  const DimSpan by = indices.dims();
  const std::optional<Shape> batch =
      Shape(from.first(batch_axes)).MergedWith(Shape(by.first(batch_axes)));
  if (!batch) {
    return InvalidArgument("params ", params.ToString(), " and indices ", indices.ToString(),
                           " differ in their batch axes");
  }
  Dims dims = batch->dims();
  dims.insert(dims.end(), from.begin() + batch_axes, from.begin() + *axis);
  dims.insert(dims.end(), by.begin() + batch_axes, by.end());
  dims.insert(dims.end(), from.begin() + *axis + 1, from.end());
  return SetOutputDims(op, dims);
}

int GatherAxis(const OpContext& op) {
  return HasAxis(op) ? WrapAxis(op.input_value(2)->IntAt(0), op.input_shape(0).rank()) : 0;
}

Picking GatherPicking(const OpContext& op) {
  const DimSpan params = op.input_shape(0).dims();
  const int axis = GatherAxis(op);
  const int64_t batch_axes = BatchAxes(op);
  return {.batch = Product(params.first(batch_axes)),
          .outer = Product(params.first(axis).subspan(batch_axes)),
          .choices = params[axis],
          .picks = Product(DimSpan(op.input_shape(1).dims()).subspan(batch_axes)),
          .inner = Product(params.subspan(axis + 1))};
}

absl::StatusOr<Kernel> GatherKernel(const KernelSetup& op) {
  const Picking picking = GatherPicking(op);
  return PickingKernel(picking, [limit = picking.choices](const Tensor& indices, int64_t* chosen) {
    VisitType(kIndexTypes, indices.dtype(),
              [&]<typename T>(T) { std::ranges::copy(indices.values<T>(), chosen); });
    return Indices(indices).CheckBelow(limit, "indices");
  });
}

std::vector<prim::Array> LowerGather(const LoweringContext& op) {
  using prim::Builder;
  Builder& builder = op.builder();
  if (BatchAxes(op) == 0) return {builder.Gather(op.input(0), op.input(1), GatherAxis(op))};
  builder.Fixed(Joined(op.input(0).dims, op.input(1).dims));
  const auto [batch, outer, choices, picks, inner] = GatherPicking(op);
  // The batch entries' choices become one list, in which each entry has its own start.
  Dims starts(batch);
  for (int64_t i = 0; i < batch; ++i) starts[i] = i * choices;
  const prim::Array indices = builder.Binary(
      prim::Opcode::kAdd,
      GuardedIndices(builder, Builder::Reshape(op.input(1), {batch, picks}), {choices}),
      builder.Constant(Tensor::Of<int64_t>({batch, 1}, starts)));
  const prim::Array params = builder.Transpose(
      Builder::Reshape(op.input(0), {batch, outer, choices, inner}), {1, 0, 2, 3});
  const prim::Array picked =
      builder.Gather(Builder::Reshape(params, {outer, batch * choices, inner}), indices, 1);
  return {builder.Transpose(picked, {1, 0, 2, 3})};
}

absl::Status GatherNdShape(OpContext& op) {
  RETURN_IF_ERROR(IgnoresBadIndices(op.attrs()).status());
  RETURN_IF_ERROR(CheckIndexType(op.input_dtype(1), "indices"));
  RETURN_IF_ERROR(CheckMinRank(op, 0, "params", 1));
  RETURN_IF_ERROR(CheckMinRank(op, 1, "indices", 1));
  const Shape& params = op.input_shape(0);
  Dims dims = op.input_shape(1).dims();
  const int64_t depth = dims.back();
  if (depth == kUnknownDim) return absl::OkStatus();
  if (depth > params.rank())
    return InvalidArgument(depth, " coordinates are too many for ", params.ToString());
  dims.pop_back();
  dims.insert(dims.end(), params.dims().begin() + depth, params.dims().end());
  return SetOutputDims(op, dims);
}

// The sizes of the axes that the coordinates index.
Dims IndexedDims(const OpContext& op) {
  const Dims& params = op.input_shape(0).dims();
  return {params.begin(), params.begin() + op.input_shape(1).dims().back()};
}

Picking GatherNdPicking(const OpContext& op) {
  const DimSpan indices = op.input_shape(1).dims();
  return {.batch = 1,
          .outer = 1,
          .choices = Product(IndexedDims(op)),
          .picks = Product(indices.first(indices.size() - 1)),
          .inner = Product(DimSpan(op.input_shape(0).dims()).subspan(indices.back()))};
}

absl::StatusOr<Kernel> GatherNdKernel(const KernelSetup& op) {
  const Picking picking = GatherNdPicking(op);
  const Dims limits = IndexedDims(op);
  const bool ignores_bad = *IgnoresBadIndices(op.attrs());
  return PickingKernel(picking, [=](const Tensor& indices, int64_t* chosen) {
    const Indices tuples(indices);
    if (tuples.Flatten(limits, absl::MakeSpan(chosen, picking.picks)) || ignores_bad)
      return absl::OkStatus();
    const DimSpan dims = indices.shape().dims();
    return tuples.CheckWithin(dims.first(dims.size() - 1), limits);
  });
}

std::vector<prim::Array> LowerGatherNd(const LoweringContext& op) {
  prim::Builder& builder = op.builder();
  if (*IgnoresBadIndices(op.attrs())) builder.Refuse("ignoring bad indices is not compiled");
  const Picking picking = GatherNdPicking(op);
  const Dims limits = IndexedDims(op);
  const prim::Array terms =
      builder.Binary(prim::Opcode::kMul, GuardedIndices(builder, op.input(1), limits),
                     builder.Constant(Tensor::Vector<int64_t>(DenseStrides(limits))));
  const prim::Array choices = builder.Reduce(prim::Opcode::kAdd, terms, {terms.rank() - 1});
  return {builder.Gather(prim::Builder::Reshape(op.input(0), {picking.choices, picking.inner}),
                         choices, 0)};
}

}  // namespace

void RegisterGatherOps(OpTable& ops) {
  for (const char* signature : {
           R"(Gather(params: Tparams, indices: Tindices) -> (output: Tparams)
               {validate_indices: bool = true})",
           R"(GatherV2(params: Tparams, indices: Tindices, static axis: Taxis) -> (output: Tparams)
               {batch_dims: int = 0})",
       }) {
    ops.Add({.signature = signature,
             .traits = kMovesElements | kLinearDims | kFreeSizes,
             .shape = GatherShape,
             .kernel = GatherKernel,
             .lower = LowerGather});
  }
  ops.Add({.signature = R"(GatherNd(params: Tparams, indices: Tindices) -> (output: Tparams)
               {bad_indices_policy: string = ""})",
           .shape = GatherNdShape,
           .kernel = GatherNdKernel,
           .lower = LowerGatherNd});
}

}  // namespace planish::array
