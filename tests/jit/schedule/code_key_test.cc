#include "jit/schedule/code_key.h"

#include "jit/schedule/variable_sizes.h"
#include "jit/text/parser.h"
#include "tests/support/edited_text.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

constexpr absl::string_view kNest = R"(
  %x = parameter 0 : 9000 bytes
  %w = parameter 1 : 9000 bytes
  %y = temporary : 9000 bytes
  nest(%x, %w, %y) matmul {
    parallel i < 12, j < 8
    reduction k < 20
    %a = load %x[20*i + k] : float32
    %b = load %w[j + 8*k] : float32
    %term = mul(%a, %b) : float32
    %sum = reduce add(%term) : float32
    %zero = constant float32[]{0}
    %relu = max(%sum, %zero) : float32
    store %y[8*i + j] = %relu
  } schedule { vectorize j by 8  tile i by 4, j by 8  block i by 2  task_order i, j  cycles 1 })";

ScheduledNest Parse(absl::string_view text) { return ParseScheduledNests(text).value().nests[0]; }

bool SharesCode(absl::string_view text, absl::string_view from, absl::string_view to) {
  return CodeKey(Parse(text)) == CodeKey(Parse(Edited(text, from, to)));
}

TEST(CodeKeyTest, WhateverReachesTheCodeChangesTheKey) {
  for (const auto& [from, to] : {std::pair{"i < 12", "i < 16"},
                                 {"20*i", "21*i"},
                                 {"%x[", "%x[1 + "},
                                 {"[j + 8*k]", "[j + 8*k] packed(160)"},
                                 {"max(", "min("},
                                 {"max(%sum, %zero)", "max(%zero, %sum)"},
                                 {"{0}", "{-0}"},
                                 {"float32", "float64"},
                                 {" matmul ", " "},
                                 {"(%x, %w, %y)", "(%w, %x, %y)"},
                                 {"vectorize j by 8", "vectorize j by 4"},
                                 {"i by 4", "i by 3"},
                                 {"i by 2", "i by 3"},
                                 {"task_order i, j", "task_order j, i tile_order i, j"},
                                 {"cycles", "tile_order j, i cycles"},
                                 {"cycles", "slide i by 1 cycles"},
                                 {"cycles", "sum k by 4 cycles"},
                                 {"cycles", "prefetch epilogue cycles"},
                                 {"cycles", "variable_sizes cycles"}}) {
    EXPECT_FALSE(SharesCode(kNest, from, to)) << to;
  }
}

TEST(CodeKeyTest, WhereANestRunsAndWhatItCameFromDoNot) {
  EXPECT_TRUE(SharesCode(kNest, "parameter 1", "parameter 5"));
  EXPECT_TRUE(SharesCode(kNest, " matmul ", " matmul strip 3 of chain 2 from(9) "));
  EXPECT_TRUE(SharesCode(kNest, "cycles 1", "cycles 2"));
  const std::string moved = Edited(Edited(kNest, "(%x,", "(%x + 40 bytes,"), "%x[", "%x[10 + ");
  EXPECT_TRUE(CodeKey(Parse(moved)) == CodeKey(Parse(kNest)));
}

TEST(CodeKeyTest, VariableSizesGoIntoTheTableInstead) {
  const std::string variable = Edited(kNest, "cycles", "variable_sizes cycles");
  // The extent and block of i, the extent of k, and a stride of each access.
  EXPECT_THAT(NestSizes(Parse(variable)).table, testing::ElementsAre(12, 2, 20, 20, 8, 8));
  EXPECT_TRUE(SharesCode(variable, "i < 12", "i < 17"));
  EXPECT_TRUE(SharesCode(variable, "20", "33"));
  // A stride of 1 and a loop of one tile are in the code.
  EXPECT_FALSE(SharesCode(variable, "20*i", "i"));
  EXPECT_FALSE(SharesCode(variable, "j < 8", "j < 16"));
}

}  // namespace
}  // namespace planish::jit
