#include "core/strided_view.h"

#include "core/sym_view.h"

namespace planish {
namespace {

Dims StridesOf(DimSpan dims) { return DenseStrides(dims); }
SymDims StridesOf(const SymDims& dims) { return dims.strides(); }
int64_t SizeOf(const Dims& dims) { return Product(dims); }
SymInt SizeOf(const SymDims& dims) { return dims.product(); }

}  // namespace

template <typename List, typename ListRef>
auto BasicView<List, ListRef>::size() const -> Int {
  return SizeOf(dims);
}

template <typename List, typename ListRef>
auto BasicView<List, ListRef>::Dense(ListRef dims) -> BasicView {
  return {List(dims.begin(), dims.end()), StridesOf(dims)};
}

template <typename List, typename ListRef>
auto BasicView<List, ListRef>::Transposed(DimSpan permutation) const -> BasicView {
  BasicView view{.offset = offset};
  for (const int64_t axis : permutation) {
    view.dims.push_back(dims[axis]);
    view.strides.push_back(strides[axis]);
  }
  return view;
}

template <typename List, typename ListRef>
auto BasicView<List, ListRef>::Sliced(int axis, const Int& begin, const Int& count,
                                      int64_t step) const -> BasicView {
  BasicView view = *this;
  view.offset += begin * strides[axis];
  view.dims[axis] = count;
  // The step of a single element is never taken, and may be large enough to overflow.
  if (count != 0 && count != 1) view.strides[axis] *= step;
  return view;
}

template <typename List, typename ListRef>
auto BasicView<List, ListRef>::BroadcastTo(ListRef target) const -> BasicView {
  BasicView view{List(target.begin(), target.end()), List(target.size()), offset};
  const int added = view.rank() - rank();
  for (int axis = 0; axis < rank(); ++axis) {
    if (dims[axis] != 1) view.strides[added + axis] = strides[axis];
  }
  return view;
}

template <typename List, typename ListRef>
auto BasicView<List, ListRef>::Coalesced() const -> BasicView {
  if (size() == 0) return {List{0}, List{1}};
  BasicView view{.offset = offset};
  for (int axis = 0; axis < rank(); ++axis) {
    if (dims[axis] == 1) continue;
    if (!view.dims.empty() && view.strides.back() == strides[axis] * dims[axis]) {
      view.dims.back() *= dims[axis];
      view.strides.back() = strides[axis];
    } else {
      view.dims.push_back(dims[axis]);
      view.strides.push_back(strides[axis]);
    }
  }
  return view;
}

template <typename List, typename ListRef>
bool BasicView<List, ListRef>::IsContiguous() const {
  const BasicView view = Coalesced();
  return view.rank() == 0 || (view.rank() == 1 && view.strides[0] == 1);
}

template struct BasicView<Dims, DimSpan>;
template struct BasicView<SymDims, const SymDims&>;

}  // namespace planish
