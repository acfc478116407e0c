// Ops that see each row of a tensor, along its last axis, as a set or a sequence.

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "ops/array/order_keys.h"
#include "ops/sparse/register.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/support/allocating.h"

namespace planish::sparse {
namespace {

// Whether an element is in the result, given whether it is in each operand.
using Membership = bool (*)(bool in_a, bool in_b);

absl::StatusOr<Membership> ReadOperation(const AttrMap& attrs) {
  const std::string& name = attrs.String("set_operation");
  if (name == "a-b") return +[](bool a, bool b) { return a && !b; };
  if (name == "b-a") return +[](bool a, bool b) { return b && !a; };
  if (name == "intersection") return +[](bool a, bool b) { return a && b; };
  if (name == "union") return +[](bool a, bool b) { return a || b; };
  return InvalidArgument("set_operation must be a-b, b-a, intersection or union, not '", name, "'");
}

// The dense operands come first, and take one input where a sparse one takes three.
int DenseOperands(size_t inputs) { return static_cast<int>(6 - inputs) / 2; }

// The rank that the two operands share.
absl::StatusOr<int64_t> CheckOperands(const OpContext& op) {
  const int dense = DenseOperands(op.num_inputs());
  int64_t common = kUnknownDim;
  for (int operand = 0, input = 0; operand < 2; input += operand++ < dense ? 1 : 3) {
    SparseSize size = {.rank = op.input_shape(input).rank()};
    if (operand >= dense) {
      ASSIGN_OR_RETURN(size, CheckSparse(op, input));
    }
    RETURN_IF_ERROR(CheckHasRows(size.rank));
    if (!Shape{size.rank}.IsCompatibleWith({common})) {
      return InvalidArgument("the operands have the ranks ", common, " and ", size.rank);
    }
    common = std::max(common, size.rank);
  }
  return common;
}

absl::Status SetOperationShape(OpContext& op) {
  RETURN_IF_ERROR(ReadOperation(op.attrs()).status());
  ASSIGN_OR_RETURN(const int64_t rank, CheckOperands(op));
  SetSparseShapes(op, {.rank = rank});
  return absl::OkStatus();
}

absl::StatusOr<SparseTensor> EveryElement(const Tensor& dense) {
  const Dims& dims = dense.shape().dims();
  const Dims strides = DenseStrides(dims);
  Dims coordinates;
  for (int64_t i = 0; i < dense.size(); ++i) {
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      coordinates.push_back(i / strides[axis] % dims[axis]);
    }
  }
  return SparseTensor::Make(coordinates, dense.Reshaped({dense.size()}), dims);
}

absl::StatusOr<SparseTensor> ReadSets(const KernelArgs& args, int first, bool checks_order) {
  ASSIGN_OR_RETURN(SparseTensor sets, SparseTensor::Read(args, first));
  RETURN_IF_ERROR(sets.CheckBounds());
  if (checks_order) RETURN_IF_ERROR(sets.CheckOrder());
  return sets;
}

DimSpan RowDims(const SparseTensor& sets) { return DimSpan(sets.dims).first(sets.rank() - 1); }

// The entries of a, then those of b, with the shape of a.
absl::StatusOr<SparseTensor> Pooled(const SparseTensor& a, const SparseTensor& b) {
  ASSIGN_OR_RETURN(const Tensor indices, Joined({&a.indices, &b.indices}));
  ASSIGN_OR_RETURN(const Tensor values, Joined({&a.values, &b.values}));
  return SparseTensor{indices.Reshaped({values.size(), a.rank()}), values, a.dims};
}

// One group for each distinct element of each row, in the order of rows and then of values.
absl::StatusOr<Groups> GroupElements(const SparseTensor& sets) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> value_keys, array::OrderKeys(sets.values));
  Dims keys;
  for (int64_t entry = 0; entry < sets.size(); ++entry) {
    Append(keys, sets.row(entry));
    keys.push_back(value_keys[entry]);
  }
  return Groups(keys, sets.size(), sets.rank());
}

TensorsOr SetOperation(const AttrMap& attrs, const KernelArgs& args) {
  const Membership is_kept = *ReadOperation(attrs);
  const int dense = DenseOperands(args.inputs().size());
  const bool checks_order = attrs.Bool("validate_indices");
  ASSIGN_OR_RETURN(const SparseTensor a,
                   dense > 0 ? EveryElement(args.input(0)) : ReadSets(args, 0, checks_order));
  ASSIGN_OR_RETURN(const SparseTensor b, dense > 1
                                             ? EveryElement(args.input(1))
                                             : ReadSets(args, dense > 0 ? 1 : 3, checks_order));
  if (RowDims(a) != RowDims(b)) {
    return InvalidArgument("the shapes ", Shape(a.dims).ToString(), " and ",
                           Shape(b.dims).ToString(), " may differ only in their last axis");
  }
  ASSIGN_OR_RETURN(const SparseTensor both, Pooled(a, b));
  ASSIGN_OR_RETURN(const Groups elements, GroupElements(both));
  Dims kept;
  for (int64_t i = 0; i < elements.size(); ++i) {
    const DimSpan entries = elements[i];
    if (is_kept(entries.front() < a.size(), entries.back() >= a.size())) kept.push_back(entries[0]);
  }
  // Each row's elements move to its start.
  ASSIGN_OR_RETURN(SparseTensor result, both.Select(kept));
  result.dims.back() = 0;
  for (int64_t entry = 0, column = 0; entry < result.size(); ++entry) {
    column = entry > 0 && result.row(entry) == result.row(entry - 1) ? column + 1 : 0;
    result.indices.mutable_data<int64_t>()[(entry + 1) * result.rank() - 1] = column;
    result.dims.back() = std::max(result.dims.back(), column + 1);
  }
  return result.ToOutputs();
}

