// Local response normalization, y = x * norm^-beta, where norm = bias + alpha * (the sum of the
// squares of nearby channels), and its gradient.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/summation.h"
#include "ops/array/shape_rules.h"
#include "ops/nn/common_shape.h"
#include "ops/nn/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/loop.h"
#include "ops/support/scratch.h"
#include "ops/support/vector_math.h"

namespace planish {
namespace {

using prim::Array;
using enum prim::Opcode;

// Pixels are taken in blocks of about this many elements.
constexpr int64_t kBlockElements = 2048;

struct LocalResponse {
  explicit LocalResponse(const OpContext& op)
      : channels(op.input_shape(0)[3]),
        radius(std::min(op.attrs().Int("depth_radius"), channels - 1)),
        bias(op.attrs().Float("bias")),
        alpha(op.attrs().Float("alpha")),
        beta(op.attrs().Float("beta")) {}

  // For each of `count` elements of whole pixels, the sum of `term` over its neighbourhood.
  template <typename Term>
  void SumNeighbours(int64_t count, Term term, float* __restrict sums) const {
    if (!kPlainSum.IsLong(2 * radius + 1)) return SumNeighboursAs(count, term, sums);
    std::vector<double> wide(count);
    SumNeighboursAs(count, term, wide.data());
    std::ranges::transform(wide, sums, [](double sum) { return static_cast<float>(sum); });
  }

  template <typename Term, typename Total>
  void SumNeighboursAs(int64_t count, Term term, Total* __restrict sums) const {
    std::fill_n(sums, count, Total{0});
    Poller poller;
    for (int64_t pixel = 0; pixel < count; pixel += channels) {
      for (int64_t shift = -radius; shift <= radius; ++shift, poller.Advance(channels)) {
        const int64_t end = pixel + channels - std::max<int64_t>(shift, 0);
        for (int64_t i = pixel - std::min<int64_t>(shift, 0); i < end; ++i) {
          sums[i] += term(i + shift);
        }
      }
    }
  }

  void Norms(const float* x, int64_t count, float* __restrict norms) const {
    SumNeighbours(count, [x](int64_t i) { return x[i] * x[i]; }, norms);
    for (int64_t i = 0; i < count; ++i) norms[i] = bias + alpha * norms[i];
  }

  // Turns norms into norm^-beta.
  void Invert(float* norms, int64_t count) const {
    if (beta == 1) {
      for (int64_t i = 0; i < count; ++i) norms[i] = 1 / norms[i];
    } else if (beta == 0.5F) {
      for (int64_t i = 0; i < count; ++i) norms[i] = 1 / std::sqrt(norms[i]);
    } else {
      vector_math::Log(norms, norms, count);
      for (int64_t i = 0; i < count; ++i) norms[i] *= -beta;
      vector_math::Exp(norms, norms, count);
    }
  }

  Array LowerInverse(prim::Builder& b, const Array& norms) const {
    if (beta == 1) return b.Binary(kDiv, 1, norms);
    if (beta == 0.5F) return b.Binary(kDiv, 1, b.Unary(kSqrt, norms));
    return b.Unary(kExp, b.Binary(kMul, b.Unary(kLog, norms), -beta));
  }

  void ForEachBlock(const KernelArgs& args,
                    absl::FunctionRef<void(int64_t first, int64_t count)> visit) const {
    if (args.output().size() == 0) return;
    const int64_t block = std::max<int64_t>(kBlockElements / channels, 1);
    const double cost = static_cast<double>(channels) *
                        (2 * kVectorMathCost + 2 * kArithmeticCost * static_cast<double>(radius));
    args.pool().ParallelFor(args.output().size() / channels, cost, [&](int64_t begin, int64_t end) {
      for (int64_t pixel = begin; pixel < end; pixel += block) {
        visit(pixel * channels, std::min(block, end - pixel) * channels);
      }
    });
  }

