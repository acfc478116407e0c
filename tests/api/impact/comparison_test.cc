#include "api/impact/comparison.h"

#include <random>

#include "gtest/gtest.h"

namespace planish {
namespace {

// A machine whose speed drifts, with noise and outliers, and whose clock counts the runs' times.
class SimulatedMachine {
 public:
  explicit SimulatedMachine(double noise) : noise_(0, noise) {}

  // The second side takes `ratio` times as long. There is time for about `pairs`.
  Comparison Compare(double ratio, int pairs) {
    level_ = 1;
    clock_ = 0;
    const auto is_done = [&](const Comparison& so_far) {
      return so_far.IsSettled() || clock_ >= (1 + ratio) * pairs;
    };
    return CompareTimes([&] { return Run(1); }, [&] { return Run(ratio); }, is_done).value();
  }

  double Run(double work) {
    level_ *= 1.0003;
    const double time = level_ * work * (random_() % 50 == 0 ? 3 : 1) * noise_(random_);
    clock_ += time;
    return time;
  }

 private:
  std::mt19937 random_;
  std::lognormal_distribution<double> noise_;
  double level_ = 1;
  double clock_ = 0;
};

bool Always(const Comparison& /*so_far*/) { return true; }

Comparison Between(double low, double high) {
  return {.after_us = 1, .ratio = (low + high) / 2, .low = low, .high = high, .pairs = 10};
}

TEST(ComparisonTest, TheVerdictFollowsFromTheInterval) {
  EXPECT_EQ(Between(0.5, 0.97).verdict(), Verdict::kFaster);
  EXPECT_EQ(Between(1.03, 2).verdict(), Verdict::kSlower);
  EXPECT_EQ(Between(0.96, 1.04).verdict(), Verdict::kNoDifference);
  EXPECT_EQ(Between(1.01, 1.01).verdict(), Verdict::kNoDifference);
  EXPECT_EQ(Between(0.43, 2.22).verdict(), Verdict::kInconclusive);
  EXPECT_EQ(Between(1.01, 1.2).verdict(), Verdict::kInconclusive);
}

TEST(ComparisonTest, IsNotSettledWhileAGainMayOrMayNotPay) {
  EXPECT_TRUE(Between(0.9, 0.94).IsSettled());
  EXPECT_TRUE(Between(0.96, 0.97).IsSettled());
  EXPECT_FALSE(Between(0.93, 0.97).IsSettled());
  EXPECT_FALSE(Between(0.5, 0.9).IsSettled());
}

// The likelihood ratio of n heads in a row is C(2n, n) / 2^n: 95 for nine, and 180 for ten.
TEST(ComparisonTest, TheFirstIntervalIsTheRangeOfTenPairs) {
  double time = 0;
  const Comparison first = CompareTimes([] { return 1.0; }, [&] { return ++time; }, Always).value();
  EXPECT_EQ(first.pairs, 10);
  EXPECT_EQ(first.low, 1);
  EXPECT_EQ(first.high, 10);
  EXPECT_EQ(first.ratio, 5.5);
  EXPECT_EQ(first.before_us(), 1);
}

// A fixed-size 99% interval that is looked at after every pair misses several times as often.
TEST(ComparisonTest, StoppingAtWillKeepsTheConfidence) {
  SimulatedMachine machine(0.3);
  const auto misses = [](const Comparison& so_far) { return so_far.low > 1 || so_far.high < 1; };
  const auto run = [&] { return machine.Run(1); };
  int missed = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    missed += misses(*CompareTimes(
        run, run, [&](const Comparison& so_far) { return misses(so_far) || so_far.pairs == 200; }));
  }
  EXPECT_LE(missed, 10);
}

TEST(ComparisonTest, MeasuresLongerOnANoisierMachine) {
  const Comparison quiet = SimulatedMachine(0.005).Compare(1.1, 2000);
  const Comparison noisy = SimulatedMachine(0.1).Compare(1.1, 2000);
  EXPECT_EQ(quiet.verdict(), Verdict::kSlower);
  EXPECT_EQ(noisy.verdict(), Verdict::kSlower);
  EXPECT_LT(quiet.pairs, 20);
  EXPECT_GT(noisy.pairs, 40);
  EXPECT_LT(noisy.pairs, 1000);
}

TEST(ComparisonTest, FindsASlowdownOfATenth) {
  SimulatedMachine machine(0.03);
  for (int trial = 0; trial < 100; ++trial)
    EXPECT_EQ(machine.Compare(1.1, 200).verdict(), Verdict::kSlower);
}

TEST(ComparisonTest, NoiseIsInconclusiveAndQuietIsNoDifference) {
  EXPECT_EQ(SimulatedMachine(0.5).Compare(1, 50).verdict(), Verdict::kInconclusive);
  EXPECT_EQ(SimulatedMachine(0.01).Compare(1, 50).verdict(), Verdict::kNoDifference);
}

// Every other sample is slowed, so a side that always led would seem twice as slow.
TEST(ComparisonTest, PeriodicNoiseFavoursNeitherSide) {
  int samples = 0;
  const auto run = [&] { return ++samples % 2 == 0 ? 1.0 : 2.0; };
  const auto is_done = [](const Comparison& so_far) { return so_far.pairs == 500; };
  EXPECT_EQ(CompareTimes(run, run, is_done)->verdict(), Verdict::kInconclusive);
}

TEST(ComparisonTest, TwoRoundsMustAgree) {
  EXPECT_EQ(Combine(Between(0.8, 0.82), Between(0.9, 0.92)).verdict(), Verdict::kFaster);
  EXPECT_EQ(Combine(Between(0.9, 0.92), Between(0.99, 1.01)).verdict(), Verdict::kInconclusive);
}

}  // namespace
}  // namespace planish
