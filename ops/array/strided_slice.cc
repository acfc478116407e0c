// StridedSlice: NumPy's basic indexing, with one entry of each vector and mask for each index.

#include "ops/array/strided_slice.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/inference.h"
#include "ops/array/copy_plan.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

constexpr int64_t kMaxEntries = 31;  // The masks have 32 bits, and TensorFlow keeps one.

// What is taken from one axis of the input. The count may be unknown.
struct AxisRange {
  int64_t begin = 0;
  int64_t count = kUnknownDim;
  int64_t step = 1;
  // The index that it comes from, unless that is an ellipsis.
  std::optional<int64_t> entry;
};

struct Indexing {
  absl::InlinedVector<AxisRange, 5> ranges;
  Dims output_dims;
};

// One index of the expression. A bound that its mask leaves open lies beyond either end.
struct Entry {
  enum class Kind { kRange, kSingle, kNewAxis, kEllipsis };

  Kind kind = Kind::kRange;
  std::optional<int64_t> begin;
  std::optional<int64_t> end;
  std::optional<int64_t> step;
};

Entry ReadEntry(const OpContext& op, int64_t index) {
  const auto is_set = [&](const char* mask) { return (op.attrs().Int(mask) >> index & 1) != 0; };
  const auto read = [&](int input) -> std::optional<int64_t> {
    if (op.input_value(input) == nullptr) return std::nullopt;
    return op.input_value(input)->IntAt(index);
  };
  if (is_set("ellipsis_mask")) return {Entry::Kind::kEllipsis};
  if (is_set("new_axis_mask")) return {Entry::Kind::kNewAxis};
  Entry entry{Entry::Kind::kRange, read(1), read(2), read(3)};
  if (is_set("shrink_axis_mask")) {
    entry.kind = Entry::Kind::kSingle;
  } else if (entry.step) {
    using Limits = std::numeric_limits<int64_t>;
    if (is_set("begin_mask")) entry.begin = *entry.step > 0 ? Limits::min() : Limits::max();
    if (is_set("end_mask")) entry.end = *entry.step > 0 ? Limits::max() : Limits::min();
  }
  return entry;
}

absl::StatusOr<AxisRange> ResolveSingle(const Entry& entry, int64_t dim) {
  if (entry.step.value_or(1) <= 0) return InvalidArgument("a single index needs a positive stride");
  if (!entry.begin || dim == kUnknownDim) return AxisRange{.count = 1};
  const int64_t index = *entry.begin;
  if (index < -dim || index >= dim) return InvalidArgument("index ", index, " is out of range");
  return AxisRange{index < 0 ? index + dim : index, 1};
}

absl::StatusOr<AxisRange> ResolveRange(const Entry& entry, int64_t dim) {
  if (entry.step == 0) return InvalidArgument("the stride must not be 0");
  if (!entry.begin || !entry.end || !entry.step || dim == kUnknownDim) return AxisRange{};
  const int64_t step = *entry.step;
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto clamp = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + dim : bound, lowest, lowest + dim);
  };
  const int64_t begin = clamp(*entry.begin);
  const int64_t distance = clamp(*entry.end) - begin;
  if (step > 0 ? distance <= 0 : distance >= 0) return AxisRange{.count = 0};
  return AxisRange{begin, (distance + (step > 0 ? -1 : 1)) / step + 1, step};
}

absl::StatusOr<Indexing> Resolve(const OpContext& op, const Shape& input, int64_t entry_count) {
  using Kind = Entry::Kind;
  std::vector<Entry> entries;
  entries.reserve(entry_count + 1);
  for (int64_t i = 0; i < entry_count; ++i) entries.push_back(ReadEntry(op, i));
  if (std::ranges::count(entries, Kind::kEllipsis, &Entry::kind) == 0) {
    entries.push_back({Kind::kEllipsis});
  }
  const int64_t indexed =
      std::ssize(entries) - 1 - std::ranges::count(entries, Kind::kNewAxis, &Entry::kind);
  if (indexed > input.rank()) {
    return InvalidArgument(indexed, " indices are too many for ", input.ToString());
  }

  Indexing indexing;
  for (const Entry& entry : entries) {
    const int axis = static_cast<int>(indexing.ranges.size());
    if (entry.kind == Kind::kNewAxis) {
      indexing.output_dims.push_back(1);
    } else if (entry.kind == Kind::kEllipsis) {
      for (const int64_t dim : DimSpan(input.dims()).subspan(axis, input.rank() - indexed)) {
        indexing.ranges.push_back({.count = dim});
        indexing.output_dims.push_back(dim);
      }
    } else {
      const bool is_single = entry.kind == Kind::kSingle;
      const auto range = (is_single ? ResolveSingle : ResolveRange)(entry, input[axis]);
      if (!range.ok()) return WithContext(range.status(), "axis ", axis, " of ", input.ToString());
      indexing.ranges.emplace_back(*range).entry = &entry - entries.data();
      if (!is_single) indexing.output_dims.push_back(range->count);
    }
  }
  return indexing;
}

