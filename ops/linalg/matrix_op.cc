#include "ops/linalg/matrix_op.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "core/status.h"
#include "core/strided_view.h"
#include "ops/array/shape_rules.h"
#include "ops/support/abandonable.h"
#include "ops/support/broadcast.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"

namespace planish::linalg {
namespace {

// Besides about a nanosecond for each element and row.
constexpr double kNanosecondsPerProblem = 200;
// Iterative decompositions take up to a hundred times that estimate.
constexpr double kMaxNanosecondsWithoutPolling = 2e6;

DimSpan BatchDims(const Shape& matrices) {
  return DimSpan(matrices.dims()).first(matrices.rank() - 2);
}

MatrixSize SizeOf(const Shape& matrices) {
  return {matrices[matrices.rank() - 2], matrices[matrices.rank() - 1]};
}

absl::StatusOr<Shape> BatchShape(const MatrixOp& spec, const OpContext& op) {
  Shape batch(BatchDims(op.input_shape(0)));
  for (int i = 1; i < spec.matrices; ++i) {
    const Shape other(BatchDims(op.input_shape(i)));
    if (spec.broadcasts) {
      ASSIGN_OR_RETURN(batch, BroadcastShapes(batch, other));
    } else if (const std::optional<Shape> merged = batch.MergedWith(other)) {
      batch = *merged;
    } else {
      return InvalidArgument("the batch dimensions ", batch.ToString(), " and ", other.ToString(),
                             " must be equal");
    }
  }
  return batch;
}

absl::Status MatrixOpShape(const MatrixOp& spec, OpContext& op) {
  if (spec.check_types != nullptr) RETURN_IF_ERROR(spec.check_types(op));
  std::vector<MatrixSize> sizes;
  for (int i = 0; i < op.num_inputs(); ++i) {
    const std::string name = absl::StrCat("input ", i);
    RETURN_IF_ERROR(i < spec.matrices ? array::CheckMinRank(op, i, name, 2)
                                      : array::CheckRank(op, i, name, 0));
    if (i < spec.matrices) sizes.push_back(SizeOf(op.input_shape(i)));
  }
  ASSIGN_OR_RETURN(const Shape batch, BatchShape(spec, op));
  ASSIGN_OR_RETURN(const std::vector<EntryShape> entries, spec.shapes(op.attrs(), sizes));
  for (int i = 0; i < op.num_outputs(); ++i) {
    Dims dims = entries[i] ? batch.dims() : Dims{0};
    if (entries[i]) dims.insert(dims.end(), entries[i]->begin(), entries[i]->end());
    RETURN_IF_ERROR(array::SetOutputDims(op, dims, i));
  }
  return absl::OkStatus();
}

struct BatchKernel {
  Problem ProblemAt(const KernelArgs& args, int64_t index) const {
    Problem problem{attrs, epsilon, &args.pool()};
    for (int i = 0; i < std::ssize(args.inputs()); ++i) {
      const Tensor& input = args.input(i);
      if (i >= std::ssize(batches)) {
        problem.inputs.push_back({input.raw(), 1, 1});
        continue;
      }
      int64_t matrix = 0;
      int64_t rest = index;
      for (int axis = batches[i].rank() - 1; axis >= 0; rest /= batches[i].dims[axis--]) {
        matrix += rest % batches[i].dims[axis] * batches[i].strides[axis];
      }
      const auto [rows, columns] = SizeOf(input.shape());
      problem.inputs.push_back(
          {input.raw() + matrix * rows * columns * BytesOf(input.dtype()), rows, columns});
    }
    for (Tensor* output : args.outputs()) {
      problem.outputs.push_back(output->mutable_raw() + output->byte_size() / count * index);
    }
    return problem;
  }

