#include "primitives/builder.h"
#include "primitives/text/parser.h"
#include "primitives/text/printer.h"
#include "tests/support/edited_text.h"
#include "tests/support/status_matchers.h"

namespace planish::prim {
namespace {

constexpr absl::string_view kEveryPrimitive = R"(program {
  %0 = parameter 0 : float32[6]
  %1 = constant float32[3,2]{1, -0, 2.5, inf, 1e-30, 0} from(3)
  %2 = matmul(%0, %1) {batch = 1, rows = 2, k = 3, columns = 2} : float32[4] from(4)
  %3 = view(%0) {dims = [2, 2], strides = [-3, 1], offset = 3} : float32[4]
  %4 = less_equal(%2, %3) : bool[4]
  %5 = reduce and(%4) {extent = 4} : bool[1]
  %6 = assemble(%2, %3) [
    {dims = [4], strides = [2]},
    {dims = [4], strides = [2], offset = 1}
  ] : float32[8]
  %7 = constant int64[3]{1}
  %8 = gather(%6, %7) {outer = 2, choices = 4, inner = 1} : float32[6]
  %9 = transform(%2) {matrix = float64[1,2]{1, -0.5}, outer = 1, inner = 1} : float32[1]
  guard %5
  return %8, %9
}
)";

TEST(PrimitiveTextTest, EveryPrimitiveReadsBack) {
  ASSERT_OK_AND_ASSIGN(const Program program, ParseProgram(kEveryPrimitive));
  EXPECT_EQ(PrintProgram(program), kEveryPrimitive);
}

TEST(PrimitiveTextTest, ShowsWhatTheBuilderMade) {
  Builder b;
  const Array x = b.Parameter(DType::kFloat32, {2, 3});
  b.set_source(5);
  const Array y = b.Reduce(Opcode::kMax, b.Binary(Opcode::kSub, x, 0.5), {0});
  EXPECT_EQ(PrintProgram(std::move(b).Finish({y})), R"(program {
  %0 = parameter 0 : float32[6]
  %1 = constant float32[]{0.5} from(5)
  %2 = view(%1) {dims = [6], strides = [0]} : float32[6] from(5)
  %3 = sub(%0, %2) : float32[6] from(5)
  %4 = view(%3) {dims = [3, 2], strides = [1, 3]} : float32[6] from(5)
  %5 = reduce max(%4) {extent = 2} : float32[3] from(5)
  return %5
}
)");
}

TEST(PrimitiveTextTest, ADumpNamesNodesAndReadsBackWithZerosForLargeConstants) {
  ASSERT_OK_AND_ASSIGN(const Program program, ParseProgram(R"(program {
    %x = parameter 0 : int32[3]
    %c = constant int32[3]{1, 2, 3} from(1)
    %sum = add(%x, %c) : int32[3] from(1)
    %y = neg(%sum) : int32[3] from(2)
    return %y
  })"));
  const std::string dump =
      PrintProgram(program, {2, [](int source) { return source == 1 ? "sum" : "two\nlines"; }});
  EXPECT_EQ(dump, R"(program {
  %0 = parameter 0 : int32[3]
  # sum
  %1 = constant int32[3]{...}
  %2 = add(%0, %1) : int32[3]
  # two\nlines
  %3 = neg(%2) : int32[3]
  return %3
}
)");
  ASSERT_OK_AND_ASSIGN(const Program read, ParseProgram(dump));
  EXPECT_EQ(read[1].As<Constant>()->value, Tensor::Vector<int32_t>({0, 0, 0}));
}

TEST(PrimitiveTextTest, ErrorsNameTheLine) {
  const auto parse = [](absl::string_view from, absl::string_view to) {
    return ParseProgram(Edited(kEveryPrimitive, from, to));
  };
  EXPECT_ERROR(parse("matmul(%0, %1)", "matmul(%0, %2)"), "line 4: %2 is not defined");
  EXPECT_ERROR(parse("%3 = view", "%2 = view"), "line 5: '2' is defined twice");
  EXPECT_ERROR(parse("less_equal", "fewer"), "line 6: 'fewer' is not an operation");
  EXPECT_ERROR(parse("bool[1]", "string[1]"), "line 7: 'string' is not a type that is compiled");
  EXPECT_ERROR(parse("k = 3", "depth = 3"), "line 4: expected 'k'");
  EXPECT_ERROR(parse("rows = 2", "rows = 9223372036854775807"), "is not an integer of up to 60");
  EXPECT_ERROR(parse("int64[3]{1}", "int64[3]{1, 2}"), "line 12: the elements don't fit int64[3]");
  EXPECT_ERROR(parse("float64[1,2]", "float32[1,2]"), "line 14: a matrix is float64");
  EXPECT_ERROR(parse("%9\n}", "%9\n} more"), "expected the end of the text");
}

TEST(PrimitiveTextTest, TextThatIsCutShortIsRefused) {
  for (size_t size = 0; size + 1 < kEveryPrimitive.size(); ++size) {
    EXPECT_FALSE(ParseProgram(kEveryPrimitive.substr(0, size)).ok()) << size;
  }
}

}  // namespace
}  // namespace planish::prim
