#include "jit/text/parser.h"
#include "jit/text/printer.h"
#include "tests/support/edited_text.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

constexpr absl::string_view kEveryConstruct = R"(%in0 = parameter 0 : 4096 bytes
%const1 = constant float32[32]{0.5} : 128 bytes
%const2 = constant float32[1]{2} transform {matrix = float64[2,1]{1, -1}, outer = 1, inner = 1} : 16 bytes
%local3 = local : 192 bytes
%out0 = result 0 : 64 bytes
%tmp5 = temporary : 1 bytes
%in1 = parameter 1 : 8 bytes
%out1 = result 1 : 256 bytes

# nest 0
nest(%in0 + 64 bytes, %const1, %local3 - 8 bytes) matmul strip 2 of chain 1 from(7) {
  parallel i0 < 2, i1 < 3, i2 < 8
  reduction k0 < 4
  %0 = load %in0[20 + 100*i0 - 4*i1 + k0] : float32
  %1 = load %const1[i2 + 4*k0] packed(16) : float32
  %2 = mul(%0, %1) : float32
  %3 = reduce add(%2) : float32
  %4 = constant float32[]{-0.25}
  %5 = max(%3, %4) : float32
  store %local3[24*i0 + 8*i1 + i2] = %5
} schedule {
  vectorize i2 by 4
  tile i1 by 4, i2 by 4, k0 by 2
  block i2 by 2
  task_order i2, i0, i1
  tile_order i0, i1, i2
  wrap i0, i1
  sum k0 by 1
  prefetch lhs 32 bytes along i1, epilogue
  cycles 120
}

# nest 1
nest(%local3, %out0) strip 2 of chain 1 {
  parallel i0 < 2, i1 < 8
  reduction k0 < 2, k1 < 2
  %0 = load %local3[8*i0 + i1 + 24*k0 + 8*k1] : float32
  %1 = reduce max(%0) : float32
  store %out0[8*i0 + i1] = %1
} schedule {
  vectorize i1 by 8
  tile i0 by 2, i1 by 8
  task_order i0, i1
  slide i0 by 1
  prefetch next_window_row
  cycles 9
}

# nest 2
nest(%in1, %in0, %tmp5) {
  parallel i0 < 1
  %0 = load %in1[0] : int64
  %1 = load %in0[3 + 16*%0] : float32
  %2 = transform(%1)[2] {matrix = float64[2,1]{1, 0.5}} : float32
  %3 = less(%1, %2) : bool
  store %tmp5[i0] = %3
} schedule {
  vectorize i0 by 8
  task_order i0
  cycles 0
}

# nest 3
nest(%in0, %out1) {
  parallel i0 < 8, i1 < 8
  %0 = load %in0[i0 + 8*i1] : float32
  store %out1[8*i0 + i1] = %0
} schedule {
  vectorize i1 by 8
  tile i0 by 4, i1 by 8
  task_order i0, i1
  transpose i0
  variable_sizes
  cycles 40
}

guard %tmp5
)";

TEST(NestTextTest, EveryConstructReadsBack) {
  ASSERT_OK_AND_ASSIGN(const ScheduledProgram program, ParseScheduledNests(kEveryConstruct));
  EXPECT_EQ(PrintNests(program), kEveryConstruct);
}

TEST(NestTextTest, AnIndexCountsFromItsBufferAndAnAccessFromItsPointer) {
  ASSERT_OK_AND_ASSIGN(const ScheduledProgram program, ParseScheduledNests(kEveryConstruct));
  const LoopNest& nest = program.nests[0].nest;
  EXPECT_EQ(nest.arguments[0].byte_offset, 64);
  EXPECT_EQ(nest.exprs[0].access.index, (Affine{20 - 64 / 4, {100, -4, 0, 1}}));
  EXPECT_EQ(nest.store.index, (Affine{8 / 4, {24, 8, 1, 0}}));
}

TEST(NestTextTest, ADumpNamesNodesAndLeavesOutLargeConstants) {
  ASSERT_OK_AND_ASSIGN(const ScheduledProgram program, ParseScheduledNests(kEveryConstruct));
  const std::string dump =
      PrintNests(program, {.max_elements = 8, .describe_nest = [](int) { return "a\nnest("; }});
  EXPECT_THAT(dump, testing::HasSubstr("%const1 = constant float32[32]{...} : 128 bytes\n"));
  EXPECT_THAT(dump, testing::HasSubstr("\n# nest 3: a\\nnest(\nnest(%in0, %out1) {\n"));
  EXPECT_OK(ParseScheduledNests(dump));
}

TEST(NestTextTest, ErrorsNameTheLine) {
  const auto parse = [](absl::string_view from, absl::string_view to) {
    return ParseScheduledNests(Edited(kEveryConstruct, from, to));
  };
  EXPECT_ERROR(parse("= local", "= global"), "line 4: expected a kind of buffer");
  EXPECT_ERROR(parse("i1 < 3", "i0 < 3"), "line 12: 'i0' is defined twice");
  EXPECT_ERROR(parse("100*i0", "100*j"), "line 14: 'j' is not a loop");
  EXPECT_ERROR(parse("100*i0", "100*i1"), "line 14: an index has the same term twice");
  EXPECT_ERROR(parse("load %const1", "load %in1"), "line 15: the buffer is not an argument");
  EXPECT_ERROR(parse("float32[]{-0.25}", "float32[2]{1}"), "line 18: a constant in a nest has one");
  EXPECT_ERROR(parse("i2] = %5", "i2] = %3"), "line 20: a nest stores its last value");
  EXPECT_ERROR(parse("next_window_row", "all"), "expected what to prefetch");
  EXPECT_ERROR(ParseNests(kEveryConstruct), "line 21: expected the end of the text");
}

TEST(NestTextTest, WhateverParsesWithACharacterMissingPrintsAndParsesAgain) {
  int refused = 0;
  for (size_t i = 0; i < kEveryConstruct.size(); ++i) {
    const auto program = ParseScheduledNests(std::string(kEveryConstruct).erase(i, 1));
    refused += program.ok() ? 0 : 1;
    if (program.ok()) EXPECT_OK(ParseScheduledNests(PrintNests(*program))) << i;
  }
  EXPECT_GT(refused, std::ssize(kEveryConstruct) / 2);
}

}  // namespace
}  // namespace planish::jit
