// Moving the elements of expressions. An axis may be negative, and counts from the back then.
#pragma once

#include "frontends/emit/arithmetic.h"
#include "frontends/emit/sizes.h"

namespace planish::emit {

// Says what the shape rules can't know. A run checks it.
Expr Ensure(Expr x, const Shape& shape);

Expr Reshape(Expr x, const Sizes& sizes);
Expr ExpandDims(Expr x, int64_t axis);
Expr Squeeze(Expr x, DimSpan axes);
// A vector as a tensor of this rank, in which it lies along `axis`. A scalar stays.
Expr Along(Expr vector, int axis, int rank);
// Makes `parts` of one axis, and one axis of those from `first` up to `end`.
Expr SplitAxis(Expr x, int64_t axis, const Sizes& parts);
Expr MergeAxes(Expr x, int first, int end);

// Axis i of the result is axis permutation[i].
Expr Transpose(Expr x, DimSpan permutation);
Expr MoveAxis(Expr x, int64_t from, int64_t to);
Expr Reverse(Expr x, DimSpan axes);

Expr BroadcastTo(Expr x, const Sizes& sizes);
inline Expr Zeros(Expr like, const Sizes& sizes) { return BroadcastTo(Like(like, 0), sizes); }
// 0, 1, ... below `count`.
Expr Iota(Emitter& emitter, const Size& count, DType dtype = DType::kInt64);

Expr Concat(const Exprs& parts, int64_t axis);
Expr Stack(const Exprs& parts, int64_t axis);
Exprs Split(Expr x, int64_t axis, int64_t count);
Exprs Split(Expr x, int64_t axis, const Sizes& sizes);

// As a slice in Python. A bound that is left out means "to the end".
struct Span {
  std::optional<Size> start;
  std::optional<Size> stop;
  Size step = 1;
};
// One for each of the first axes.
Expr Slice(Expr x, const std::vector<Span>& spans);
Expr Slice(Expr x, int64_t axis, const Span& span);

// What goes before and after the elements of an axis. A negative amount takes some away.
struct Margin {
  Size before;
  Size after;
};
using Margins = std::vector<Margin>;
// With zeros if there is no `filler`.
Expr Pad(Expr x, const Margins& margins, Expr filler = {});
Expr Pad(Expr x, int64_t axis, const Margin& margin, Expr filler = {});
// Puts `gap` fillers between each two elements.
Expr Dilate(Expr x, int axis, const Size& gap, Expr filler);

Expr Gather(Expr x, Expr indices, int64_t axis, int64_t batch_axes = 0);
// Combines rows of `x` with `updates`. `how` is "Update", or a reduction's name. The last axis of
// `places` has their coordinates.
Expr Scatter(absl::string_view how, Expr x, Expr places, Expr updates);
// The first `count` positions along the last axis, in order of their elements. It is stable.
Expr Ranking(Expr x, const Size& count, bool largest_first);

}  // namespace planish::emit
