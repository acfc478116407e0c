#include "jit/schedule/schedule.h"

#include "absl/strings/substitute.h"
#include "jit/text/parser.h"
#include "tests/jit/stage_harness.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

// `program` has one nest. A task is meant to take about 2,000 cycles.
void ExpectSchedule(absl::string_view target, absl::string_view program, absl::string_view schedule,
                    bool has_variable_sizes = false) {
  SCOPED_TRACE(target);
  ASSERT_OK_AND_ASSIGN(NestProgram nests, ParseNests(program));
  ExpectNests(ChooseSchedules(std::move(nests), TargetNamed(target), has_variable_sizes),
              absl::StrCat(program, " schedule {", schedule, "}"));
}

std::string MatMul(int64_t rows, int64_t k, int64_t columns) {
  return absl::Substitute(R"(
    %x = parameter 0 : $3 bytes
    %w = parameter 1 : $4 bytes
    %y = result 0 : $5 bytes
    nest(%x, %w, %y) matmul {
      parallel i < $0, j < $2
      reduction k < $1
      %a = load %x[$1*i + k] : float32
      %b = load %w[j + $2*k] : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %y[$2*i + j] = %sum
    })",
                          rows, k, columns, 4 * rows * k, 4 * k * columns, 4 * rows * columns);
}

// A tile takes 10 cycles, so a task has up to 200. They are shared out evenly.
TEST(ScheduleTest, AnElementwiseTileIsFourVectorsOfAnyWidth) {
  constexpr absl::string_view kAdd = R"(
    %x = parameter 0 : 400000 bytes
    %z = parameter 1 : 400000 bytes
    %y = result 0 : 400000 bytes
    nest(%x, %z, %y) {
      parallel i < 100000
      %a = load %x[i] : float32
      %b = load %z[i] : float32
      %sum = add(%a, %b) : float32
      store %y[i] = %sum
    })";
  ExpectSchedule("armv8-a", kAdd, "vectorize i by 4  tile i by 16  block i by 196  task_order i");
  ExpectSchedule("x86-64-v3", kAdd, "vectorize i by 8  tile i by 32  block i by 196  task_order i");
  ExpectSchedule("x86-64-v4", kAdd, "vectorize i by 16 tile i by 64  block i by 196  task_order i");
}

TEST(ScheduleTest, ATransposeStoresVectorsAndTurnsSquaresInRegisters) {
  ExpectSchedule("x86-64-v3", R"(
    %x = parameter 0 : 16384 bytes
    %y = result 0 : 16384 bytes
    nest(%x, %y) {
      parallel i < 64, j < 64
      %a = load %x[i + 64*j] : float32
      store %y[64*i + j] = %a
    })",
                 R"(
    vectorize j by 8
    tile i by 8, j by 8
    block i by 4, j by 8
    task_order i, j
    transpose i)");
}

// Each accumulator would take 1,024 terms, and may take 128 at a time.
TEST(ScheduleTest, ALongRowIsSummedAlongItsVectorsInBlocks) {
  ExpectSchedule("x86-64-v3", R"(
    %x = parameter 0 : 524288 bytes
    %y = result 0 : 16 bytes
    nest(%x, %y) {
      parallel i < 4
      reduction k < 32768
      %a = load %x[32768*i + k] : float32
      %sum = reduce add(%a) : float32
      store %y[i] = %sum
    })",
                 R"(
    vectorize k by 8
    tile k by 32
    task_order i
    sum k by 128)");
}

TEST(ScheduleTest, PoolingHasAChannelInEachLaneAndSlidesItsWindow) {
  ExpectSchedule("x86-64-v3", R"(
    %x = parameter 0 : 640 bytes
    %y = result 0 : 512 bytes
    nest(%x, %y) {
      parallel position < 16, channel < 8
      reduction tap < 5
      %a = load %x[8*position + channel + 8*tap] : float32
      %top = reduce max(%a) : float32
      store %y[8*position + channel] = %top
    })",
                 R"(
    vectorize channel by 8
    tile position by 8, channel by 8, tap by 5
    block position by 2
    task_order position, channel
    slide position by 1)");
}

