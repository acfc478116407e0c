// Attention with masks, against its definition in float64.

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "primitives/builder.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using prim::Array;
using enum prim::Opcode;

constexpr int64_t kHeads = 2;
constexpr int64_t kDepth = 32;
constexpr double kScale = 0.25;

std::vector<float> Normal(int64_t count) {
  static std::mt19937 random(1);
  std::vector<float> values(count);
  for (float& value : values) value = std::normal_distribution<float>()(random);
  return values;
}

struct Attention {
  int64_t queries = 70;
  int64_t keys = 301;
  std::function<bool(int64_t query, int64_t key)> sees = [](int64_t query, int64_t key) {
    return key <= 4 * query;
  };
  // What hides a key. It is added to the score, or else replaces it.
  float penalty = -1e9;
  bool adds = true;
  Precision precision = Precision::kFloat32;
  std::vector<float> q = Normal(kHeads * queries * kDepth);
  std::vector<float> k = Normal(kHeads * keys * kDepth);
  std::vector<float> v = Normal(kHeads * keys * kDepth);

  prim::Program Lower() const {
    prim::Builder b;
    b.set_arithmetic({precision});
    const Array lhs = b.Parameter(DType::kFloat32, {kHeads, queries, kDepth});
    const Array rhs = b.Parameter(DType::kFloat32, {kHeads, keys, kDepth});
    const Array values = b.Parameter(DType::kFloat32, {kHeads, keys, kDepth});
    const Array mask = b.Parameter(DType::kFloat32, {queries, keys});
    const Array scores = b.Binary(kMul, b.MatMul(lhs, b.Transpose(rhs, {0, 2, 1})), kScale);
    const Array logits =
        adds ? b.Binary(kAdd, scores, mask) : b.Select(b.Binary(kEqual, mask, 0), scores, mask);
    const Array result = b.MatMul(b.Softmax(logits), values);
    return std::move(b).Finish({result});
  }

  std::vector<double> ExactRow(int64_t row) const {
    const int64_t first = row / queries * keys * kDepth;
    std::vector<double> logits(keys);
    for (int64_t key = 0; key < keys; ++key) {
      double score = 0;
      for (int64_t i = 0; i < kDepth; ++i)
        score += kScale * q[row * kDepth + i] * k[first + key * kDepth + i];
      // The penalty is added in float32, where it may swallow the score.
      const float hidden = adds ? static_cast<float>(score) + penalty : penalty;
      logits[key] = sees(row % queries, key) ? score : hidden;
    }
    const double maximum = std::ranges::max(logits);
    double total = 0;
    for (const double logit : logits) total += std::exp(logit - maximum);
    std::vector<double> sums(kDepth);
    for (int64_t i = 0; i < keys * kDepth; ++i)
      sums[i % kDepth] += std::exp(logits[i / kDepth] - maximum) / total * v[first + i];
    return sums;
  }

  void Check(double tolerance = 1e-5) const {
    std::vector<float> mask(queries * keys);
    for (int64_t i = 0; i < queries * keys; ++i) mask[i] = sees(i / keys, i % keys) ? 0 : penalty;
    std::vector<Tensor> arguments;
    for (const std::vector<float>& values : {q, k, v, mask})
      arguments.push_back(Tensor::Vector<float>(values));
    for (const jit::Target& target : RunnableTargets()) {
      ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results,
                           CompileAndRun(Lower(), arguments, {arguments[0].type()}, target));
      const float* actual = results[0].data<float>();
      for (int64_t row = 0; row < kHeads * queries; ++row) {
        for (const double exact : ExactRow(row)) {
          const double x = *actual++;
          ASSERT_TRUE(std::isnan(exact) ? std::isnan(x)
                                        : x == exact || std::abs(x - exact) <= tolerance)
              << x << " is not " << exact << " in row " << row << " on " << target.cpu;
        }
      }
    }
  }
};

TEST(AttentionTest, LimitsBothMatMuls) {
  const prim::Program program = Attention().Lower();
  const std::vector<bool> is_needed = program.Needs(program.results);
  std::vector<size_t> operand_counts;
  for (prim::Id id = 0; id < std::ssize(is_needed); ++id) {
    if (is_needed[id] && program[id].As<prim::MatMul>() != nullptr)
      operand_counts.push_back(program[id].operands.size());
  }
  EXPECT_THAT(operand_counts, testing::ElementsAre(3, 3));
}

TEST(AttentionTest, AnyPenaltyHidesAsMuchAsItShould) {
  for (const float penalty : {-INFINITY, -1e9f, -1e4f, -3.0f}) {
    Attention{.penalty = penalty, .adds = true}.Check();
    Attention{.penalty = penalty, .adds = false}.Check();
  }
}

TEST(AttentionTest, TakesWindowsPaddingAndRowsThatSeeNothing) {
  Attention{.sees = [](int64_t query, int64_t key) {
    return std::abs(key - 3 * query) < 9;
  }}.Check();
  Attention{.sees = [](int64_t /*query*/, int64_t key) { return key < 33; }}.Check();
  const auto every_other = [](int64_t query, int64_t key) { return query % 20 > 0 && key < query; };
  Attention{.sees = every_other, .adds = false}.Check();
  Attention{.sees = every_other, .penalty = -INFINITY}.Check();
}

TEST(AttentionTest, SplitsLongSumsThatHaveLimits) {
  Attention{.keys = 4500, .sees = [](int64_t query, int64_t key) { return key <= 61 * query; }}
      .Check();
}

TEST(AttentionTest, LimitsCountWordsInInt16) {
  Attention{.precision = Precision::kInt16}.Check(/*tolerance=*/3e-3);
}

TEST(AttentionTest, SpecialValuesBehindTheMaskStillCount) {
  for (const bool adds : {true, false}) {
    Attention key_is_nan{.adds = adds};
    key_is_nan.k.back() = NAN;
    key_is_nan.Check();
    Attention value_is_infinite{.adds = adds};
    value_is_infinite.v.back() = INFINITY;
    value_is_infinite.Check();
  }
}

TEST(AttentionTest, HugeScoreOutweighsThePenalty) {
  Attention attention;
  attention.k.back() = 1e15;
  attention.Check();
}

TEST(AttentionTest, HugeValuesDoNotOverflow) {
  Attention attention{.sees = [](int64_t /*query*/, int64_t /*key*/) { return true; }};
  std::ranges::fill(attention.v, 3e38f);
  attention.Check(/*tolerance=*/3e38 * 1e-5);
}

TEST(AttentionTest, MemoryIsFarBelowThatOfTheScores) {
  ThreadPool pool(2);
  const jit::Target target = RunnableTargets().front();
  for (const int64_t length : {4001, 12000}) {
    const Attention attention{.queries = length, .keys = length};
    ASSERT_OK_AND_ASSIGN(const auto code,
                         MakeCheckedCompiler(target)->Compile(attention.Lower(), {}, pool));
    // A few copies of the operands, and each thread's share of the last cache.
    const int64_t operand_bytes = kHeads * length * kDepth * sizeof(float);
    EXPECT_LT(code->scratch_bytes(), 4 * operand_bytes + 32 * target.resources.l2_bytes);
  }
}

}  // namespace
}  // namespace planish
