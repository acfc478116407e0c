#include "jit/exec/steps.h"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace planish::jit {
namespace {

using Strips = decltype(Step::strips);

// A nest of one task, which writes the first of the buffers.
Launch Nest(const std::vector<int>& buffers, double nanoseconds = 5000) {
  Launch launch{.tasks = 1, .nanoseconds = nanoseconds};
  for (const int buffer : buffers) launch.arguments.push_back({buffer, 0});
  return launch;
}

std::vector<Strips> StepsOf(const std::vector<Launch>& launches, int threads = 2) {
  std::vector<Strips> steps;
  const LaunchList list{.buffers = std::vector<Buffer>(16), .launches = launches};
  for (const Step& step : GroupIntoSteps(list, threads)) steps.push_back(step.strips);
  return steps;
}

TEST(Steps, TowersRunSideBySideBetweenTheirForkAndTheirJoin) {
  EXPECT_THAT(StepsOf({Nest({1, 0}), Nest({2, 1}), Nest({3, 2}), Nest({4, 1}), Nest({5, 4}),
                       Nest({6, 3, 5})}),
              testing::ElementsAre(Strips{{0}}, Strips{{1, 2}, {3, 4}}, Strips{{5}}));
}

TEST(Steps, BranchesStayInTurnWhereThreadsWouldNotPay) {
  const std::vector<Strips> in_turn = {{{0}}, {{1}}};
  EXPECT_EQ(StepsOf({Nest({1, 0}), Nest({2, 0})}, /*threads=*/1), in_turn);
  EXPECT_EQ(StepsOf({Nest({1, 0}), Nest({2, 0}, 100)}), in_turn);
  Launch large = Nest({2, 0});
  large.tasks = 8;
  EXPECT_EQ(StepsOf({Nest({1, 0}), large}), in_turn);
}

TEST(Steps, NestsThatShareAWrittenBufferKeepTheirOrder) {
  int side_by_side = 0;
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto buffer = [&] { return static_cast<int>(random() % 16); };
    std::vector<Launch> launches(150);
    for (Launch& launch : launches) {
      launch = Nest({buffer(), buffer(), buffer()});
      if (random() % 30 == 0) launch.tasks = 8;
    }
    struct Place {
      int step = -1;
      int strip = 0;
    };
    std::vector<Place> places(launches.size());
    const std::vector<Strips> steps = StepsOf(launches);
    for (int step = 0; step < std::ssize(steps); ++step) {
      side_by_side += steps[step].size() > 1 ? 1 : 0;
      for (int strip = 0; strip < std::ssize(steps[step]); ++strip) {
        ASSERT_TRUE(std::ranges::is_sorted(steps[step][strip]));
        for (const int id : steps[step][strip])
          ASSERT_EQ(std::exchange(places[id], {step, strip}).step, -1);
      }
    }
    const auto writes_for = [&](int writer, int user) {
      return std::ranges::count(launches[user].arguments, launches[writer].arguments[0].buffer,
                                &Argument::buffer) > 0;
    };
    for (int later = 0; later < std::ssize(launches); ++later) {
      ASSERT_NE(places[later].step, -1);
      for (int earlier = 0; earlier < later; ++earlier) {
        if (!writes_for(earlier, later) && !writes_for(later, earlier)) continue;
        const Place a = places[earlier];
        const Place b = places[later];
        ASSERT_TRUE(a.step < b.step || (a.step == b.step && a.strip == b.strip)) << seed;
      }
    }
  }
  EXPECT_GT(side_by_side, 200);
}

}  // namespace
}  // namespace planish::jit