// 6x2 accumulators, two vectors of the RHS and a broadcast take 15 of 16 registers. With 32 there
// could be 14 rows, but 12 divide 96. The next tile's 6 or 12 rows of 256 bytes are fetched over 16
// or 32 steps.
TEST(ScheduleTest, WithASmallRhsEachTileOfRowsSweepsTheColumns) {
  ExpectSchedule("x86-64-v3", MatMul(96, 64, 32), R"(
    vectorize j by 8
    tile i by 6, j by 16, k by 4
    block i by 2, j by 2
    task_order i, j
    prefetch lhs 96 bytes along i, epilogue)");
  ExpectSchedule("x86-64-v4", MatMul(96, 64, 32), R"(
    vectorize j by 16
    tile i by 12, j by 32, k by 2
    block i by 2
    task_order i, j
    prefetch lhs 96 bytes along i, epilogue)");
}

// The next panel's 16 KiB are fetched over the 16 x 64 steps of a task.
TEST(ScheduleTest, WithALargeRhsEachPanelSweepsTheRows) {
  ExpectSchedule("x86-64-v3", MatMul(96, 256, 256), R"(
    vectorize j by 8
    tile i by 6, j by 16, k by 4
    block i by 16
    task_order i, j
    prefetch rhs 16 bytes, epilogue)");
}

// A panel of one vector would fit half the second-level cache, but its 4 accumulators would wait
// for each other, and K would be gone through twice. The whole nest is one task.
TEST(ScheduleTest, FewRowsKeepAWideTileThoughItsPanelIsLarge) {
  ExpectSchedule("x86-64-v3", MatMul(4, 5408, 10), R"(
    vectorize j by 8
    tile i by 4, j by 10, k by 4
    task_order i, j
    sum k by 128)");
}

// A 1x1 convolution with a stride of 2. Ten tiles of 5 cover its 49 pixels, where row by row it
// would take 14 tiles of 4.
TEST(ScheduleTest, TilesWrapRoundTheRowsOfANarrowImage) {
  ExpectSchedule("x86-64-v3", R"(
    %x = parameter 0 : 50176 bytes
    %w = parameter 1 : 4096 bytes
    %y = result 0 : 3136 bytes
    nest(%x, %w, %y) matmul {
      parallel row < 7, column < 7, j < 16
      reduction k < 64
      %a = load %x[1792*row + 128*column + k] : float32
      %b = load %w[j + 16*k] : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %y[112*row + 16*column + j] = %sum
    })",
                 R"(
    vectorize j by 8
    tile column by 5, j by 16, k by 4
    block column by 5
    task_order row, column, j
    wrap row, column
    prefetch lhs 160 bytes along column, epilogue)");
}

// Ten rows would be two tiles of 5, but other shapes are to share the code.
TEST(ScheduleTest, WithVariableSizesTheTileSuitsAnyNumberOfRows) {
  ExpectSchedule("x86-64-v3", MatMul(10, 64, 32), R"(
    vectorize j by 8
    tile i by 6, j by 16, k by 4
    block i by 2, j by 2
    task_order i, j
    prefetch lhs 128 bytes along i, epilogue
    variable_sizes)",
                 /*has_variable_sizes=*/true);
}

TEST(ScheduleTest, MatMulTilesFitTheRegisters) {
  for (const int64_t size : {3, 7, 49, 100, 384}) {
    ASSERT_OK_AND_ASSIGN(const NestProgram program, ParseNests(MatMul(size, 64, 3 * size)));
    for (const char* name : {"x86-64-v3", "x86-64-v4", "armv8-a"}) {
      const Target target = TargetNamed(name);
      const Schedule schedule = ChooseSchedule(program.nests[0], program.buffers, target);
      const int64_t rows = schedule.loops[0].tile;
      const int64_t vectors = CeilDiv(schedule.loops[1].tile, schedule.lanes);
      EXPECT_LE(rows * vectors + (rows > 1 ? vectors : 0) + 1, target.resources.vector_registers);
      if (size >= 49) EXPECT_GE(rows * vectors, 8);
    }
  }
}

}  // namespace
}  // namespace planish::jit
