// A sparse tensor as shape rules and kernels see it.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "ops/kernel.h"
#include "ops/support/row_update.h"

namespace planish::sparse {

// The size of a sparse tensor. Either number may be unknown.
struct SparseSize {
  int64_t entries = kUnknownDim;
  int64_t rank = kUnknownDim;
};

// Checks that the indices, values and shape in these inputs fit together.
absl::StatusOr<SparseSize> CheckSparse(const OpContext& op, int indices, int values, int shape);
inline absl::StatusOr<SparseSize> CheckSparse(const OpContext& op, int first = 0) {
  return CheckSparse(op, first, first + 1, first + 2);
}
// For ops that work on rows along the last axis, which need a rank of 2 or more.
absl::Status CheckHasRows(int64_t rank);
// Sets the shapes of the indices, the values and, if the op has that output, the shape.
void SetSparseShapes(OpContext& op, SparseSize size, int first = 0, int stride = 1);

// Its entries may be in any order, repeated or out of bounds, until that has been checked.
struct SparseTensor {
  // The inputs must have passed CheckSparse.
  static absl::StatusOr<SparseTensor> Of(const Tensor& indices, const Tensor& values,
                                         const Tensor& shape);
  static absl::StatusOr<SparseTensor> Read(const KernelArgs& args, int first = 0) {
    return Of(args.input(first), args.input(first + 1), args.input(first + 2));
  }
  // `coordinates` has one for each value and axis.
  static absl::StatusOr<SparseTensor> Make(DimSpan coordinates, Tensor values, Dims dims);

  int64_t size() const { return values.size(); }
  int64_t rank() const { return std::ssize(dims); }
  DimSpan coordinates(int64_t entry) const {
    return indices.values<int64_t>().subspan(entry * rank(), rank());
  }
  // All but the last coordinate.
  DimSpan row(int64_t entry) const { return coordinates(entry).first(rank() - 1); }

  absl::Status CheckBounds() const;
  // Each entry must come after the one before, in row-major order.
  absl::Status CheckOrder() const;

  absl::StatusOr<SparseTensor> Select(DimSpan entries) const;
  // A copy with the entries in row-major order.
  absl::StatusOr<SparseTensor> Sorted() const;
  // Also with the entries that share their coordinates combined into one.
  absl::StatusOr<SparseTensor> Coalesced(Update update) const;

  // Updates a tensor of the same dtype and shape, unless an entry is out of bounds.
  absl::Status ScatterInto(Tensor& dense, Update update, ThreadPool& pool) const;

  std::vector<Tensor> ToOutputs() const { return {indices, values, Tensor::Vector<int64_t>(dims)}; }

  Tensor indices;
  Tensor values;
  Dims dims;
};

// Sorts rows of `width` keys and puts equal ones together, each group in its original order.
class Groups {
 public:
  Groups(DimSpan keys, int64_t rows, int64_t width);

  int64_t size() const { return std::ssize(starts_) - 1; }
  // The numbers of its rows. There is at least one.
  DimSpan operator[](int64_t group) const {
    return DimSpan(order_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

 private:
  std::vector<int64_t> order_;
  std::vector<int64_t> starts_;
};

inline void Append(Dims& list, DimSpan more) { list.insert(list.end(), more.begin(), more.end()); }

}  // namespace planish::sparse