// The shape of what inputs 1 to 3 select from `whole`.
absl::StatusOr<Shape> SlicedShape(const OpContext& op, const Shape& whole) {
  ASSIGN_OR_RETURN(const IntVector begin, ReadInts(op, 1, "begin"));
  ASSIGN_OR_RETURN(const IntVector end, ReadInts(op, 2, "end", begin.size));
  ASSIGN_OR_RETURN(const IntVector strides, ReadInts(op, 3, "strides", end.size));
  if (std::popcount(static_cast<uint64_t>(op.attrs().Int("ellipsis_mask"))) > 1) {
    return InvalidArgument("there may be only one ellipsis");
  }
  if (strides.size > kMaxEntries) {
    return InvalidArgument(strides.size, " indices are over the limit of ", kMaxEntries);
  }
  if (strides.size == kUnknownDim || !whole.has_rank()) return Shape::Unranked();
  ASSIGN_OR_RETURN(const Indexing indexing, Resolve(op, whole, strides.size));
  return Shape(indexing.output_dims);
}

// It has the axes of `whole`, so it differs from SlicedShape in axes of size 1.
StridedView SliceView(const OpContext& op, const Shape& whole) {
  const Indexing indexing = *Resolve(op, whole, op.input_shape(1)[0]);
  StridedView view = StridedView::Dense(whole.dims());
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const AxisRange& range = indexing.ranges[axis];
    view = view.Sliced(axis, range.begin, range.count, range.step);
  }
  return view;
}

absl::Status StridedSliceShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Shape slice, SlicedShape(op, op.input_shape(0)));
  return slice.has_rank() ? SetOutputDims(op, slice.dims()) : absl::OkStatus();
}

// For an axis whose size or bounds are free.
SymView SlicedFreely(const ViewContext& op, const SymView& view, int axis, int64_t index,
                     const SymDims& bounds) {
  const Entry entry = ReadEntry(op, index);
  const SymInt& dim = view.dims[axis];
  const auto wrapped = [&](SymInt bound) {
    // No axis is so long, and sums with the extreme bounds would saturate.
    constexpr int64_t kFar = int64_t{1} << 58;
    if (bound.is_constant()) bound = std::clamp(bound.typical(), -kFar, kFar);
    return op.AssumeAtMost(0, bound) ? bound : bound + dim;
  };
  const auto clamped = [&](const SymInt& bound) -> SymInt {
    return !op.AssumeAtMost(0, bound) ? 0 : op.AssumeAtMost(bound, dim) ? bound : dim;
  };
  if (entry.kind == Entry::Kind::kSingle) {
    const SymInt position = wrapped(bounds[0]);
    op.AssumeAtMost(0, position);
    op.AssumeAtMost(position + 1, dim);
    return view.Sliced(axis, position, 1);
  }
  // No polynomial counts longer steps.
  if (entry.step != 1) {
    for (const SymInt& size : Joined(bounds, {dim})) op.Fixed(size);
  }
  const auto is_open = [&](const char* mask) { return (op.attrs().Int(mask) >> index & 1) != 0; };
  const SymInt begin = is_open("begin_mask") ? 0 : clamped(wrapped(bounds[0]));
  const SymInt end = is_open("end_mask") ? dim : clamped(wrapped(bounds[1]));
  return view.Sliced(axis, begin, op.AssumeAtMost(begin, end) ? end - begin : 0);
}

std::vector<SymView> StridedSliceViews(const ViewContext& op, const SymView& input) {
  const Indexing indexing = *Resolve(op, op.input_shape(0), op.input_shape(1)[0]);
  const SymDims begins = op.Sizes(1);
  const SymDims ends = op.Sizes(2);
  for (const SymInt& step : op.Sizes(3)) op.Fixed(step);
  SymView view = input;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const auto& [begin, count, step, entry] = indexing.ranges[axis];
    if (!entry) continue;
    const SymDims bounds = {begins[*entry], ends[*entry]};
    view = bounds.is_constant() && input.dims[axis].is_constant()
               ? view.Sliced(axis, begin, count, step)
               : SlicedFreely(op, view, axis, *entry, bounds);
  }
  return {view};
}

constexpr int kValueInput = 4;