  // A long one that can't be stopped works on copies.
  absl::Status SolveAbandonably(const KernelArgs& args, const Problem& problem) const {
    struct Copy {
      AttrMap attrs;
      ThreadPool pool{1};
      Problem problem{attrs, 0, &pool};
      std::vector<Tensor> tensors;
    };
    const auto copy = std::make_shared<Copy>(attrs);
    copy->problem.epsilon = epsilon;
    for (int i = 0; i < std::ssize(problem.inputs); ++i) {
      const auto& [data, rows, columns] = problem.inputs[i];
      ASSIGN_OR_RETURN(
          const Tensor& input = copy->tensors.emplace_back(),
          Tensor::Wrap(args.input(i).dtype(), {rows, columns}, const_cast<void*>(data)).Clone());
      copy->problem.inputs.push_back({input.raw(), rows, columns});
    }
    for (const Tensor* output : args.outputs()) {
      ASSIGN_OR_RETURN(Tensor& entry = copy->tensors.emplace_back(),
                       Tensor::Allocate(output->dtype(), {output->size() / count}));
      copy->problem.outputs.push_back(entry.mutable_raw());
    }
    RETURN_IF_ERROR(RunAbandonable([copy, solve = solve] { return solve(copy->problem); }));
    for (size_t i = 0; i < problem.outputs.size(); ++i) {
      const Tensor& entry = copy->tensors[problem.inputs.size() + i];
      std::copy_n(entry.raw(), entry.byte_size(), static_cast<std::byte*>(problem.outputs[i]));
    }
    return absl::OkStatus();
  }

  absl::Status operator()(const KernelArgs& args) const {
    const bool abandons = !can_be_stopped && cost > kMaxNanosecondsWithoutPolling &&
                          CancellationScope::current() != nullptr;
    std::mutex mutex;
    absl::Status failure;
    args.pool().ParallelFor(count, cost, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const Problem problem = ProblemAt(args, index);
        const absl::Status status = abandons ? SolveAbandonably(args, problem) : solve(problem);
        if (status.ok()) continue;
        const std::scoped_lock lock(mutex);
        failure = status;
        return;
      }
    });
    return failure;
  }

  AttrMap attrs;
  double epsilon;
  absl::Status (*solve)(const Problem&);
  bool can_be_stopped;
  // For each matrix input, which of its matrices each entry of the batch takes.
  std::vector<StridedView> batches;
  int64_t count = 0;
  double cost = kNanosecondsPerProblem;
};

absl::StatusOr<Kernel> MatrixOpKernel(const MatrixOp& spec, const OpContext& op) {
  const DType dtype = op.input_dtype(0);
  if (!IsFloat(dtype) && !IsComplex(dtype)) return NoKernelFor(dtype);
  const bool is_double = dtype == DType::kFloat64 || dtype == DType::kComplex128;
  const bool is_single = !is_double && !IsComplex(dtype) && spec.single != nullptr;
  BatchKernel kernel{
      op.attrs(),
      is_double ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon(),
      IsComplex(dtype) ? spec.complex
      : is_single      ? spec.single
                       : spec.real,
      spec.can_be_stopped};
  const Shape batch = *BatchShape(spec, op);
  for (int i = 0; i < spec.matrices; ++i) {
    const Shape& input = op.input_shape(i);
    kernel.batches.push_back(StridedView::Dense(BatchDims(input)).BroadcastTo(batch.dims()));
    const auto [rows, columns] = SizeOf(input);
    kernel.cost += static_cast<double>(Product({rows, rows, columns}));
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (op.output_shape(i).num_elements() > 0) kernel.count = batch.num_elements();
  }
  // A scalar that is declared as float64 stays so.
  const auto working_type = [&](DType own) {
    if (IsComplex(own)) return DType::kComplex128;
    if (!IsFloat(own)) return DType::kInt64;
    return is_single && own != DType::kFloat64 ? DType::kFloat32 : DType::kFloat64;
  };
  return ComputeAs(op, working_type, [&](const OpContext&) { return Kernel{kernel}; });
}

}  // namespace

void Add(OpTable& ops, const MatrixOp& op) {
  OpSpec spec = {.signature = op.name + op.declaration,
                 .traits = kSuperlinear,
                 .shape = [op](OpContext& context) { return MatrixOpShape(op, context); },
                 .kernel = [op](const OpContext& context) { return MatrixOpKernel(op, context); }};
  ops.Add(spec);
  spec.signature.insert(0, "Batch");
  if (op.has_batch_alias) ops.Add(spec);
}

absl::StatusOr<int64_t> CommonSize(int64_t a, int64_t b, absl::string_view what) {
  if (Shape{a}.IsCompatibleWith({b})) return std::max(a, b);
  return InvalidArgument(what, ", not ", a, " and ", b);
}

absl::StatusOr<int64_t> SquareSide(MatrixSize size) {
  return CommonSize(size.rows, size.columns, "the matrix must have as many rows as columns");
}

absl::Status NotInvertible() { return InvalidArgument("the matrix is not invertible"); }

}  // namespace planish::linalg
