#include "ops/support/gemm.h"

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "absl/container/fixed_array.h"
#include "core/summation.h"
#include "ops/support/element_types.h"
#include "ops/support/packed_gemm.h"
#include "ops/support/scalar_math.h"

namespace planish {

struct Gemm::Tile {
  struct Matrix {
    const void* data;
    int64_t row_stride, column_stride;
    bool is_row_major, conjugate;
  };

  Matrix a, b;
  void* c;
  int64_t c_row_stride;
  int64_t rows, k, columns;
};

namespace {

// Each tile packs its operands anew, so only a large matmul is cut in more than two.
constexpr int64_t kMinSideToHalve = 64;
constexpr int64_t kMinSideToCutFurther = 256;
constexpr int64_t kMinMultipliesToCut = 1 << 16;
constexpr int64_t kMaxTiles = 64;
// A run can be stopped only between tiles.
constexpr int64_t kMaxSide = 1024;
constexpr int64_t kTileAlignment = 8;
constexpr double kMultiplyCost = 0.03;
// A thin matmul is bound by reading its operands, as if it had this many rows and columns.
constexpr int64_t kMinCostedSide = 4;

bool IsRowMajor(const StridedView& matrices) {
  return matrices.dims.back() == 1 || matrices.strides.back() == 1;
}

template <typename T, int kOrder>
using EigenMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, kOrder>;

template <typename T, typename Visitor>
void VisitAsEigen(const Gemm::Tile::Matrix& matrix, int64_t rows, int64_t columns, Visitor visit) {
  using Stride = Eigen::OuterStride<>;
  const T* data = static_cast<const T*>(matrix.data);
  if (matrix.is_row_major) {
    visit(Eigen::Map<const EigenMatrix<T, Eigen::RowMajor>, 0, Stride>(data, rows, columns,
                                                                       Stride(matrix.row_stride)));
  } else {
    visit(Eigen::Map<const EigenMatrix<T, Eigen::ColMajor>, 0, Stride>(
        data, rows, columns, Stride(matrix.column_stride)));
  }
}

template <typename T>
void MultiplyWithEigen(const Gemm::Tile& tile) {
  Eigen::Map<EigenMatrix<T, Eigen::RowMajor>, 0, Eigen::OuterStride<>> c(
      static_cast<T*>(tile.c), tile.rows, tile.columns, Eigen::OuterStride<>(tile.c_row_stride));
  c.setZero();
  VisitAsEigen<T>(tile.a, tile.rows, tile.k, [&](const auto& a) {
    VisitAsEigen<T>(tile.b, tile.k, tile.columns, [&](const auto& b) { c.noalias() += a * b; });
  });
}

template <typename T>
void MultiplyFloats(const Gemm::Tile& tile) {
  if (tile.rows < kMinPackedRows || tile.columns < kMinPackedColumns || tile.k == 0)
    return MultiplyWithEigen<T>(tile);
  const auto strided = [](const Gemm::Tile::Matrix& matrix) {
    return StridedMatrix<const T>{static_cast<const T*>(matrix.data), matrix.row_stride,
                                  matrix.column_stride};
  };
  PackedGemm<T>(strided(tile.a), strided(tile.b), {static_cast<T*>(tile.c), tile.c_row_stride, 1},
                tile.rows, tile.k, tile.columns);
}

template <typename T>
T ElementOf(const Gemm::Tile::Matrix& matrix, int64_t row, int64_t column) {
  const T x =
      static_cast<const T*>(matrix.data)[row * matrix.row_stride + column * matrix.column_stride];
  if constexpr (kIsComplex<T>) return matrix.conjugate ? std::conj(x) : x;
  return x;
}

// For integers, whose overflow Eigen leaves undefined, and for the rare complex matmul, which
// is not worth Eigen's compile time.
template <typename T>
void MultiplyPlainly(const Gemm::Tile& tile) {
  const Gemm::Tile::Matrix b = tile.b;
  const int64_t columns = tile.columns;
  Poller poller;
  for (int64_t row = 0; row < tile.rows; ++row) {
    T* sums = static_cast<T*>(tile.c) + row * tile.c_row_stride;
    std::fill_n(sums, columns, T(0));
    for (int64_t step = 0; step < tile.k; ++step) {
      poller.Advance(columns);
      const T factor = ElementOf<T>(tile.a, row, step);
      for (int64_t column = 0; column < columns; ++column) {
        sums[column] = Plus{}(sums[column], Times{}(factor, ElementOf<T>(b, step, column)));
      }
    }
  }
}

template <typename T, void (*kMultiply)(const Gemm::Tile&)>
void MultiplyInBlocks(const Gemm::Tile& tile) {
  if (!kMatMulSum.IsLong(tile.k)) return kMultiply(tile);
  absl::FixedArray<WideSum<T>, 1024> sums(tile.rows * tile.columns, 0);
  const auto for_each_element = [&](auto visit) {
    for (int64_t row = 0; row < tile.rows; ++row) {
      T* c = static_cast<T*>(tile.c) + row * tile.c_row_stride;
      for (int64_t i = 0; i < tile.columns; ++i) visit(c[i], sums[row * tile.columns + i]);
    }
  };
  for (int64_t step = 0; step < tile.k; step += kMatMulSum.block) {
    Poll();
    Gemm::Tile block = tile;
    block.a.data = static_cast<const T*>(tile.a.data) + step * tile.a.column_stride;
    block.b.data = static_cast<const T*>(tile.b.data) + step * tile.b.row_stride;
    block.k = std::min(kMatMulSum.block, tile.k - step);
    kMultiply(block);
    for_each_element([](T c, WideSum<T>& sum) { sum += c; });
  }
  for_each_element([](T& c, WideSum<T> sum) { c = static_cast<T>(sum); });
}

// Where element (row, column) of one matrix of the batch lies.
int64_t OffsetOf(const StridedView& matrices, int64_t batch, int64_t row, int64_t column) {
  int64_t offset = row * matrices.strides[matrices.rank() - 2] + column * matrices.strides.back();
  for (int axis = matrices.rank() - 3; axis >= 0; --axis) {
    offset += batch % matrices.dims[axis] * matrices.strides[axis];
    batch /= matrices.dims[axis];
  }
  return offset;
}

}  // namespace

bool Gemm::CanRead(const StridedView& matrices) {
  const int row_axis = matrices.rank() - 2;
  return IsRowMajor(matrices) || matrices.dims[row_axis] == 1 || matrices.strides[row_axis] == 1;
}

absl::StatusOr<Gemm> Gemm::Plan(GemmSpec spec) {
  Gemm gemm;
  VisitType(kFloats, spec.dtype,
            [&]<typename T>(T) { gemm.multiply_ = MultiplyInBlocks<T, MultiplyFloats<T>>; });
  VisitType(kComplexes, spec.dtype,
            [&]<typename T>(T) { gemm.multiply_ = MultiplyInBlocks<T, MultiplyPlainly<T>>; });
  VisitType(kSignedIntegers, spec.dtype,
            [&]<typename T>(T) { gemm.multiply_ = MultiplyPlainly<T>; });
  if (gemm.multiply_ == nullptr) return NoKernelFor(spec.dtype);
  gemm.spec_ = std::move(spec);
  const StridedView& c = gemm.spec_.c;
  if (c.size() == 0) return gemm;
  gemm.FoldBatchIntoRows();
  gemm.batch_ = Product(DimSpan(c.dims).first(c.rank() - 2));
  gemm.rows_ = c.dims[c.rank() - 2];
  gemm.k_ = gemm.spec_.a.dims.back();
  gemm.columns_ = c.dims.back();
  gemm.ChooseTiles();
  return gemm;
}

// Matrices that follow one another and meet the same b are one taller matrix.
void Gemm::FoldBatchIntoRows() {
  const int row_axis = spec_.c.rank() - 2;
  for (int axis = row_axis - 1; axis >= 0; --axis) {
    const auto continues_rows = [&](const StridedView& view) {
      return view.strides[axis] == Product({view.dims[row_axis], view.strides[row_axis]});
    };
    if (spec_.c.dims[axis] == 1) continue;
    if (spec_.b.strides[axis] != 0 || !IsRowMajor(spec_.a) || !continues_rows(spec_.a) ||
        !continues_rows(spec_.c)) {
      return;
    }
    for (StridedView* view : {&spec_.a, &spec_.c}) {
      view->dims[row_axis] = Product({view->dims[row_axis], std::exchange(view->dims[axis], 1)});
    }
    spec_.b.dims[axis] = 1;
  }
}

void Gemm::ChooseTiles() {
  tile_rows_ = rows_;
  tile_columns_ = columns_;
  for (int64_t tiles = batch_;; tiles *= 2) {
    int64_t& side = tile_rows_ > tile_columns_ ? tile_rows_ : tile_columns_;
    if (tiles >= kMaxTiles && side <= kMaxSide) return;
    if (side < (tiles == 1 ? kMinSideToHalve : kMinSideToCutFurther)) return;
    if (Product({tile_rows_, k_, tile_columns_}) < kMinMultipliesToCut) return;
    side = RoundUp(side - side / 2, kTileAlignment);
  }
}

void Gemm::Run(const void* a, const void* b, void* c, ThreadPool& pool) const {
  if (batch_ == 0) return;
  const int64_t element_size = BytesOf(spec_.dtype);
  const int row_axis = spec_.c.rank() - 2;
  const int64_t row_tiles = CeilDiv(rows_, tile_rows_);
  const int64_t column_tiles = CeilDiv(columns_, tile_columns_);
  const auto matrix = [&](const StridedView& view, const void* data, int64_t offset,
                          bool conjugate) {
    return Tile::Matrix{static_cast<const std::byte*>(data) + offset * element_size,
                        view.strides[row_axis], view.strides.back(), IsRowMajor(view), conjugate};
  };
  const auto run_tiles = [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t column = index % column_tiles * tile_columns_;
      const int64_t row = index / column_tiles % row_tiles * tile_rows_;
      const int64_t batch = index / column_tiles / row_tiles;
      multiply_({
          .a = matrix(spec_.a, a, OffsetOf(spec_.a, batch, row, 0), spec_.conjugate_a),
          .b = matrix(spec_.b, b, OffsetOf(spec_.b, batch, 0, column), spec_.conjugate_b),
          .c = static_cast<std::byte*>(c) + OffsetOf(spec_.c, batch, row, column) * element_size,
          .c_row_stride = spec_.c.strides[row_axis],
          .rows = std::min(tile_rows_, rows_ - row),
          .k = k_,
          .columns = std::min(tile_columns_, columns_ - column),
      });
    }
  };
  const int64_t multiplies =
      Product({std::max(tile_rows_, kMinCostedSide), k_, std::max(tile_columns_, kMinCostedSide)});
  pool.ParallelFor(batch_ * row_tiles * column_tiles,
                   kMultiplyCost * static_cast<double>(multiplies), run_tiles);
}

}  // namespace planish
