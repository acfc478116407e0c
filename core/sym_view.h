// A strided view whose sizes may be free.
#pragma once

#include "core/strided_view.h"
#include "core/sym_int.h"

namespace planish {

using SymView = BasicView<SymDims, const SymDims&>;
extern template struct BasicView<SymDims, const SymDims&>;

inline SymView AsSymView(const StridedView& view) { return {view.dims, view.strides, view.offset}; }

inline bool IsConstant(const SymView& view) {
  return view.dims.is_constant() && view.strides.is_constant() && view.offset.is_constant();
}

inline StridedView Typical(const SymView& view) {
  return {view.dims.typical(), view.strides.typical(), view.offset.typical()};
}

}  // namespace planish
