// Matmuls by blocks of codes, on the kernel and compiled, against their definition in float64.

#include <algorithm>
#include <cmath>
#include <random>

#include "core/memory.h"
#include "graph/builder.h"
#include "jit/transforms/fusion.h"
#include "ops/builtin_ops.h"
#include "ops/evaluate.h"
#include "ops/free_lowering.h"
#include "ops/lower.h"
#include "passes/constants/block_packing.h"
#include "primitives/encoding.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

enum class Zeros { kOne, kWhole, kFractions };

struct Weights {
  int64_t columns, blocks, block;
  // The range of the codes.
  int lowest, highest;
  Zeros zeros;
  bool has_columns_first;
};

constexpr Weights kWeights[] = {
    {128, 3, 32, 0, 15, Zeros::kOne, true},      {70, 5, 16, -8, 7, Zeros::kWhole, false},
    {5, 1, 48, 0, 3, Zeros::kFractions, true},   {64, 2, 128, 0, 255, Zeros::kWhole, true},
    {130, 3, 16, -128, 127, Zeros::kOne, false}, {64, 1, 16, 0, 16, Zeros::kWhole, false},
};

template <typename T>
Tensor Draw(const Shape& shape, auto distribution) {
  static std::mt19937 random(1);
  std::vector<T> values(shape.num_elements());
  for (T& value : values) value = static_cast<T>(distribution(random));
  return Tensor::Of<T>(shape, values);
}

class Product {
 public:
  Product(const Weights& w, int64_t rows, bool allows_int8)
      : x_(Draw<float>({rows, w.blocks * w.block}, std::normal_distribution(0.5))),
        allows_int8_(allows_int8),
        coded_{w.columns, w.blocks, w.block, w.has_columns_first} {
    const DType dtype = w.lowest < 0 ? DType::kInt8 : DType::kUInt8;
    const std::uniform_int_distribution codes(w.lowest, w.highest);
    coded_.bytes =
        prim::Reinterpreted(Draw<uint8_t>({w.columns * w.blocks * w.block}, codes), dtype);
    const auto counting = [next = 0](auto& /*random*/) mutable { return next++; };
    coded_.tables = {prim::Reinterpreted(Draw<uint8_t>({256}, counting), dtype)};
    const Shape each =
        w.has_columns_first ? Shape{w.columns, w.blocks, 1} : Shape{w.blocks, 1, w.columns};
    coded_.scales = Draw<float>(each, std::normal_distribution());
    coded_.zero_points = w.zeros == Zeros::kFractions
                             ? Draw<float>(each, std::normal_distribution())
                             : Draw<float>(w.zeros == Zeros::kOne ? Shape{1, 1, 1} : each, codes);

    const PackedBlocks packed = PackBlocks(coded_).value();
    EXPECT_EQ(packed.bits, w.highest - w.lowest < 16 ? 4 : 8);
    GraphBuilder b(BuiltinOps(), graph_);
    node_ =
        b.Add(
             "_BlockMatMul", "y",
             {graph_.AddParameter("x", x_.type()), b.Constant("w", packed.words).value(),
              b.Constant("s", packed.scales).value(), b.Constant("z", packed.zero_points).value()},
             {{"bits", int64_t{packed.bits}}, {"columns", w.columns}, {"allows_int8", allows_int8}})
            .value();
    graph_.AddResult("y", node_->output());
  }

  const Graph& graph() const { return graph_; }
  float& x(int64_t index) { return x_.mutable_data<float>()[index]; }

  Tensor OnKernel() const {
    ThreadPool pool(2);
    NoCallees callees;
    Tensor y;
    EXPECT_OK(EvaluateNode(*node_,
                           {&x_, node_->input(1)->constant(), node_->input(2)->constant(),
                            node_->input(3)->constant()},
                           {&y}, callees, {pool}));
    return y;
  }

  Tensor Compiled(const jit::Target& target, bool shapes_vary = false) const {
    return CompileAndRun(LowerGraph(graph_).value(), {x_}, {node_->output()->type()}, target,
                         {.shapes_vary = shapes_vary})
        .value()[0];
  }

  Tensor WithFreeRows(const jit::Target& target) const {
    const FreeType type{DType::kFloat32, {SymInt::Symbol(0), x_.shape()[1]}};
    const prim::Program program = LowerFreeGraph(graph_, {type}, JitLevel::kOn2).value().program;
    EXPECT_TRUE(program.assumptions.empty());
    ThreadPool pool(2);
    const auto code = MakeCheckedCompiler(target)
                          ->CompileFree(program, {}, pool)
                          .value()
                          ->At({x_.shape()[0]})
                          .value();
    Tensor y = Tensor::Allocate(DType::kFloat32, node_->output()->shape()).value();
    EXPECT_TRUE(
        code->Run({&x_}, {&y}, AllocateBuffer(code->scratch_bytes()).value().get(), pool, {}));
    return y;
  }

