// Ops in which a sparse tensor meets or becomes a dense one.

#include <algorithm>
#include <complex>
#include <vector>

#include "core/status.h"
#include "core/strided_view.h"
#include "core/summation.h"
#include "ops/array/indices.h"
#include "ops/array/shape_rules.h"
#include "ops/sparse/register.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/support/allocating.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"
#include "ops/support/row_update.h"
#include "ops/support/scalar_math.h"

namespace planish::sparse {
namespace {

// SparseToDense also takes a vector or scalar of indices, each a single coordinate.
SparseSize LooseSize(const Shape& indices) {
  return {indices.rank() > 0 ? indices[0] : 1, indices.rank() > 1 ? indices[1] : 1};
}

absl::Status ToDenseShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckIndexType(op.input_dtype(0), "sparse_indices"));
  if (op.input_shape(0).rank() > 2) RETURN_IF_ERROR(array::CheckRank(op, 0, "sparse_indices", 2));
  const SparseSize size = LooseSize(op.input_shape(0));
  RETURN_IF_ERROR(array::ReadInts(op, 1, "output_shape", size.rank).status());
  const Shape& values = op.input_shape(2);
  if (!values.is_scalar() && !values.IsCompatibleWith({size.entries})) {
    return InvalidArgument("sparse_values must be a scalar or have shape ",
                           Shape{size.entries}.ToString(), ", not ", values.ToString());
  }
  RETURN_IF_ERROR(array::CheckRank(op, 3, "default_value", 0));
  ASSIGN_OR_RETURN(const Shape dense, array::ReadShape(op, 1, "output_shape"));
  return dense.has_rank() ? array::SetOutputDims(op, dense.dims()) : absl::OkStatus();
}

absl::Status RunToDense(bool checks_order, const KernelArgs& args) {
  const SparseSize size = LooseSize(args.input(0).shape());
  Tensor values = args.input(2);
  if (values.shape().is_scalar()) {
    ASSIGN_OR_RETURN(values, Tensor::Allocate(values.dtype(), {size.entries}));
    FillWith(values, args.input(2));
  }
  ASSIGN_OR_RETURN(
      const SparseTensor input,
      SparseTensor::Of(args.input(0).Reshaped({size.entries, size.rank}), values, args.input(1)));
  if (checks_order) RETURN_IF_ERROR(input.CheckOrder());
  FillWith(args.output(), args.input(3));
  return input.ScatterInto(args.output(), Update::kAssign, args.pool());
}

absl::StatusOr<Kernel> ToDenseKernel(const KernelSetup& op) {
  return Kernel{[checks_order = op.attrs().Bool("validate_indices")](const KernelArgs& args) {
    return RunToDense(checks_order, args);
  }};
}

absl::Status DenseAddShape(OpContext& op) {
  RETURN_IF_ERROR(CheckSparse(op).status());
  op.set_output_shape(0, op.input_shape(3));
  return absl::OkStatus();
}

absl::Status RunDenseAdd(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::Read(args));
  if (input.dims != args.output().shape().dims()) {
    return InvalidArgument("the operands must have the same shape, not ",
                           Shape(input.dims).ToString(), " and ", args.output().shape().ToString());
  }
  args.output().CopyFrom(args.input(3));
  return input.ScatterInto(args.output(), Update::kAdd, args.pool());
}

absl::Status CwiseShape(OpContext& op) {
  ASSIGN_OR_RETURN(const SparseSize size, CheckSparse(op));
  return array::SetOutputDims(op, {size.entries});
}