absl::Status SetRowsShape(OpContext& op, int64_t rank) {
  RETURN_IF_ERROR(CheckHasRows(rank));
  RETURN_IF_ERROR(limits::rank.Check(rank, "the rank"));
  if (rank != kUnknownDim) op.set_output_shape(0, Shape::OfRank(static_cast<int>(rank) - 1));
  return absl::OkStatus();
}

// Where an entry's row lies among `rows`, within which it must be.
int64_t RowPosition(const SparseTensor& sets, int64_t entry, DimSpan rows) {
  int64_t position = 0;
  for (size_t axis = 0; axis < rows.size(); ++axis) {
    position = position * rows[axis] + sets.row(entry)[axis];
  }
  return position;
}

absl::Status SetSizeShape(OpContext& op) {
  ASSIGN_OR_RETURN(const SparseSize size, CheckSparse(op));
  return SetRowsShape(op, size.rank);
}

TensorsOr SetSize(const AttrMap& attrs, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const SparseTensor sets, ReadSets(args, 0, attrs.Bool("validate_indices")));
  ASSIGN_OR_RETURN(const Groups elements, GroupElements(sets));
  ASSIGN_OR_RETURN(Tensor sizes, Zeros(DType::kInt32, RowDims(sets)));
  for (int64_t i = 0; i < elements.size(); ++i) {
    ++sizes.mutable_data<int32_t>()[RowPosition(sets, elements[i].front(), RowDims(sets))];
  }
  return std::vector{sizes};
}

absl::Status EditDistanceShape(OpContext& op) {
  ASSIGN_OR_RETURN(const int64_t rank, CheckOperands(op));
  return SetRowsShape(op, rank);
}

// The fewest insertions, deletions and replacements between two lists of entries.
int64_t Levenshtein(DimSpan keys, DimSpan a, DimSpan b, Poller& poller) {
  std::vector<int64_t> distances(b.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const int64_t entry : a) {
    poller.Advance(std::ssize(b));
    int64_t diagonal = distances[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const int64_t replaced = diagonal + (keys[entry] == keys[b[j]] ? 0 : 1);
      diagonal = distances[j + 1];
      distances[j + 1] = std::min({replaced, diagonal + 1, distances[j] + 1});
    }
  }
  return distances.back();
}

TensorsOr EditDistance(const AttrMap& attrs, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const SparseTensor hypothesis, SparseTensor::Read(args, 0));
  ASSIGN_OR_RETURN(const SparseTensor truth, SparseTensor::Read(args, 3));
  ASSIGN_OR_RETURN(SparseTensor both, Pooled(hypothesis, truth));
  for (int64_t axis = 0; axis < both.rank(); ++axis) {
    both.dims[axis] = std::max(both.dims[axis], truth.dims[axis]);
  }
  // TensorFlow never reads the length of the rows.
  both.dims.back() = std::numeric_limits<int64_t>::max();
  RETURN_IF_ERROR(both.CheckBounds());
  ASSIGN_OR_RETURN(const std::vector<int64_t> keys, array::EqualityKeys(both.values));
  ASSIGN_OR_RETURN(Tensor distances, Zeros(DType::kFloat32, RowDims(both)));
  Dims positions(both.size());
  for (int64_t i = 0; i < both.size(); ++i) positions[i] = RowPosition(both, i, RowDims(both));
  const Groups rows(positions, both.size(), 1);
  Poller poller;
  for (int64_t i = 0; i < rows.size(); ++i) {
    const DimSpan entries = rows[i];
    const size_t split = std::ranges::lower_bound(entries, hypothesis.size()) - entries.begin();
    auto distance =
        static_cast<float>(Levenshtein(keys, entries.first(split), entries.subspan(split), poller));
    if (attrs.Bool("normalize")) distance /= static_cast<float>(entries.size() - split);
    distances.mutable_data<float>()[positions[entries.front()]] = distance;
  }
  return std::vector{distances};
}

}  // namespace

void RegisterSetOps(OpTable& ops) {
  for (const char* declaration : {
           "DenseToDenseSetOperation(set1: T, set2: T)",
           R"(DenseToSparseSetOperation(set1: T, set2_indices: int64, set2_values: T,
               set2_shape: int64))",
           R"(SparseToSparseSetOperation(set1_indices: int64, set1_values: T, set1_shape: int64,
               set2_indices: int64, set2_values: T, set2_shape: int64))",
       }) {
    ops.Add({.signature = absl::StrCat(declaration, R"( -> (result_indices: int64, result_values: T,
                 result_shape: int64) {set_operation: string, validate_indices: bool = true})"),
             .shape = SetOperationShape,
             .kernel = AllocatingKernel(SetOperation)});
  }
  ops.Add({.signature = R"(SetSize(set_indices: int64, set_values: T, set_shape: int64)
               -> (size: int32) {validate_indices: bool = true})",
           .shape = SetSizeShape,
           .kernel = AllocatingKernel(SetSize)});
  ops.Add({.signature = R"(EditDistance(hypothesis_indices: int64, hypothesis_values: T,
               hypothesis_shape: int64, truth_indices: int64, truth_values: T, truth_shape: int64)
               -> (output: float32) {normalize: bool = true})",
           .shape = EditDistanceShape,
           .kernel = AllocatingKernel(EditDistance)});
}

}  // namespace planish::sparse
