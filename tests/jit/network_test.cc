// Each way to compute a stack of convolutions, against the direct sum.

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "jit/codegen/object_code.h"
#include "jit/transforms/pipeline.h"
#include "primitives/builder.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

using enum prim::Opcode;

struct Layer {
  int64_t taps, outputs;
  int64_t stride = 1;
  bool is_depthwise = false;
  bool is_padded = true;

  prim::Window window() const {
    const Dims padding(2, is_padded ? taps / 2 : 0);
    return {{taps, taps}, {stride, stride}, {1, 1}, padding, padding};
  }
};

Tensor Uniform(const Shape& shape, float bound) {
  static std::mt19937 random(1);
  std::vector<float> values(shape.num_elements());
  for (float& value : values) value = std::uniform_real_distribution<float>(-bound, bound)(random);
  return Tensor::Of<float>(shape, values);
}

Tensor ConvolveAndRectify(const Tensor& x, const Tensor& filter, const Layer& layer,
                          const Shape& shape) {
  const int64_t padding = layer.window().padding_before[0];
  const int64_t height = x.shape()[1];
  const int64_t width = x.shape()[2];
  const int64_t channels = x.shape()[3];
  const int64_t group_channels = filter.shape()[2];
  std::vector<float> y;
  for (int64_t position = 0; position < shape.num_elements() / layer.outputs; ++position) {
    std::vector<double> totals(layer.outputs);
    double* sums = totals.data();
    for (int64_t tap = 0; tap < layer.taps * layer.taps; ++tap) {
      const int64_t row =
          position / shape[2] % shape[1] * layer.stride + tap / layer.taps - padding;
      const int64_t column = position % shape[2] * layer.stride + tap % layer.taps - padding;
      if (row < 0 || row >= height || column < 0 || column >= width) continue;
      const int64_t image = position / (shape[1] * shape[2]);
      const float* pixel = x.data<float>() + ((image * height + row) * width + column) * channels;
      const float* weight = filter.data<float>() + tap * group_channels * layer.outputs;
      for (int64_t c = 0; c < group_channels; ++c) {
        for (int64_t k = 0; k < layer.outputs; ++k) {
          sums[k] += double{pixel[layer.is_depthwise ? k : c]} * *weight++;
        }
      }
    }
    for (const double sum : totals) y.push_back(static_cast<float>(std::max(sum, 0.0)));
  }
  return Tensor::Of<float>(shape, y);
}

struct Network {
  Network(const Shape& image, const std::vector<Layer>& layers)
      : input(Uniform(image, 1)), expected(input) {
    prim::Builder b(prim::FastAlgorithms::kGuarded);
    prim::Array x = b.Parameter(input.dtype(), image.dims());
    for (const Layer& layer : layers) {
      const int64_t group_channels = layer.is_depthwise ? 1 : x.shape()[3];
      const Tensor filter = Uniform({layer.taps, layer.taps, group_channels, layer.outputs},
                                    std::sqrt(6.0f / (layer.taps * layer.taps * group_channels)));
      x = b.Binary(kMax, b.Conv(x, b.Constant(filter), layer.window()), 0);
      expected = ConvolveAndRectify(expected, filter, layer, Shape(x.shape()));
    }
    program = std::move(b).Finish({x});
  }

  bool UsesWinograd() const {
    return std::ranges::any_of(program.instructions, &prim::Instruction::As<prim::Transform>);
  }

  jit::ScheduledProgram Schedule(const jit::Target& target,
                                 const CompileOptions& options = {}) const {
    jit::WeightCache weights;
    return *jit::ScheduleProgram(program, options, target, 2, weights);
  }

  // With the registers of AVX2.
  bool AnySchedule(auto has_feature) const {
    return std::ranges::any_of(
        Schedule({.resources = {.vector_bytes = 32}}).nests,
        [&](const auto& nest) { return has_feature(nest.schedule).has_value(); });
  }

  int64_t CountStrips(const jit::Target& target, const CompileOptions& options = {}) const {
    std::set<std::pair<int, int64_t>> strips;
    for (const auto& [nest, schedule] : Schedule(target, options).nests) {
      if (nest.strip) strips.emplace(nest.strip->chain, nest.strip->index);
    }
    return std::ssize(strips);
  }

