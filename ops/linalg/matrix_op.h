// Ops that do the same to each matrix of a batch. They compute in float32, float64 or complex128:
// the first of those that holds their dtype.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "ops/op.h"

namespace planish::linalg {

using Complex = std::complex<double>;

// What the op sees of one entry of the batch. Every matrix is in row-major order.
struct Problem {
  struct Input {
    const void* data;
    int64_t rows, columns;
  };

  const AttrMap& attrs;
  // The precision of the user's dtype.
  double epsilon;
  ThreadPool* pool;
  // An input that is no matrix is the same for every entry, and counts as 1 by 1.
  absl::InlinedVector<Input, 4> inputs;
  // Where the entry's results go. An output of integers holds int64.
  absl::InlinedVector<void*, 3> outputs;
};

// The sizes may be unknown.
struct MatrixSize {
  int64_t rows, columns;
};

// What one entry of the batch gives for an output. Nothing stands for an output that the attributes
// leave out, which is an empty vector.
using EntryShape = std::optional<Dims>;
using EntryShapes = absl::StatusOr<std::vector<EntryShape>>;

struct MatrixOp {
  std::string name;
  // The rest of the signature.
  std::string declaration;
  // The first TensorFlow had a second op for batches, named "Batch" and then the same.
  bool has_batch_alias = false;
  // The first inputs are the matrices. Any others are scalars.
  int matrices = 1;
  // Otherwise the inputs' batches must be equal.
  bool broadcasts = false;
  // Checks the dtypes of the outputs that don't have the inputs'.
  absl::Status (*check_types)(const OpContext&) = nullptr;
  // Whether it polls. Eigen's algorithms don't.
  bool can_be_stopped = true;
  EntryShapes (*shapes)(const AttrMap&, absl::Span<const MatrixSize>);
  // They are called only if some output has elements. Only `single` may be lacking.
  absl::Status (*single)(const Problem&) = nullptr;
  absl::Status (*real)(const Problem&);
  absl::Status (*complex)(const Problem&);
};

void Add(OpTable& ops, const MatrixOp& op);

// The size that two sizes of the same thing agree on.
absl::StatusOr<int64_t> CommonSize(int64_t a, int64_t b, absl::string_view what);
absl::StatusOr<int64_t> SquareSide(MatrixSize size);
absl::Status NotInvertible();

}  // namespace planish::linalg