  int64_t channels;
  int64_t radius;
  float bias;
  float alpha;
  float beta;
};

absl::Status LocalResponseShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "the input", 4));
  if (const int64_t radius = op.attrs().Int("depth_radius"); radius < 0) {
    return InvalidArgument("depth_radius must not be negative, but is ", radius);
  }
  return CommonShape(op);
}

absl::StatusOr<Kernel> NormalizeKernel(const OpContext& op) {
  if (op.output_dtype() != DType::kFloat32) return NoKernelFor(op.output_dtype());
  return Kernel{[response = LocalResponse(op)](const KernelArgs& args) {
    response.ForEachBlock(args, [&](int64_t first, int64_t count) {
      const float* x = args.input(0).data<float>() + first;
      float* y = args.output().mutable_data<float>() + first;
      response.Norms(x, count, y);
      response.Invert(y, count);
      for (int64_t i = 0; i < count; ++i) y[i] *= x[i];
    });
    return absl::OkStatus();
  }};
}

std::vector<Array> LowerNormalize(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  if (op.output_dtype() != DType::kFloat32) {
    b.Refuse(NoKernelFor(op.output_dtype()).message());
    return {};
  }
  const LocalResponse response(op);
  const int64_t radius = response.radius;
  // The channels are the one spatial axis of an image.
  const Array x = prim::Builder::Reshape(
      op.input(0), {op.input_shape(0).num_elements() / response.channels, response.channels, 1});
  const Array sums = b.Pool(kAdd, b.Binary(kMul, x, x),
                            {{2 * radius + 1}, {1}, {1}, {radius}, {radius}}, b.Scalar(x.dtype, 0));
  const Array norms = b.Binary(kAdd, response.bias, b.Binary(kMul, response.alpha, sums));
  return {b.Binary(kMul, x, response.LowerInverse(b, norms))};
}

// dx = dy * norm^-beta - 2 * alpha * beta * x * (the sum of dy * y / norm over nearby channels)
absl::StatusOr<Kernel> GradientKernel(const OpContext& op) {
  if (op.output_dtype() != DType::kFloat32) return NoKernelFor(op.output_dtype());
  ScratchLayout scratch;
  const Temporary all_norms = scratch.Add(DType::kFloat32, op.output_shape().dims());
  const auto run = [all_norms, response = LocalResponse(op)](const KernelArgs& args) {
    response.ForEachBlock(args, [&](int64_t first, int64_t count) {
      const float* dy = args.input(0).data<float>() + first;
      const float* x = args.input(1).data<float>() + first;
      const float* y = args.input(2).data<float>() + first;
      float* dx = args.output().mutable_data<float>() + first;
      float* norms = reinterpret_cast<float*>(all_norms.data(args)) + first;
      response.Norms(x, count, norms);
      response.SumNeighbours(count, [=](int64_t i) { return dy[i] * y[i] / norms[i]; }, dx);
      response.Invert(norms, count);
      const float slope = 2 * response.alpha * response.beta;
      for (int64_t i = 0; i < count; ++i) dx[i] = dy[i] * norms[i] - slope * x[i] * dx[i];
    });
    return absl::OkStatus();
  };
  return Kernel{run, scratch.bytes()};
}

}  // namespace

void RegisterLocalResponseOps(OpTable& ops) {
  constexpr absl::string_view kRest = R"( -> (output: T) {depth_radius: int = 5, bias: float = 1.0,
      alpha: float = 1.0, beta: float = 0.5, T: type = float32})";
  ops.Add({.signature = absl::StrCat("LRN(input: T)", kRest),
           .shape = LocalResponseShape,
           .kernel = ViaFloat32(NormalizeKernel),
           .lower = LowerViaFloat32(LowerNormalize)});
  ops.Add(
      {.signature = absl::StrCat("LRNGrad(input_grads: T, input_image: T, output_image: T)", kRest),
       .shape = LocalResponseShape,
       .kernel = ViaFloat32(GradientKernel)});
}

}  // namespace planish
