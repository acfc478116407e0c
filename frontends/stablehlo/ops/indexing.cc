// Gathers and scatters of windows.

#include <algorithm>

#include "frontends/stablehlo/ops/combiner.h"
#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

// A gather's or a scatter's indices, as a start for each of some axes of the operand.
struct Starts {
  // The attributes name the operand's axes that are indexed, those that go with axes of the
  // indices, and those axes.
  Starts(const Call& call, const char* indexed, const char* batching, const char* index_batching) {
    const Expr given = Cast(call.input(1), DType::kInt64);
    const int rank = call.input().rank();
    const int64_t vector_axis = call.Int("index_vector_dim");
    const Expr vectors =
        vector_axis == given.rank() ? ExpandDims(given, -1) : MoveAxis(given, vector_axis, -1);
    sizes = Part(SizesOf(vectors), 0, vectors.rank() - 1);
    const Dims axes = call.AxesIn(indexed, rank);
    for (int64_t i = 0; i < std::ssize(axes); ++i)
      by_axis[axes[i]] =
          axes.size() == 1 ? Squeeze(vectors, {-1}) : Gather(vectors, call.emitter().Int(i), -1);
    batch_axes = call.AxesIn(batching, rank);
    const Dims sources = call.Ints(index_batching, batch_axes.size(), 0);
    for (size_t i = 0; i < sources.size(); ++i) {
      const int source = given.Axis(sources[i]) - (sources[i] > vector_axis ? 1 : 0);
      by_axis[batch_axes[i]] =
          Along(Iota(call.emitter(), SizeOf(given, sources[i])), source, vectors.rank() - 1);
    }
  }

  // That of the indices, without the axis of their vectors. Each start broadcasts to it.
  Sizes sizes;
  std::map<int64_t, Expr> by_axis;
  Dims batch_axes;
};

bool Contains(DimSpan axes, int64_t axis) { return std::ranges::count(axes, axis) > 0; }

// Axes are labelled by their number in the operand, or from its rank on by that in the indices.
Dims LabelsOfWindows(int rank, const Starts& starts, DimSpan window_axes, DimSpan positions) {
  Require(window_axes.size() == positions.size(), "its dimension numbers don't fit together");
  const auto count = static_cast<int>(positions.size() + starts.sizes.size());
  const Dims places = Concatenated(positions, OtherAxes(count, positions));
  const Dims labels = Concatenated(window_axes, Axes(rank, rank + std::ssize(starts.sizes)));
  Dims ordered;
  for (const int64_t index : PositionsIn(places, Axes(0, count))) {
    Require(index < std::ssize(labels), "its dimension numbers don't fit together");
    ordered.push_back(labels[index]);
  }
  return ordered;
}

// `x` with `count` more axes of size 1 at its end.
Expr WithTrailingAxes(Expr x, int64_t count) {
  return count == 0 || x.rank() == 0 ? x : Reshape(x, Joined(SizesOf(x), Sizes(count, 1)));
}

