#include "jit/schedule/verifier.h"

#include "jit/text/parser.h"
#include "tests/support/edited_text.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

// Two panels of 6 rows, each padded from 6 columns to 8.
constexpr absl::string_view kProgram = R"(
  %x = parameter 0 : 96 bytes
  %w = constant float32[96]{1} : 384 bytes
  %t = temporary : 160 bytes
  %y = result 0 : 160 bytes
  nest(%x, %w, %t) matmul {
    parallel i < 4, j < 10
    reduction k < 6
    %a = load %x[6*i + k] : float32
    %b = load %w[j + 8*k] packed(48) : float32
    %p = mul(%a, %b) : float32
    %sum = reduce add(%p) : float32
    store %t[10*i + j] = %sum
  } schedule { vectorize j by 4  tile i by 2, j by 6, k by 3  task_order i, j }
  nest(%t, %y) {
    parallel m < 10, n < 4
    %v = load %t[m + 10*n] : float32
    %u = neg(%v) : float32
    store %y[4*m + n] = %u
  } schedule { vectorize n by 4  tile m by 4, n by 4  task_order m, n  transpose m })";

// The parser verifies.
absl::StatusOr<ScheduledProgram> With(absl::string_view from, absl::string_view to) {
  return ParseScheduledNests(Edited(kProgram, from, to));
}

TEST(ScheduleVerifierTest, SeveralPanelsDivideATileAndItsLoop) {
  EXPECT_ERROR(With("task_order i, j }", "task_order i, j  panels 2 }"),
               "nest 0: the columns can't be cut into tiles of 2 panels");
  EXPECT_ERROR(With("transpose m", "transpose m  panels 2"), "nest 1: only a matmul");
}

TEST(ScheduleVerifierTest, TilesAndBlocksFitTheirLoops) {
  EXPECT_OK(ParseScheduledNests(kProgram));
  EXPECT_ERROR(With("i by 2", "i by 5"), "nest 0: loop i0: a tile of 5 does not fit 4");
  EXPECT_ERROR(With("i by 2", "i by 0"), "nest 0: loop i0: a tile of 0 does not fit 4");
  EXPECT_ERROR(With("k by 3", "k by 4"), "nest 0: loop k0: a tile of 4 does not divide 6");
  EXPECT_ERROR(With("k by 3", "k by 3 block i by 3"), "loop i0: a task can't have 3 tiles of it");
  EXPECT_ERROR(With("k by 3", "k by 3 block k by 2"), "loop k0: a task can't have 2 tiles of it");
  EXPECT_ERROR(With("neg(%v)", "transform(%v)[m] {matrix = float64[4,1]{1}}"),
               "nest 1: loop i0: it chooses a transform's coefficients, so it must be unrolled");
}

TEST(ScheduleVerifierTest, VectorsAndOrders) {
  EXPECT_ERROR(With("vectorize j by 4", "vectorize j by 3"), "nest 0: a vector can't have 3 lanes");
  EXPECT_ERROR(With("vectorize j", "vectorize i"), "nest 0: a matmul's vectors must run along");
  EXPECT_ERROR(With("task_order i, j", "task_order i, k"),
               "nest 0: the order of tasks must have each parallel loop once");
  EXPECT_ERROR(With("task_order i, j", "task_order i, j tile_order j"), "the order of tiles must");
}

TEST(ScheduleVerifierTest, EachTechniqueSuitsItsNest) {
  const auto on_matmul = [](const std::string& clause) {
    return With("task_order i, j", "task_order i, j " + clause);
  };
  const auto on_copy = [](const std::string& clause) { return With("transpose m", clause); };
  EXPECT_ERROR(With("m by 4", "m by 3"), "nest 1: a transposed tile must be a power of two");
  EXPECT_ERROR(on_matmul("transpose i"), "nest 0: only a parallel loop of a nest without a");
  EXPECT_ERROR(on_matmul("wrap i, j"), "nest 0: a wrap takes two parallel loops other than");
  EXPECT_ERROR(on_matmul("sum i by 2"), "nest 0: only a sum of floats can be taken in blocks");
  EXPECT_ERROR(on_matmul("prefetch lhs 8 bytes along k"), "nest 0: a prefetch must run forward");
  EXPECT_ERROR(on_matmul("prefetch next_window_row"), "nest 0: only a window of fixed rows");
  EXPECT_ERROR(on_copy("slide m by 1"), "nest 1: only a reduction can slide");
  EXPECT_ERROR(on_copy("prefetch rhs 64 bytes"), "nest 1: only a matmul has operands to prefetch");
}

TEST(ScheduleVerifierTest, APackedAccessNeedsRoomForItsPadding) {
  EXPECT_ERROR(With("float32[96]{1} : 384", "float32[94]{1} : 376"),
               "nest 0: %1: %const1: it reaches element 95 of 94");
  EXPECT_ERROR(With("j by 6", "j by 4"), "nest 0: %1: %const1: it reaches element 139 of 96");
  EXPECT_ERROR(With("%w[j + 8*k]", "%w[2*j + 8*k]"), "%1: packed memory must be consecutive");
}

TEST(ScheduleVerifierTest, TheNestsAreVerifiedToo) {
  EXPECT_ERROR(With("%x[6*i + k]", "%x[7*i + k]"), "nest 0: %0: %in0: it reaches element 26 of 24");
}

}  // namespace
}  // namespace planish::jit
