// Matmuls of any number of rows read one packed copy of their weights.

#include <random>
#include <set>
#include <vector>

#include "jit/aot/targets.h"
#include "jit/transforms/pipeline.h"
#include "primitives/builder.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// Sums of their products are exact in any order.
Tensor WholeNumbers(const Shape& shape) {
  static std::mt19937 random(1);
  std::vector<float> values(shape.num_elements());
  for (float& value : values) value = static_cast<float>(random() % 7) - 3;
  return Tensor::Of<float>(shape, values);
}

// The weights are [batch, k, columns], or [batch, columns, k] if transposed.
struct Layer {
  prim::Program ProgramFor(int64_t rows, Precision precision = Precision::kFloat32) const {
    prim::Builder b;
    b.set_arithmetic({precision});
    const prim::Array x = b.Parameter(DType::kFloat32, {batch, rows, k});
    const prim::Array w = b.Constant(weights);
    const prim::Array y = b.MatMul(x, is_transposed ? b.Transpose(w, {0, 2, 1}) : w);
    return std::move(b).Finish({y});
  }

  Tensor Multiply(const Tensor& x) const {
    const int64_t rows = x.shape()[1];
    const float* lhs = x.data<float>();
    std::vector<float> sums(batch * rows * columns);
    float* sum = sums.data();
    for (int64_t row = 0; row < batch * rows; ++row, lhs += k) {
      const float* rhs = weights.data<float>() + row / rows * k * columns;
      for (int64_t j = 0; j < columns; ++j, ++sum) {
        for (int64_t i = 0; i < k; ++i)
          *sum += lhs[i] * rhs[is_transposed ? j * k + i : i * columns + j];
      }
    }
    return Tensor::Of<float>({batch, rows, columns}, sums);
  }

  int64_t batch, k, columns;
  bool is_transposed = false;
  Tensor weights = WholeNumbers({batch, is_transposed ? columns : k, is_transposed ? k : columns});
};

class SharedPanelsTest : public testing::TestWithParam<Layer> {};

TEST_P(SharedPanelsTest, AllShapesReadOneCopy) {
  // Strips would share out a batch of weights, and each pack its own part.
  const JitLevel level = GetParam().batch > 1 ? JitLevel::kOn1 : JitLevel::kOn2;
  for (const jit::NamedTarget& named : jit::NamedTargets()) {
    for (const Precision precision : {Precision::kFloat32, Precision::kInt8}) {
      jit::WeightCache cache;
      std::vector<jit::ScheduledProgram> programs;
      std::set<const void*> copies;
      for (const int64_t rows : {1, 2, 3, 7, 8, 25, 300, 2000}) {
        for (const bool shapes_vary : {false, true}) {
          ASSERT_OK_AND_ASSIGN(
              programs.emplace_back(),
              jit::ScheduleProgram(GetParam().ProgramFor(rows, precision),
                                   {.level = level, .shapes_vary = shapes_vary, .verifies = true},
                                   named.target, 1, cache));
          for (const auto& [nest, schedule] : programs.back().nests) {
            if (!nest.is_matmul) continue;
            const int rhs = nest.BufferOf(nest.access(jit::MatMulOperands(nest).rhs));
            copies.insert(programs.back().buffers[rhs].constant.raw());
          }
        }
      }
      EXPECT_EQ(copies.size(), 1) << named.name;
    }
  }
}

TEST_P(SharedPanelsTest, SumsAreExact) {
  const Layer& layer = GetParam();
  for (const int64_t rows : {1, 2, 25}) {
    const Tensor x = WholeNumbers({layer.batch, rows, layer.k});
    const Tensor expected = layer.Multiply(x);
    for (const jit::Target& target : RunnableTargets()) {
      ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> y,
                           CompileAndRun(layer.ProgramFor(rows), {x}, {expected.type()}, target));
      EXPECT_TRUE(y[0] == expected) << rows << " rows on " << target.cpu;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Layers, SharedPanelsTest,
                         testing::Values(Layer{1, 256, 384}, Layer{1, 3000, 256},
                                         Layer{1, 2600, 203, /*is_transposed=*/true},
                                         Layer{2, 2100, 128}));

// The last rows are in a panel that is moved back.
class TiedTableTest : public testing::Test {
 protected:
  prim::Program Program() const {
    prim::Builder b;
    const prim::Array table = b.Constant(layer_.weights.Reshaped({layer_.columns, layer_.k}));
    const prim::Array rows = b.Gather(table, b.Parameter(DType::kInt64, {std::ssize(ids_)}), 0);
    const prim::Array logits = b.MatMul(rows, b.Transpose(table, {1, 0}));
    return std::move(b).Finish({rows, logits});
  }

  const Layer layer_{1, 100, 3001, /*is_transposed=*/true};
  const std::vector<int64_t> ids_ = {0, 15, 16, 63, 64, 1000, 2936, 2937, 2944, 2992, 2999, 3000};
};

TEST_F(TiedTableTest, NoNestReadsTheTableItself) {
  for (const jit::NamedTarget& named : jit::NamedTargets()) {
    jit::WeightCache cache;
    ASSERT_OK_AND_ASSIGN(
        const jit::ScheduledProgram program,
        jit::ScheduleProgram(Program(), {.verifies = true}, named.target, 1, cache));
    for (const auto& [nest, schedule] : program.nests) {
      for (const jit::Argument& argument : nest.arguments)
        EXPECT_NE(program.buffers[argument.buffer].constant.raw(), layer_.weights.raw());
    }
  }
}

TEST_F(TiedTableTest, GathersTheSameRows) {
  std::vector<float> values;
  for (const int64_t id : ids_) {
    const auto row = layer_.weights.values<float>().subspan(id * layer_.k, layer_.k);
    values.insert(values.end(), row.begin(), row.end());
  }
  const Tensor rows = Tensor::Of<float>({1, std::ssize(ids_), layer_.k}, values);
  const Tensor logits = layer_.Multiply(rows);
  for (const jit::Target& target : RunnableTargets()) {
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results,
                         CompileAndRun(Program(), {Tensor::Vector<int64_t>(ids_)},
                                       {rows.type(), logits.type()}, target));
    EXPECT_TRUE(results[0] == rows) << target.cpu;
    EXPECT_TRUE(results[1] == logits) << target.cpu;
  }
}

}  // namespace
}  // namespace planish
