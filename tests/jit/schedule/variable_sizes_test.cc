#include "jit/schedule/variable_sizes.h"

#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "jit/compiler.h"
#include "jit/schedule/code_key.h"
#include "jit/transforms/pipeline.h"
#include "primitives/builder.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

using enum prim::Opcode;

constexpr int64_t kWidth = 20;

// softmax(x x') x, where the length is in turn a number of rows, of columns and of terms.
prim::Program Attention(int64_t length) {
  prim::Builder b;
  const prim::Array x = b.Parameter(DType::kFloat32, {length, kWidth});
  const prim::Array scores = b.Unary(kExp, b.MatMul(x, b.Transpose(x, {1, 0})));
  const prim::Array y = b.MatMul(b.Binary(kDiv, scores, b.Reduce(kAdd, scores, {1})), x);
  return std::move(b).Finish({y});
}

Tensor Attend(const Tensor& input) {
  const float* x = input.data<float>();
  const int64_t length = input.shape()[0];
  std::vector<float> y;
  for (int64_t i = 0; i < length; ++i) {
    double sums[kWidth] = {};
    double total = 0;
    for (int64_t j = 0; j < length; ++j) {
      double score = 0;
      for (int64_t k = 0; k < kWidth; ++k) score += x[i * kWidth + k] * x[j * kWidth + k];
      total += score = std::exp(score);
      for (int64_t k = 0; k < kWidth; ++k) sums[k] += score * x[j * kWidth + k];
    }
    for (const double sum : sums) y.push_back(static_cast<float>(sum / total));
  }
  return Tensor::Of<float>(input.shape(), y);
}

TEST(VariableSizesTest, CodeMadeForOneLengthIsRightForTheOthers) {
  ThreadPool pool(2);
  const std::unique_ptr<ClusterCompiler> compiler = MakeJitCompiler();
  // The compiler shares code only while a cluster holds it.
  std::vector<std::unique_ptr<CompiledCluster>> clusters;
  for (int64_t length = 1; length < 300; length += 1 + length / 12) {
    std::vector<float> values(length * kWidth);
    for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(1.7f * i) / 2;
    const Tensor x = Tensor::Of<float>({length, kWidth}, values);
    ASSERT_OK_AND_ASSIGN(
        clusters.emplace_back(),
        compiler->Compile(Attention(length), {.shapes_vary = true, .verifies = true}, pool));
    ASSERT_OK_AND_ASSIGN(Tensor y, Tensor::Allocate(x.dtype(), x.shape()));
    ASSERT_OK_AND_ASSIGN(const auto scratch, AllocateBuffer(clusters.back()->scratch_bytes()));
    ASSERT_TRUE(clusters.back()->Run({&x}, {&y}, scratch.get(), pool, {}));
    EXPECT_TRUE(TensorsMatch(y, Attend(x))) << length;
  }
}

TEST(VariableSizesTest, ManyLengthsNeedFewKernels) {
  const auto count_kernels = [](bool shapes_vary) {
    absl::flat_hash_set<jit::CodeKey> keys;
    jit::WeightCache weights;
    for (int64_t length = 1; length <= 400; ++length) {
      const auto program =
          jit::ScheduleProgram(Attention(length), {.shapes_vary = shapes_vary},
                               jit::Target{.resources = {.vector_bytes = 32}}, 1, weights);
      for (const jit::ScheduledNest& nest : program->nests) keys.insert(jit::CodeKey(nest));
    }
    return keys.size();
  };
  EXPECT_LT(10 * count_kernels(true), count_kernels(false));
}

}  // namespace
}  // namespace planish
