// The inner loops of a float matmul, for the widest vectors that the CPU has.
#pragma once

#include <cstdint>

namespace planish {

template <typename T>
struct StridedMatrix {
  T* data;
  int64_t row_stride, column_stride;
};

// With fewer rows, packing the RHS costs more than it saves. Fewer columns leave lanes idle.
inline constexpr int64_t kMinPackedRows = 12;
inline constexpr int64_t kMinPackedColumns = 16;

// c = a x b, for float or double, at least the sizes above, and a `c` with contiguous rows.
template <typename T>
void PackedGemm(StridedMatrix<const T> a, StridedMatrix<const T> b, StridedMatrix<T> c,
                int64_t rows, int64_t k, int64_t columns);

}  // namespace planish
