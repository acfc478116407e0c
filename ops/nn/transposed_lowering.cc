// Along an axis of stride s, write an index into the padded image as cell * s + phase. Only the
// taps phase + t * s reach it, from the positions cell - t. So each phase is an ordinary
// convolution of stride 1 with its own share of the filter, and no product is spent on the zeros
// that spreading the gradient out would insert. Phases with equally many taps read the same
// positions, which makes them further output channels of one convolution, and an axis has at most
// two such bundles.

#include "ops/nn/transposed_lowering.h"

#include <algorithm>
#include <vector>

namespace planish {
namespace {

using prim::Array;
using prim::Builder;

// Consecutive phases of an axis that have the same number of taps.
struct Bundle {
  int64_t first_phase;
  int64_t phases;
  int64_t taps;
};

class TransposedLowering {
 public:
  TransposedLowering(Builder& builder, const Convolution& conv, const Array& filter)
      : b_(builder),
        conv_(conv),
        window_(conv.geometry.window),
        axes_(static_cast<int>(window_.sizes.size())),
        filter_(filter) {}

  Array Lower(const Array& gradient) {
    Dims before(axes_ + 2, 0);
    Dims after(axes_ + 2, 0);
    for (int axis = 0; axis < axes_; ++axis) {
      const int64_t stride = window_.strides[axis];
      const int64_t first_cell = window_.padding_before[axis] / stride;
      const int64_t end_cell =
          CeilDiv(window_.padding_before[axis] + conv_.geometry.input[axis], stride);
      const int64_t reach = Reach(axis, CeilDiv(window_.sizes[axis], stride));
      before[axis + 1] = std::max<int64_t>(reach - first_cell, 0);
      after[axis + 1] = std::max<int64_t>(end_cell - conv_.geometry.output[axis], 0);
      first_cells_.push_back(first_cell + before[axis + 1]);
      cells_.push_back(end_cell - first_cell);
    }
    gradient_ = b_.Pad(gradient, before, after, b_.Scalar(gradient.dtype, 0));
    return Crop(AllPhases({}));
  }

 private:
  // How far before a cell lies the first position that reaches it.
  int64_t Reach(int axis, int64_t taps) const { return (taps - 1) * window_.dilations[axis]; }

  // [batch, (cells, phases)..., channels]
  Dims InterleavedDims(absl::Span<const Bundle> bundles) const {
    Dims dims = {conv_.geometry.batch};
    for (int axis = 0; axis < axes_; ++axis) {
      dims.insert(dims.end(), {cells_[axis], bundles[axis].phases});
    }
    dims.push_back(conv_.geometry.channels);
    return dims;
  }

  // The chosen bundles of the first axes, with every phase of the others.
  Array AllPhases(std::vector<Bundle> chosen) {
    const int axis = static_cast<int>(chosen.size());
    if (axis == axes_) return Convolve(chosen);
    const int64_t stride = window_.strides[axis];
    const int64_t taps = window_.sizes[axis] / stride;
    const int64_t spare = window_.sizes[axis] % stride;
    std::vector<Array> parts;
    chosen.emplace_back();
    for (const Bundle& bundle : {Bundle{0, spare, taps + 1}, Bundle{spare, stride - spare, taps}}) {
      chosen.back() = bundle;
      if (bundle.phases > 0) parts.push_back(AllPhases(chosen));
    }
    return b_.Concat(parts, 2 * axis + 2);
  }