  void Check(const jit::Target& target, const CompileOptions& options = {}) const {
    ASSERT_OK_AND_ASSIGN(const auto results,
                         CompileAndRun(program, {input}, {expected.type()}, target, options));
    EXPECT_TRUE(TensorsMatch(results[0], expected, Tolerance{0, 3e-5}))
        << input.shape().ToString() << " on " << target.cpu;
  }

  Tensor input;
  Tensor expected;
  prim::Program program;
};

jit::Target WithCache(jit::Target target, int64_t kibibytes) {
  target.resources.l2_bytes = kibibytes << 10;
  return target;
}

TEST(WinogradTest, AgreesWithTheDirectSumAtRaggedSizes) {
  for (const Network& network :
       {Network({1, 16, 16, 64}, {{3, 64}}), Network({2, 19, 15, 75}, {{3, 67}}),
        Network({1, 22, 17, 72}, {{.taps = 3, .outputs = 88, .is_padded = false}}),
        Network({1, 10, 10, 64}, {{3, 64}}), Network({1, 14, 15, 80}, {{3, 81}})}) {
    EXPECT_TRUE(network.UsesWinograd()) << network.input.shape().ToString();
    for (const jit::Target& target : RunnableTargets()) network.Check(target);
  }
}

TEST(WinogradTest, LeavesWhatItWouldSlowDown) {
  EXPECT_FALSE(Network({1, 16, 16, 3}, {{3, 32}}).UsesWinograd());
  EXPECT_FALSE(Network({1, 2, 2, 64}, {{3, 64}}).UsesWinograd());
  EXPECT_FALSE(Network({1, 16, 16, 64}, {{3, 64, 2}}).UsesWinograd());
}

TEST(WideningTest, AgreesWithTheDirectSum) {
  for (const Network& network :
       {Network({2, 5, 24, 3}, {{9, 8}}), Network({1, 6, 53, 2}, {{13, 5, 2}}),
        Network({1, 12, 41, 4}, {{.taps = 11, .outputs = 3, .is_padded = false}})}) {
    EXPECT_TRUE(std::ranges::any_of(network.program.instructions,
                                    [](const prim::Instruction& each) {
                                      return each.As<prim::MatMul>() != nullptr &&
                                             each.As<prim::MatMul>()->columns.typical() >= 30;
                                    }))
        << network.input.shape().ToString();
    for (const jit::Target& target : RunnableTargets()) network.Check(target);
  }
}

TEST(WrapTest, TilesThatRunOnIntoTheNextRowAgreeWithTheDirectSum) {
  // The ends of rows have gaps in the result, in the input, and in both.
  for (const Network& network : {Network({1, 11, 11, 24}, {{1, 96}, {3, 96, 1, true}}),
                                 Network({2, 21, 21, 24}, {{1, 96, 2}}),
                                 Network({1, 25, 21, 5}, {{3, 48, 2}, {3, 48, 1, true}}),
                                 Network({1, 13, 3, 24}, {{1, 16, 2}})}) {
    EXPECT_TRUE(network.AnySchedule([](const jit::Schedule& each) { return each.wrap; }))
        << network.input.shape().ToString();
    for (const jit::Target& target : RunnableTargets()) network.Check(target);
  }
}

TEST(SlideTest, OverlappingWindowsAgreeWithTheDirectSum) {
  for (const Network& network : {Network({1, 9, 13, 197}, {{3, 197, 1, true}}),
                                 Network({2, 11, 17, 150}, {{5, 150, 2, true}}),
                                 Network({1, 12, 9, 19}, {{7, 19, 1, true, false}})}) {
    EXPECT_TRUE(network.AnySchedule([](const jit::Schedule& each) { return each.slide; }))
        << network.input.shape().ToString();
    for (const jit::Target& target : RunnableTargets()) network.Check(target);
    network.Check(jit::HostTarget(), {.shapes_vary = true});
  }
}