// Only the sparse operand's entries are computed, and only the dense operand is broadcast.
absl::Status RunCwise(Update update, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::Read(args));
  const Tensor& dense = args.input(3);
  const Dims& dims = dense.shape().dims();
  const int64_t added = input.rank() - std::ssize(dims);
  bool fits = added >= 0;
  for (int64_t axis = 0; fits && axis < std::ssize(dims); ++axis) {
    fits = dims[axis] == 1 || dims[axis] == input.dims[added + axis];
  }
  if (!fits) {
    return InvalidArgument("can't broadcast ", dense.shape().ToString(), " to ",
                           Shape(input.dims).ToString());
  }
  RETURN_IF_ERROR(input.CheckBounds());
  const Dims strides = StridedView::Dense(dims).BroadcastTo(input.dims).strides;
  Dims picks(input.size());
  for (int64_t entry = 0; entry < input.size(); ++entry) {
    for (int64_t axis = 0; axis < input.rank(); ++axis) {
      picks[entry] += input.coordinates(entry)[axis] * strides[axis];
    }
  }
  ASSIGN_OR_RETURN(const Tensor others, Take(dense.Reshaped({dense.size()}), picks));
  if (update == Update::kDiv) RETURN_IF_ERROR(CheckDivisors(others));
  ASSIGN_OR_RETURN(const RowUpdate combine, RowUpdate::Of(update, dense.dtype(), input.size()));
  args.output().CopyFrom(input.values);
  combine(args.output(), 0, others, 0);
  return absl::OkStatus();
}

OpSpec CwiseOp(const char* name, Update update) {
  return {.signature = absl::StrCat(
              name, "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> (output: T)"),
          .shape = CwiseShape,
          .kernel = [update](const KernelSetup&) {
            return Kernel{[update](const KernelArgs& args) { return RunCwise(update, args); }};
          }};
}

absl::Status MatMulShape(OpContext& op) {
  RETURN_IF_ERROR(CheckSparse(op).status());
  RETURN_IF_ERROR(array::ReadInts(op, 2, "a_shape", 2).status());
  RETURN_IF_ERROR(array::CheckRank(op, 3, "b", 2));
  ASSIGN_OR_RETURN(Shape a, array::ReadShape(op, 2, "a_shape"));
  if (!a.has_rank()) a = Shape::OfRank(2);
  const Shape& b = op.input_shape(3);
  const int a_depth = op.attrs().Bool("adjoint_a") ? 0 : 1;
  const int b_depth = op.attrs().Bool("adjoint_b") ? 1 : 0;
  if (!Shape{a[a_depth]}.IsCompatibleWith({b[b_depth]})) {
    return InvalidArgument("cannot multiply ", a.ToString(), " by ", b.ToString(),
                           ": the inner dimensions are ", a[a_depth], " and ", b[b_depth]);
  }
  return array::SetOutputDims(op, {a[1 - a_depth], b[1 - b_depth]});
}

template <typename T>
T ConjugateIf(bool condition, T x) {
  if constexpr (kIsComplex<T>) return condition ? std::conj(x) : x;
  return x;
}

struct SparseProduct {
  int64_t RowOf(int64_t entry) const { return indices[2 * entry + (adjoint_a ? 1 : 0)]; }
  int64_t DepthOf(int64_t entry) const { return indices[2 * entry + (adjoint_a ? 0 : 1)]; }

  bool HasLongSum() const {
    if (!kMatMulSum.IsLong(args.input(1).size())) return false;
    std::vector<int64_t> terms(args.output().shape()[0]);
    for (int64_t entry = 0; entry < args.input(1).size(); ++entry) ++terms[RowOf(entry)];
    return kMatMulSum.IsLong(std::ranges::max(terms));
  }

  // Adds every entry's terms to the rows from `begin` to `end`.
  template <typename T, typename Sum>
  void MultiplyRows(Tensor& product, int64_t begin, int64_t end) const {
    const int64_t columns = product.shape()[1];
    const int64_t b_width = args.input(3).shape()[1];
    Poller poller;
    for (int64_t entry = 0; entry < args.input(1).size(); ++entry, poller.Advance(columns)) {
      const int64_t row = RowOf(entry);
      if (row < begin || row >= end) continue;
      const int64_t k = DepthOf(entry);
      const T factor = ConjugateIf(adjoint_a, args.input(1).data<T>()[entry]);
      const T* b = args.input(3).data<T>();
      Sum* __restrict sums = product.mutable_data<Sum>() + row * columns;
      const auto add = [&](int64_t i, T x) { sums[i] = Plus{}(sums[i], Sum{Times{}(factor, x)}); };
      if (adjoint_b) {
        for (int64_t i = 0; i < columns; ++i) add(i, ConjugateIf(true, b[i * b_width + k]));
      } else {
        for (int64_t i = 0; i < columns; ++i) add(i, b[k * b_width + i]);
      }
    }
  }