  void ExpectRight(const Tensor& y, bool is_compiled = true) const {
    const int64_t k = x_.shape()[1];
    const std::vector<double> x = Inputs(is_compiled && allows_int8_);
    ASSERT_EQ(y.size(), x_.shape()[0] * coded_.columns);
    for (int64_t i = 0; i < y.size(); ++i) {
      double sum = 0;
      double magnitude = 0;
      for (int64_t step = 0; step < k; ++step) {
        const double term = x[i / coded_.columns * k + step] * WeightAt(step, i % coded_.columns);
        sum += term;
        magnitude += std::abs(term);
      }
      ASSERT_NEAR(y.data<float>()[i], sum, 2e-6 * magnitude) << "element " << i;
    }
  }

 private:
  std::vector<double> Inputs(bool in_int8) const {
    const absl::Span<const float> x = x_.values<float>();
    std::vector<double> inputs(x.begin(), x.end());
    for (int64_t i = 0; in_int8 && i < x_.size(); ++i) {
      const auto [lowest, highest] =
          std::ranges::minmax(x.subspan(i - i % coded_.block, coded_.block));
      const float step = std::max(-lowest, highest) / 127;
      inputs[i] = std::rint(x[i] * (1 / step)) * double{step};
    }
    return inputs;
  }

  double WeightAt(int64_t step, int64_t column) const {
    const auto position = [&](int64_t along_k, int64_t count) {
      return coded_.has_columns_first ? column * count + along_k
                                      : along_k * coded_.columns + column;
    };
    const int64_t block = position(step / coded_.block, coded_.blocks);
    const auto code = static_cast<double>(coded_.bytes.IntAt(position(step, x_.shape()[1])));
    return (code - coded_.zero_points.data<float>()[block % coded_.zero_points.size()]) *
           coded_.scales.data<float>()[block];
  }

  Tensor x_;
  bool allows_int8_;
  CodedBlocks coded_;
  Graph graph_;
  const Node* node_ = nullptr;
};

TEST(BlockProductsTest, GivesTheProductByTheDecodedWeights) {
  const std::vector<jit::Target> targets = DotTargets();
  size_t turn = 0;
  for (const Weights& weights : kWeights) {
    for (const int64_t rows : {1, 3, 13, 35}) {
      ++turn;
      for (const bool allows_int8 : {false, true}) {
        const jit::Target& target = targets[turn % targets.size()];
        SCOPED_TRACE(
            absl::StrCat(rows, " by ", weights.columns, ", ", allows_int8, " ", target.cpu));
        const Product product(weights, rows, allows_int8);
        product.ExpectRight(product.OnKernel(), /*is_compiled=*/false);
        product.ExpectRight(product.Compiled(target, /*shapes_vary=*/turn % 3 == 0));
        if (turn % 3 == 1) product.ExpectRight(product.WithFreeRows(target));
      }
    }
  }
}

TEST(BlockProductsTest, TakesLongSumsAndManyPanels) {
  for (const int64_t rows : {1, 33}) {
    const Product product({200, 170, 32, 0, 15, Zeros::kWhole, true}, rows, false);
    product.ExpectRight(product.Compiled(RunnableTargets()[0]));
  }
}

TEST(BlockProductsTest, NaNSpoilsOnlyItsRow) {
  for (const bool allows_int8 : {false, true}) {
    Product product(kWeights[0], 2, allows_int8);
    product.x(40) = NAN;
    const Tensor y = product.Compiled(RunnableTargets()[0]);
    for (int64_t i = 0; i < y.size(); ++i)
      ASSERT_EQ(std::isnan(y.data<float>()[i]), i < y.shape()[1]);
  }
}

TEST(BlockProductsTest, NoBufferHoldsTheWeightsAsFloats) {
  constexpr int64_t kColumns = 4096;
  constexpr int64_t kSteps = 2048;
  for (const auto& [rows, allows_int8] :
       {std::pair(1, false), {20, false}, {64, false}, {64, true}}) {
    const Product product({kColumns, kSteps / 32, 32, 0, 15, Zeros::kWhole, true}, rows,
                          allows_int8);
    for (const jit::Buffer& buffer : jit::Fuse(LowerGraph(product.graph()).value(), {}).buffers)
      EXPECT_LE(buffer.bytes, kColumns * kSteps / 2) << rows << " rows";
  }
}

}  // namespace
}  // namespace planish