TEST(StripsTest, AgreeWithTheDirectSum) {
  for (const Network& network :
       {Network({1, 40, 24, 8}, {{1, 48}, {3, 48, 1, true}, {1, 8}}),
        Network({1, 53, 29, 5}, {{1, 37}, {5, 37, 2, true}, {1, 11}, {1, 40}, {3, 40, 1, true}}),
        Network({3, 37, 20, 3}, {{3, 24}, {3, 24, 2, true, false}, {1, 7}}),
        Network({1, 61, 16, 64}, {{3, 72}, {1, 8}})}) {
    for (const int64_t kibibytes : {64, 192}) {
      const jit::Target target = WithCache(jit::HostTarget(), kibibytes);
      EXPECT_GT(network.CountStrips(target), 1) << network.input.shape().ToString();
      network.Check(target);
    }
    network.Check(WithCache(jit::HostTarget(), 128), {.shapes_vary = true});
  }
}

TEST(StripsTest, FormForVaryingShapesOnlyWhereABufferReachesMainMemory) {
  const jit::Target target = WithCache(jit::HostTarget(), 64);
  const auto with_rows = [](int64_t rows) {
    return Network({1, rows, 24, 8}, {{1, 48}, {3, 48, 1, true}, {1, 8}});
  };
  EXPECT_EQ(with_rows(40).CountStrips(target, {.shapes_vary = true}), 0);
  const Network tall = with_rows(251);
  EXPECT_GT(tall.CountStrips(target, {.shapes_vary = true}), 1);
  tall.Check(target, {.shapes_vary = true});
}

TEST(StripsTest, FormOnlyAtTheHighestLevelAndWhereTheCacheIsTooSmall) {
  const Network network({1, 40, 24, 8}, {{1, 48}, {3, 48, 1, true}, {1, 8}});
  EXPECT_EQ(network.CountStrips(WithCache(jit::HostTarget(), 64), {JitLevel::kOn1}), 0);
  EXPECT_EQ(network.CountStrips(WithCache(jit::HostTarget(), 4096)), 0);
}

TEST(TargetTest, EveryKindOfKernelCompilesForEveryInstructionSet) {
  const Network network({1, 16, 16, 64}, {{3, 64}, {3, 64, 2, true}, {1, 19}});
  prim::Builder b;
  prim::Array x = b.Parameter(DType::kFloat32, {7, 37});
  for (const prim::Opcode opcode : {kExp, kExpm1, kLog, kLog1p, kTanh, kLogistic, kErf, kErfc}) {
    x = b.Unary(opcode, x);
  }
  x = b.Gather(b.Transpose(x, {1, 0}), b.Parameter(DType::kInt32, {21}), 1);
  x = b.Reduce(kMax, x, {1});
  const prim::Program others = std::move(b).Finish({x});

  constexpr char kX86 = 62;  // As ELF numbers machines.
  constexpr auto kArm = static_cast<char>(183);
  for (const auto& [target, machine] :
       {std::pair(jit::Target{"x86_64-linux-gnu", "x86-64-v3", "", {32, 16}}, kX86),
        std::pair(jit::Target{"x86_64-linux-gnu", "x86-64-v4", "", {64, 32}}, kX86),
        std::pair(jit::Target{"aarch64-linux-gnu", "generic", "+neon", {16, 32}}, kArm)}) {
    for (const prim::Program* program : {&network.program, &others}) {
      jit::WeightCache weights;
      ASSERT_OK_AND_ASSIGN(const jit::ScheduledProgram scheduled,
                           jit::ScheduleProgram(*program, {.verifies = true}, target, 1, weights));
      std::vector<jit::NamedNest> nests;
      nests.reserve(scheduled.nests.size());
      for (const jit::ScheduledNest& nest : scheduled.nests) {
        nests.push_back({absl::StrCat("nest", nests.size()), &nest});
      }
      ASSERT_OK_AND_ASSIGN(const std::string object, jit::CompileToObject(nests, target));
      EXPECT_EQ(object.at(18), machine) << target.cpu;
    }
  }
}

}  // namespace
}  // namespace planish