  Array Convolve(absl::Span<const Bundle> bundles) {
    const Dims interleaved = InterleavedDims(bundles);
    if (std::ranges::count(bundles, 0, &Bundle::taps) > 0) {
      return b_.Broadcast(b_.Scalar(filter_.dtype, 0), interleaved);
    }
    prim::Window window{{}, Dims(axes_, 1), window_.dilations, Dims(axes_, 0), Dims(axes_, 0)};
    StridedView positions = StridedView::Dense(gradient_.shape());
    for (int axis = 0; axis < axes_; ++axis) {
      const int64_t reach = Reach(axis, bundles[axis].taps);
      positions = positions.Sliced(axis + 1, first_cells_[axis] - reach, cells_[axis] + reach);
      window.sizes.push_back(bundles[axis].taps);
    }
    const Array sums = b_.Conv(b_.View(gradient_, positions), FilterOf(bundles), window);

    // The sums are [batch, cells..., groups, phases..., group_depth].
    SymDims dims(sums.dims.begin(), sums.dims.end() - 1);
    dims.push_back(conv_.groups());
    Dims order = {0};
    for (int axis = 0; axis < axes_; ++axis) {
      order.insert(order.end(), {axis + 1, std::ssize(dims)});
      dims.push_back(bundles[axis].phases);
    }
    order.insert(order.end(), {axes_ + 1, std::ssize(dims)});
    dims.push_back(conv_.group_depth);
    return Builder::Reshape(b_.Transpose(Builder::Reshape(sums, dims), order), interleaved);
  }

  // [taps reversed..., outputs of a group, (groups, phases..., group_depth)]
  Array FilterOf(absl::Span<const Bundle> bundles) {
    const int64_t width = conv_.outputs / conv_.groups();
    Dims stored = window_.sizes;
    stored.insert(stored.end(), {conv_.group_depth, conv_.outputs});
    const Dims strides = DenseStrides(stored);
    StridedView view;
    const auto add_axis = [&](int64_t dim, int64_t stride) {
      view.dims.push_back(dim);
      view.strides.push_back(stride);
    };
    for (int axis = 0; axis < axes_; ++axis) {
      const int64_t step = window_.strides[axis] * strides[axis];
      view.offset += bundles[axis].first_phase * strides[axis] + (bundles[axis].taps - 1) * step;
      add_axis(bundles[axis].taps, -step);
    }
    add_axis(width, 1);
    Dims dims = view.dims;
    add_axis(conv_.groups(), width);
    for (int axis = 0; axis < axes_; ++axis) add_axis(bundles[axis].phases, strides[axis]);
    add_axis(conv_.group_depth, conv_.outputs);
    dims.push_back(view.size() / Product(dims));
    return Builder::Reshape(b_.View(filter_, view), dims);
  }

  // The first and the last cell of an axis may lie partly in the padding.
  Array Crop(const Array& interleaved) {
    const WindowGeometry& geometry = conv_.geometry;
    Dims covered = cells_;
    for (int axis = 0; axis < axes_; ++axis) covered[axis] *= window_.strides[axis];
    StridedView view = StridedView::Dense(
        DataFormat{axes_ + 2}.Arrange(geometry.batch, covered, geometry.channels));
    for (int axis = 0; axis < axes_; ++axis) {
      view = view.Sliced(axis + 1, window_.padding_before[axis] % window_.strides[axis],
                         geometry.input[axis]);
    }
    return b_.View(interleaved, view);
  }

  Builder& b_;
  const Convolution& conv_;
  const prim::Window& window_;
  const int axes_;
  const Array& filter_;
  // Padded for every bundle at once.
  Array gradient_;
  // For each axis, the cells that the image touches, and where in `gradient_` they begin.
  Dims cells_;
  Dims first_cells_;
};

}  // namespace

std::optional<Array> LowerTransposedConvolution(Builder& builder, const Convolution& conv,
                                                const Array& gradient, const Array& filter) {
  const WindowGeometry& geometry = conv.geometry;
  const prim::Window& window = geometry.window;
  if (geometry.pixels() == 0) builder.Refuse("an empty tensor is not compiled");
  geometry.RefuseVastPadding(builder);
  for (size_t axis = 0; axis < window.sizes.size(); ++axis) {
    if (window.strides[axis] > 1 && window.dilations[axis] > 1) {
      builder.Refuse("a transposed convolution with both strides and dilations is not compiled");
    }
    if (window.strides[axis] > geometry.input[axis] + window.sizes[axis]) {
      builder.Refuse("a stride that dwarfs the image is not compiled");
    }
  }
  if (!builder.status().ok()) return std::nullopt;
  return TransposedLowering(builder, conv, filter).Lower(gradient);
}

}  // namespace planish
