// Softmax and its logarithm, along the last axis.

#include <algorithm>
#include <cmath>

#include "ops/nn/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"
#include "ops/support/reduction.h"
#include "ops/support/scalar_math.h"
#include "ops/support/vector_math.h"

namespace planish {
namespace {

using prim::Array;
using enum prim::Opcode;

enum class Scale { kLinear, kLogarithmic };

// Short rows share one call of the exponential, on at most this many elements.
constexpr int64_t kBlockElements = 1024;

absl::Status SoftmaxShape(OpContext& op) {
  if (op.input_shape(0).rank() == 0) return InvalidArgument("the logits must not be a scalar");
  op.set_output_shape(0, op.input_shape(0));
  return absl::OkStatus();
}

template <Scale kScale, typename T>
void SoftmaxRows(const T* logits, T* __restrict results, int64_t rows, int64_t length) {
  T maxima[kBlockElements];
  for (int64_t row = 0; row < rows; ++row) {
    const T* x = logits + row * length;
    const T maximum = maxima[row] = ReduceRow<Larger>(x, length);
    for (int64_t i = 0; i < length; ++i) results[row * length + i] = x[i] - maximum;
  }
  vector_math::Exp(results, results, rows * length);
  for (int64_t row = 0; row < rows; ++row) {
    T* y = results + row * length;
    const T sum = ReduceRow<Plus>(y, length);
    if constexpr (kScale == Scale::kLinear) {
      const T scale = 1 / sum;
      for (int64_t i = 0; i < length; ++i) y[i] *= scale;
    } else {
      const T log_sum = std::log(sum);
      for (int64_t i = 0; i < length; ++i) y[i] = logits[row * length + i] - maxima[row] - log_sum;
    }
  }
}

template <Scale kScale, typename T>
absl::Status RunSoftmax(const KernelArgs& args) {
  const Tensor& logits = args.input(0);
  if (logits.size() == 0) return absl::OkStatus();
  const int64_t length = logits.shape().dims().back();
  const int64_t block_rows = std::max<int64_t>(kBlockElements / length, 1);
  const auto run_rows = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; row += block_rows) {
      SoftmaxRows<kScale>(logits.data<T>() + row * length,
                          args.output().mutable_data<T>() + row * length,
                          std::min(block_rows, end - row), length);
    }
  };
  args.pool().ParallelFor(logits.size() / length, kVectorMathCost * static_cast<double>(length),
                          run_rows);
  return absl::OkStatus();
}

template <Scale kScale>
absl::StatusOr<Kernel> SoftmaxKernel(const OpContext& op) {
  if (op.output_dtype() == DType::kFloat32) return Kernel{RunSoftmax<kScale, float>};
  if (op.output_dtype() == DType::kFloat64) return Kernel{RunSoftmax<kScale, double>};
  return NoKernelFor(op.output_dtype());
}

template <Scale kScale>
std::vector<Array> LowerSoftmax(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const Array& logits = op.input(0);
  if (kScale == Scale::kLinear) return {b.Softmax(logits)};
  const int axis = logits.rank() - 1;
  const Array shifted = b.Binary(kSub, logits, b.Reduce(kMax, logits, {axis}));
  return {b.Binary(kSub, shifted, b.Unary(kLog, b.Reduce(kAdd, b.Unary(kExp, shifted), {axis})))};
}

template <Scale kScale>
OpSpec SoftmaxOp(const char* signature) {
  return {.signature = signature,
          .traits = kLinearDims | kFreeSizes,
          .shape = SoftmaxShape,
          .kernel = ViaFloat32(SoftmaxKernel<kScale>),
          .lower = LowerViaFloat32(LowerSoftmax<kScale>)};
}

}  // namespace

void RegisterSoftmaxOps(OpTable& ops) {
  ops.Add(SoftmaxOp<Scale::kLinear>("Softmax(logits: T) -> (softmax: T)"));
  ops.Add(SoftmaxOp<Scale::kLogarithmic>("LogSoftmax(logits: T) -> (logsoftmax: T)"));
}

}  // namespace planish
