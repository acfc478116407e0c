// Batched matmuls on strided operands, split over threads.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/dtype.h"
#include "core/strided_view.h"
#include "core/thread_pool.h"

namespace planish {

// c = a x b, where a is [batch..., rows, K], b is [batch..., K, columns] and c is
// [batch..., rows, columns], all with the same batch dimensions and no offset.
struct GemmSpec {
  DType dtype;
  // Each must pass Gemm::CanRead, and c's rows must be contiguous.
  StridedView a, b, c;
  bool conjugate_a = false;
  bool conjugate_b = false;
};

// The split into tiles follows from the shapes alone, so the thread count never changes a bit.
class Gemm {
 public:
  // Whether the matrices in the last two axes have contiguous rows or contiguous columns.
  static bool CanRead(const StridedView& matrices);
  static absl::StatusOr<Gemm> Plan(GemmSpec spec);

  void Run(const void* a, const void* b, void* c, ThreadPool& pool) const;

  // One piece of one matmul.
  struct Tile;

 private:
  void FoldBatchIntoRows();
  void ChooseTiles();

  GemmSpec spec_;
  void (*multiply_)(const Tile&) = nullptr;
  int64_t batch_ = 0;
  int64_t rows_ = 0;
  int64_t k_ = 0;
  int64_t columns_ = 0;
  int64_t tile_rows_ = 0;
  int64_t tile_columns_ = 0;
};

}  // namespace planish
