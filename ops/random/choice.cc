// Ops that choose at random: classes by their logits, or an order of rows.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/strided_copy.h"
#include "ops/array/shape_rules.h"
#include "ops/random/generator.h"
#include "ops/random/register.h"
#include "ops/support/allocating.h"
#include "ops/support/element_types.h"
#include "ops/support/fill_as.h"
#include "ops/support/loop.h"
#include "ops/support/scratch.h"

namespace planish::random {
namespace {

absl::Status MultinomialShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "logits", 2));
  if (op.input_shape(0)[1] == 0) return InvalidArgument("logits must have at least one class");
  ASSIGN_OR_RETURN(const std::optional<int64_t> samples, array::ReadInt(op, 1, "num_samples"));
  if (samples.value_or(0) < 0) {
    return InvalidArgument("num_samples must not be negative, but is ", *samples);
  }
  return array::SetOutputDims(op, {op.input_shape(0)[0], samples.value_or(kUnknownDim)});
}

// Running sums of the classes' weights. A logit that is not finite has none.
void Accumulate(absl::Span<const double> logits, double* sums) {
  double largest = std::numeric_limits<double>::lowest();
  for (const double logit : logits) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  double sum = 0;
  for (const double logit : logits) {
    if (std::isfinite(logit)) sum += std::exp(logit - largest);
    *sums++ = sum;
  }
}

// TensorFlow's samples depend on how it splits a large batch. These are those of a single thread.
absl::StatusOr<Kernel> MultinomialKernel(const OpContext& op, Generator generator) {
  if (!IsFloat(op.input_dtype(0))) return NoKernelFor(op.input_dtype(0));
  if (!IsInteger(op.output_dtype())) return NoKernelFor(op.output_dtype());
  const int64_t rows = op.input_shape(0)[0];
  const int64_t classes = op.input_shape(0)[1];
  const int64_t samples = op.output_shape()[1];
  ScratchLayout scratch;
  const Temporary all_sums = scratch.Add(DType::kFloat64, {rows, classes});
  const double cost = kScalarMathCost * static_cast<double>(classes + 4 * samples);

  auto run = [=, generator = std::move(generator)](const KernelArgs& args) -> absl::Status {
    if (args.output().size() == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Tensor logits, Converted(args.input(0), DType::kFloat64));
    ASSIGN_OR_RETURN(const Philox philox,
                     generator.Reserve(args, rows * RoundUp(samples, 4) * 2 * kBlocksPerOutput));
    return FillAs(DType::kInt64, args.output(), [&](Tensor& output) {
      args.pool().ParallelFor(rows, cost, [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          double* sums = all_sums.tensor(args).mutable_data<double>() + row * classes;
          Accumulate(logits.values<double>().subspan(row * classes, classes), sums);
          Poller poller;
          for (int64_t i = row * samples; i < (row + 1) * samples; ++i, poller.Advance()) {
            const double target = UnitDoubles(philox[i / 2])[i % 2] * sums[classes - 1];
            output.mutable_data<int64_t>()[i] =
                std::upper_bound(sums, sums + classes, target) - sums;
          }
        }
      });
    });
  };
  return Kernel{std::move(run), scratch.bytes()};
}

absl::StatusOr<Kernel> ShuffleKernel(const OpContext& /*op*/, Generator generator) {
  return Kernel{[generator = std::move(generator)](const KernelArgs& args) -> absl::Status {
    Tensor& output = args.output();
    output.CopyFrom(args.input(0));
    if (output.size() <= 1) return absl::OkStatus();
    const int64_t rows = output.shape()[0];
    const int64_t width = output.size() / rows;
    ASSIGN_OR_RETURN(const Philox philox, generator.Reserve(args, CeilDiv(rows - 1, 4)));
    WordStream words(philox);
    VisitStorageType(output.dtype(), [&]<typename T>(const T&) {
      T* row = output.mutable_data<T>();
      Poller poller;
      for (int64_t left = rows; left > 1; --left, row += width, poller.Advance(width)) {
        const int64_t distance = words.Next() % left;
        if (distance > 0) std::swap_ranges(row, row + width, row + distance * width);
      }
    });
    return absl::OkStatus();
  }};
}

}  // namespace

void RegisterChoiceOps(OpTable& ops) {
  ops.Add(RandomOp(R"(Multinomial(logits: T, static num_samples: int32) -> (output: output_dtype)
      {seed: int = 0, seed2: int = 0, output_dtype: type = int64})",
                   kStatefulSeeding, MultinomialShape, MultinomialKernel));
  ops.Add(RandomOp(R"(StatelessMultinomial(logits: T, static num_samples: int32, seed: Tseed)
      -> (output: output_dtype) {Tseed: type = int64, output_dtype: type = int64})",
                   SeedAt(2), MultinomialShape, MultinomialKernel));
  ops.Add(RandomOp("RandomShuffle(value: T) -> (output: T) {seed: int = 0, seed2: int = 0}",
                   kStatefulSeeding, array::UnchangedShape, ShuffleKernel));
  ops.Add(RandomOp(
      "StatelessShuffle(value: T, key: uint64, counter: uint64, alg: int32) -> (output: T)",
      KeyAt(1), array::UnchangedShape, ShuffleKernel));
}

}  // namespace planish::random
