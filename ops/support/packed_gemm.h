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

// Fewer rows than this can't be multiplied at all.
inline constexpr int64_t kGemmTileRows = 6;

enum class GemmMode { kAssign, kSubtract };

// c = a x b, or c -= a x b, for float or double and a `c` with contiguous rows. K must not be 0.
template <typename T>
void PackedGemm(StridedMatrix<const T> a, StridedMatrix<const T> b, StridedMatrix<T> c,
                int64_t rows, int64_t k, int64_t columns, GemmMode mode = GemmMode::kAssign);

}  // namespace planish
