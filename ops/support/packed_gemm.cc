#include "ops/support/packed_gemm.h"

#include <algorithm>
#include <cstring>

#include "core/host/cpu.h"

// Each sum is a chain of FMAs where the CPU has them, as Eigen's are.
#pragma clang fp contract(on)

namespace planish {
namespace {

// A panel holds this many steps of K, and lies on the stack.
constexpr int64_t kPanelSteps = 256;

template <typename T>
struct Operands {
  StridedMatrix<const T> a, b;
  StridedMatrix<T> c;
  int64_t rows, k, columns;
  bool subtracts;
};

// One panel of the RHS at a time meets all rows, in tiles that fill the registers. Everything is
// inlined, so that it is compiled for its caller's instruction set.
template <typename T, int kVectorBytes, int kVectors>
class PanelProduct {
 public:
  static constexpr int64_t kLanes = kVectorBytes / sizeof(T);
  static constexpr int64_t kWidth = kVectors * kLanes;

  [[gnu::always_inline]] static void Run(const Operands<T>& all, int64_t first_column) {
    const int64_t width = std::min(kWidth, all.columns - first_column);
    if constexpr (kVectors > 1) {
      if (width <= kWidth - kLanes)
        return PanelProduct<T, kVectorBytes, kVectors - 1>::Run(all, first_column);
    }
    Vector panel[kPanelSteps][kVectors];
    for (int64_t first = 0; first < all.k; first += kPanelSteps) {
      const int64_t steps = std::min(kPanelSteps, all.k - first);
      Pack(all.b, first, steps, first_column, width, panel);
      for (int64_t row = 0; row < all.rows; row += kGemmTileRows) {
        // The last tile is moved back, and stores only its new rows.
        const int64_t top = std::min(row, all.rows - kGemmTileRows);
        Vector sums[kGemmTileRows][kVectors] = {};
        Multiply(At(all.a, top, first), panel, steps, sums);
        Store(sums, row - top, width, /*adds=*/first > 0 || all.subtracts, all.subtracts ? -1 : 1,
              At(all.c, top, first_column));
      }
    }
  }

 private:
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  using Row = Vector[kVectors];

  template <typename U>
  [[gnu::always_inline]] static StridedMatrix<U> At(StridedMatrix<U> matrix, int64_t row,
                                                    int64_t column) {
    matrix.data += row * matrix.row_stride + column * matrix.column_stride;
    return matrix;
  }

  [[gnu::always_inline]] static void Pack(StridedMatrix<const T> b, int64_t first, int64_t steps,
                                          int64_t first_column, int64_t width, Row* panel) {
    b = At(b, first, first_column);
    if (b.column_stride == 1 && width == kWidth) {
      for (int64_t step = 0; step < steps; ++step)
        std::memcpy(panel[step], At(b, step, 0).data, sizeof(Row));
      return;
    }
    if (width < kWidth) std::memset(panel, 0, steps * sizeof(Row));
    for (int64_t step = 0; step < steps; ++step) {
      T* to = reinterpret_cast<T*>(panel[step]);
      for (int64_t column = 0; column < width; ++column) to[column] = *At(b, step, column).data;
    }
  }

  [[gnu::always_inline]] static void Multiply(StridedMatrix<const T> a, const Row* panel,
                                              int64_t steps, Row* sums) {
    for (int64_t step = 0; step < steps; ++step) {
#pragma unroll
      for (int64_t row = 0; row < kGemmTileRows; ++row) {
        const T factor = *At(a, row, step).data;
#pragma unroll
        for (int i = 0; i < kVectors; ++i) sums[row][i] += factor * panel[step][i];
      }
    }
  }

  [[gnu::always_inline]] static void Store(const Row* sums, int64_t first_row, int64_t width,
                                           bool adds, T sign, StridedMatrix<T> c) {
#pragma unroll
    for (int64_t row = 0; row < kGemmTileRows; ++row) {
      if (row < first_row) continue;
#pragma unroll
      for (int i = 0; i < kVectors; ++i) {
        T* to = c.data + row * c.row_stride + i * kLanes;
        if (i + 1 < kVectors || width == kWidth) {
          StoreLanes(sums[row][i] * sign, kLanes, adds, to);
        } else {
          StoreLanes(sums[row][i] * sign, width - i * kLanes, adds, to);
        }
      }
    }
  }

  [[gnu::always_inline]] static void StoreLanes(const Vector& sum, int64_t lanes, bool adds,
                                                T* to) {
    Vector total = {};
    if (adds) std::memcpy(&total, to, lanes * sizeof(T));
    total += sum;
    std::memcpy(to, &total, lanes * sizeof(T));
  }
};

template <typename T, int kVectorBytes, int kVectors>
[[gnu::always_inline]] inline void MultiplyPanels(const Operands<T>& operands) {
  using Product = PanelProduct<T, kVectorBytes, kVectors>;
  for (int64_t column = 0; column < operands.columns; column += Product::kWidth)
    Product::Run(operands, column);
}

#if defined(__x86_64__)
template <typename T>
[[gnu::target("arch=x86-64-v4"), clang::min_vector_width(512)]] void MultiplyWithAvx512(
    const Operands<T>& operands) {
  MultiplyPanels<T, 64, 4>(operands);
}
#endif

}  // namespace

template <typename T>
void PackedGemm(StridedMatrix<const T> a, StridedMatrix<const T> b, StridedMatrix<T> c,
                int64_t rows, int64_t k, int64_t columns, GemmMode mode) {
  const Operands<T> operands{a, b, c, rows, k, columns, mode == GemmMode::kSubtract};
#if defined(__x86_64__)
  if (CpuRuns(Isa::kX86V4)) return MultiplyWithAvx512(operands);
#endif
#if defined(__AVX2__)
  MultiplyPanels<T, 32, 2>(operands);
#else
  MultiplyPanels<T, 16, 2>(operands);
#endif
}

template void PackedGemm(StridedMatrix<const float>, StridedMatrix<const float>,
                         StridedMatrix<float>, int64_t, int64_t, int64_t, GemmMode);
template void PackedGemm(StridedMatrix<const double>, StridedMatrix<const double>,
                         StridedMatrix<double>, int64_t, int64_t, int64_t, GemmMode);

}  // namespace planish