  template <typename T, typename Sum>
  void MultiplyInto(Tensor& product) const {
    FillWithZeros(product);
    // Each share reads all the entries, so there is only one for each thread.
    const int64_t shares = args.pool().threads();
    const int64_t share_rows = CeilDiv(product.shape()[0], shares);
    const int64_t share_terms = Product({args.input(1).size(), product.shape()[1]}) / shares;
    args.pool().ParallelFor(shares, kArithmeticCost * static_cast<double>(share_terms),
                            [&](int64_t begin, int64_t end) {
                              MultiplyRows<T, Sum>(product, begin * share_rows, end * share_rows);
                            });
  }

  template <typename T>
  absl::Status Multiply() const {
    Tensor& output = args.output();
    if (output.size() == 0) return absl::OkStatus();
    RETURN_IF_ERROR(indices.CheckWithin({args.input(1).size()}, args.input(2).values<int64_t>()));
    if (!HasLongSum()) {
      MultiplyInto<T, T>(output);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(Tensor sums, Tensor::Allocate(kDTypeOf<WideSum<T>>, output.shape()));
    MultiplyInto<T, WideSum<T>>(sums);
    ASSIGN_OR_RETURN(sums, Converted(sums, output.dtype()));
    output.CopyFrom(sums);
    return absl::OkStatus();
  }

  const KernelArgs& args;
  bool adjoint_a;
  bool adjoint_b;
  array::Indices indices{args.input(0)};
};

absl::StatusOr<Kernel> MatMulKernel(const OpContext& op) {
  absl::Status (SparseProduct::*multiply)() const = nullptr;
  VisitType(kFloatsAndComplexes | TypeList<int32_t>{}, op.output_dtype(),
            [&]<typename T>(T) { multiply = &SparseProduct::Multiply<T>; });
  if (multiply == nullptr) return NoKernelFor(op.output_dtype());
  return Kernel{[multiply, adjoint_a = op.attrs().Bool("adjoint_a"),
                 adjoint_b = op.attrs().Bool("adjoint_b")](const KernelArgs& args) {
    return (SparseProduct{args, adjoint_a, adjoint_b}.*multiply)();
  }};
}

}  // namespace

void RegisterDenseOps(OpTable& ops) {
  ops.Add({.signature = R"(SparseToDense(sparse_indices: Tindices, static output_shape: Tindices,
               sparse_values: T, default_value: T) -> (dense: T) {validate_indices: bool = true})",
           .shape = ToDenseShape,
           .kernel = ToDenseKernel});
  ops.Add({.signature = R"(SparseTensorDenseAdd(a_indices: Tindices, a_values: T, a_shape: Tindices,
               b: T) -> (output: T))",
           .shape = DenseAddShape,
           .kernel = [](const KernelSetup&) { return Kernel{RunDenseAdd}; }});
  ops.Add(CwiseOp("SparseDenseCwiseAdd", Update::kAdd));
  ops.Add(CwiseOp("SparseDenseCwiseMul", Update::kMul));
  ops.Add(CwiseOp("SparseDenseCwiseDiv", Update::kDiv));
  ops.Add({.signature = R"(SparseTensorDenseMatMul(a_indices: Tindices, a_values: T,
               static a_shape: int64, b: T) -> (product: T)
               {Tindices: type = int64, adjoint_a: bool = false, adjoint_b: bool = false})",
           .traits = kSuperlinear,
           .shape = MatMulShape,
           .kernel = ViaFloat32(MatMulKernel)});
}

}  // namespace planish::sparse