absl::Status GradShape(OpContext& op) {
  RETURN_IF_ERROR(CheckRank(op, 0, "shape", 1));
  ASSIGN_OR_RETURN(const Shape whole, ReadShape(op, 0, "shape"));
  if (whole.has_rank()) RETURN_IF_ERROR(SetOutputDims(op, whole.dims()));
  ASSIGN_OR_RETURN(const Shape slice, SlicedShape(op, whole));
  if (slice.IsCompatibleWith(op.input_shape(kValueInput))) return absl::OkStatus();
  return InvalidArgument("dy must have the slice's shape ", slice.ToString(), ", not ",
                         op.input_shape(kValueInput).ToString());
}

absl::StatusOr<Kernel> GradKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(Tensor zero, ZeroOf(op.output_dtype()));
  const StridedView slice = SliceView(op, op.output_shape());
  CopyPlan plan;
  plan.Fill(std::move(zero), StridedView::Dense(op.output_shape().dims()));
  plan.CopyInput(kValueInput, StridedView::Dense(slice.dims), slice);
  return std::move(plan).Finish();
}

// As in NumPy, the value may have more axes than the slice, if they have size 1.
absl::Status CheckAssignment(const OpContext& op, const Shape& whole) {
  ASSIGN_OR_RETURN(const Shape slice, SlicedShape(op, whole));
  const Shape& value = op.input_shape(kValueInput);
  for (int back = 1; slice.has_rank() && back <= value.rank(); ++back) {
    const int64_t dim = value[value.rank() - back];
    const int64_t wanted = back <= slice.rank() ? slice[slice.rank() - back] : 1;
    if (dim == 1 || Shape{dim}.IsCompatibleWith({wanted})) continue;
    return InvalidArgument("can't broadcast ", value.ToString(), " to the slice's shape ",
                           slice.ToString());
  }
  return absl::OkStatus();
}

StridedView WithoutUnitAxes(const StridedView& view) {
  StridedView result{.offset = view.offset};
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.dims[axis] == 1) continue;
    result.dims.push_back(view.dims[axis]);
    result.strides.push_back(view.strides[axis]);
  }
  return result;
}

// Views of the value and of the whole, with equal dims.
std::pair<StridedView, StridedView> AssignmentViews(const OpContext& op, const Shape& whole) {
  const Shape slice = *SlicedShape(op, whole);
  const DimSpan value = op.input_shape(kValueInput).dims();
  const DimSpan kept = value.last(std::min(value.size(), slice.dims().size()));
  return {WithoutUnitAxes(StridedView::Dense(kept).BroadcastTo(slice.dims())),
          WithoutUnitAxes(SliceView(op, whole))};
}

absl::Status UpdateShape(OpContext& op) {
  RETURN_IF_ERROR(CheckAssignment(op, op.input_shape(0)));
  return UnchangedShape(op);
}

absl::StatusOr<Kernel> UpdateKernel(const KernelSetup& op) {
  const StridedView whole = StridedView::Dense(op.output_shape().dims());
  const auto [value, slice] = AssignmentViews(op, op.output_shape());
  CopyPlan plan;
  plan.CopyInput(0, whole, whole);
  plan.CopyInput(kValueInput, value, slice);
  return std::move(plan).Finish();
}

std::string SlicingSignature(const char* name, const char* first_input, const char* more_inputs) {
  return absl::StrCat(name, "(", first_input,
                      ", static begin: Index, static end: Index, static strides: Index",
                      more_inputs, ") -> (output: T)", kSliceMaskAttrs);
}

}  // namespace

absl::Status AssignStridedSlice(const AttrMap& attrs, const KernelArgs& args, Tensor& target) {
  const Tensor& value = args.input(kValueInput);
  if (value.dtype() != target.dtype()) {
    return InvalidArgument("a value of ", DTypeName(value.dtype()), " does not fit a tensor of ",
                           DTypeName(target.dtype()));
  }
  const OperandList operands = OperandsOf(args.inputs());
  const OpContext op(attrs, operands, {});
  RETURN_IF_ERROR(CheckAssignment(op, target.shape()));
  const auto [from, to] = AssignmentViews(op, target.shape());
  if (to.size() > 0) StridedCopy(from, to).Run(value, target, &args.pool());
  return absl::OkStatus();
}

void RegisterStridedSliceOps(OpTable& ops) {
  Add(ops, {.signature = SlicingSignature("StridedSlice", "input: T", ""),
            .traits = kFreeOperands,
            .shape = StridedSliceShape,
            .free_views = StridedSliceViews});
  ops.Add({.signature = SlicingSignature("StridedSliceGrad", "static shape: Index", ", dy: T"),
           .traits = kAcceptsUnranked,
           .shape = GradShape,
           .kernel = GradKernel});
  ops.Add({.signature = SlicingSignature("TensorStridedSliceUpdate", "input: T", ", value: T"),
           .shape = UpdateShape,
           .kernel = UpdateKernel});
}

}  // namespace planish::array