Expr GatherWindows(const Call& call, Expr slice_sizes) {
  Emitter& emitter = call.emitter();
  Expr x = call.input();
  const int rank = x.rank();
  const Sizes sizes = ElementsOf(Ensure(slice_sizes, {rank}));
  const Starts starts(call, "start_index_map", "operand_batching_dims",
                      "start_indices_batching_dims");
  const Dims dropped = Concatenated(call.AxesIn("collapsed_slice_dims", rank), starts.batch_axes);
  Dims picked;
  Dims picked_labels = Axes(rank, rank + std::ssize(starts.sizes));
  Sizes picked_sizes = starts.sizes;
  Expr rows = emitter.Int(0);
  for (int axis = 0; axis < rank; ++axis) {
    if (!starts.by_axis.contains(axis) && !Contains(dropped, axis)) {
      if (!emitter.IsSizeOf(slice_sizes, axis, call.input(), axis))
        x = Slice(x, axis, {0, sizes[axis]});
      continue;
    }
    const Size size = SizeOf(x, axis);
    Expr at = starts.by_axis.contains(axis) ? starts.by_axis.at(axis) : emitter.Int(0);
    at = WithTrailingAxes(Clamp(at, Like(at, 0), (size - sizes[axis]).In(emitter)),
                          std::ssize(picked_sizes) - std::ssize(starts.sizes));
    rows = picked.empty() ? at : rows * size.In(emitter) + at;
    picked.push_back(axis);
    if (Contains(dropped, axis)) continue;
    rows = WithTrailingAxes(rows, 1) + Iota(emitter, sizes[axis]);
    picked_labels.push_back(axis);
    picked_sizes.push_back(sizes[axis]);
  }
  // The picked axes are joined where the first of them is.
  const auto first = static_cast<int>(picked.empty() ? 0 : picked[0]);
  const Dims after = OtherAxes(rank, Concatenated(Axes(0, first), picked));
  x = MergeAxes(Transpose(x, Concatenated(Concatenated(Axes(0, first), picked), after)), first,
                first + static_cast<int>(picked.size()));
  const Dims labels = Concatenated(Concatenated(Axes(0, first), picked_labels), after);
  const Dims wanted =
      LabelsOfWindows(rank, starts, OtherAxes(rank, dropped), call.Ints("offset_dims"));
  return Transpose(Gather(x, BroadcastTo(rows, picked_sizes), first), PositionsIn(labels, wanted));
}

// A window that does not fit is dropped, into one more element at the end.
Expr ScatterWindows(const Call& call) {
  if (call.inputs().size() != 3) Refuse("several operands");
  Emitter& emitter = call.emitter();
  const Expr x = call.input();
  const int rank = x.rank();
  const Starts starts(call, "scatter_dims_to_operand_dims", "input_batching_dims",
                      "scatter_indices_batching_dims");
  const Dims window_axes =
      OtherAxes(rank, Concatenated(call.AxesIn("inserted_window_dims", rank), starts.batch_axes));
  const Dims labels = Concatenated(Axes(rank, rank + std::ssize(starts.sizes)), window_axes);
  const Expr updates = Transpose(
      call.input(2),
      PositionsIn(LabelsOfWindows(rank, starts, window_axes, call.Ints("update_window_dims")),
                  labels));
  Expr places = emitter.Int(0);
  Expr fits = Equal(places, 0);
  for (int axis = 0; axis < rank; ++axis) {
    const Expr start = starts.by_axis.contains(axis)
                           ? WithTrailingAxes(starts.by_axis.at(axis), std::ssize(window_axes))
                           : emitter.Int(0);
    places = places * SizeOf(x, axis).In(emitter) + start;
    Size extent = 1;
    if (Contains(window_axes, axis)) {
      const auto own = static_cast<int>(PositionsIn(labels, {axis})[0]);
      extent = SizeOf(updates, own);
      places = places + Along(Iota(emitter, extent), own, updates.rank());
    }
    fits = fits & (0 <= start) & (start <= (SizeOf(x, axis) - extent).In(emitter));
  }
  const Size count = ProductOf(SizesOf(x));
  places = Reshape(BroadcastTo(Select(fits, places, count.In(emitter)), SizesOf(updates)), {-1, 1});
  const Expr flat = Pad(Reshape(x, {count}), 0, {0, 1});
  const Combiner combiner = CombinerOf(call.region());
  if (combiner == Combiner::kOther) Refuse("its combiner");
  return Reshape(Slice(Scatter(combiner == Combiner::kReplace ? "Update" : NameOf(combiner), flat,
                               places, Reshape(updates, {-1})),
                       0, {0, count}),
                 SizesOf(x));
}

}  // namespace

Translations IndexingOps() {
  return {
      {"dynamic_gather", [](const Call& call) { return GatherWindows(call, call.input(2)); }},
      {"gather",
       [](const Call& call) {
         return GatherWindows(call, call.emitter().Ints(call.Ints("slice_sizes")));
       }},
      {"scatter", ScatterWindows},
  };
}

}  // namespace planish::stablehlo
