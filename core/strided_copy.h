// Moves elements between strided views, by element size and not by type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/character_meter.h"
#include "core/strided_view.h"
#include "core/tensor.h"
#include "core/thread_pool.h"

namespace planish {

// Calls `visit(T{})` with a type whose assignment moves one element of `dtype`, and returns what it
// returns. T{} is a zero, an empty string or a null handle.
template <typename Visitor>
decltype(auto) VisitStorageType(DType dtype, Visitor&& visit) {
  if (dtype == DType::kString) return visit(MeteredString());
  if (IsHandle(dtype)) return visit(ObjectRef());
  switch (ElementSize(dtype)) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    case 8:  // A complex64 is aligned to only 4.
      return visit(std::array<std::byte, 8>{});
    default:
      return visit(std::array<std::byte, 16>{});
  }
}

// What moving memory costs, as ThreadPool::ParallelFor counts.
inline constexpr double kCopyNanosecondsPerByte = 0.05;

// A copy that has been planned once and can run many times without allocating.
class StridedCopy {
 public:
  // The views must have equal dims, and `to` must select no element twice.
  StridedCopy(const StridedView& from, const StridedView& to);
  // Into a dense array.
  explicit StridedCopy(const StridedView& from)
      : StridedCopy(from, StridedView::Dense(from.dims)) {}

  // The tensors must have the same dtype. They may be one tensor if the views don't overlap.
  void Run(const Tensor& source, Tensor& destination, ThreadPool* pool = nullptr) const;

 private:
  struct Range {
    int64_t begin, end;
  };

  // `rows` counts through all the planes.
  template <typename T>
  void CopyRows(const T* source, T* destination, Range rows, Range columns) const;
  template <typename T>
  void CopyPlane(const T* source, T* destination, Range rows, int64_t columns) const;

  // Coalesced together, with at least the two axes that CopyPlane walks.
  StridedView from_;
  StridedView to_;
};

}  // namespace planish
