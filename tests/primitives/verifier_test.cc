#include "primitives/verifier.h"

#include "primitives/text/parser.h"
#include "tests/support/status_matchers.h"

namespace planish::prim {
namespace {

// The parser verifies. The instruction under test is %4.
absl::StatusOr<Program> With(absl::string_view instruction, absl::string_view guard = "") {
  return ParseProgram(absl::StrCat(R"(program {
    %x = parameter 0 : float32[6]
    %four = parameter 1 : float32[4]
    %n = parameter 2 : int64[6]
    %flags = parameter 3 : bool[6]
    %y = )",
                                   instruction, " ", guard, " return %y }"));
}

TEST(PrimitiveVerifierTest, ElementwiseTypesAndSizes) {
  EXPECT_OK(With("select(%flags, %x, %x) : float32[6]"));
  EXPECT_OK(With("convert(%n) : float32[6]"));
  EXPECT_ERROR(With("add(%x) : float32[6]"), "%4: add takes 2 operands, not 1");
  EXPECT_ERROR(With("add(%x, %four) : float32[6]"), "%4: %1 must be float32[6], not float32[4]");
  EXPECT_ERROR(With("add(%n, %x) : float32[6]"), "%4: operand 0 of add must be float32, not int64");
  EXPECT_ERROR(With("select(%x, %x, %x) : float32[6]"), "%4: operand 0 of select must be bool");
  EXPECT_ERROR(With("less(%x, %x) : float32[6]"), "%4: less gives bool, not float32");
  EXPECT_ERROR(With("exp(%n) : int64[6]"), "%4: exp does not take int64");
}

TEST(PrimitiveVerifierTest, WordsAndEncodings) {
  EXPECT_OK(With("bitcast(%x) : uint32[6]"));
  EXPECT_ERROR(With("bitcast(%x) : int64[6]"), "%4: bitcast can't make int64 of float32");
  EXPECT_ERROR(With("dot_int8(%x, %x) : int32[6]"), "%4: dot_int8 does not take float32");
  EXPECT_ERROR(With("words(%flags) : int32[1]"), "%4: %3 must be bool[4], not bool[6]");
  const auto encoded = [](absl::string_view weights, absl::string_view part, int size) {
    return With(absl::StrCat(
        "constant float32[6]{1} %z = encode(", weights, ") {precision = int16, part = ", part,
        ", batch = 1, taps = 1, channels = 3, columns = 2} : int32[", size, "]"));
  };
  EXPECT_OK(encoded("%y", "words", 4));
  EXPECT_ERROR(encoded("%y", "words", 3), "%5: the result must be int32[4], not int32[3]");
  EXPECT_ERROR(encoded("%x", "words", 4), "%5: only a constant can be encoded");
  EXPECT_ERROR(encoded("%y", "sums", 2), "%5: an encoding in int16 has no such part");
}

TEST(PrimitiveVerifierTest, AViewStaysWithinItsOperand) {
  EXPECT_OK(With("view(%x) {dims = [3], strides = [-2], offset = 4} : float32[3]"));
  EXPECT_OK(With("view(%x) {dims = [3], strides = [2], offset = 1} : float32[3]"));
  EXPECT_ERROR(With("view(%x) {dims = [3], strides = [2], offset = 2} : float32[3]"),
               "%4: it reaches element 6 of 6");
  EXPECT_ERROR(With("view(%x) {dims = [3], strides = [-2], offset = 3} : float32[3]"),
               "%4: it reaches element -1 of 6");
  // In 64 bits the last address would wrap round to 0.
  EXPECT_ERROR(With("view(%x) {dims = [17], strides = [1152921504606846976]} : float32[17]"),
               "%4: it reaches element 18446744073709551616 of 6");
  EXPECT_ERROR(With("view(%x) {dims = [3, 2], strides = [1]} : float32[6]"),
               "%4: it has 1 strides for 2 axes");
  EXPECT_ERROR(With("view(%x) {dims = [3], strides = [1]} : float32[4]"),
               "%4: the result must be float32[3], not float32[4]");
  EXPECT_ERROR(With("view(%x) {dims = [0], strides = [1]} : float32[0]"), "%4: it has no elements");
}

TEST(PrimitiveVerifierTest, AssembledPartsFillTheResult) {
  const auto joined = [](int offset, int size) {
    return With(absl::StrCat("assemble(%x, %four) [{dims = [6], strides = [1]}, ",
                             "{dims = [4], strides = [1], offset = ", offset, "}] : float32[", size,
                             "]"));
  };
  EXPECT_OK(joined(6, 10));
  EXPECT_ERROR(joined(7, 10), "%4: placement 1: it reaches element 10 of 10");
  EXPECT_ERROR(joined(7, 11), "%4: its operands fill 10 of 11 elements");
  EXPECT_ERROR(With("assemble(%x) [] : float32[6]"), "%4: it has 1 operands, not 0");
}

TEST(PrimitiveVerifierTest, OperandsHaveTheSizesThatTheFieldsSay) {
  EXPECT_ERROR(With("reduce add(%x) {extent = 4} : float32[2]"), "%4: %0 must be float32[8]");
  EXPECT_ERROR(With("reduce sub(%x) {extent = 3} : float32[2]"), "%4: sub can't reduce float32");
  EXPECT_OK(With("matmul(%x, %four) {batch = 1, rows = 3, k = 2, columns = 2} : float32[6]"));
  EXPECT_ERROR(With("matmul(%x, %four) {batch = 1, rows = 2, k = 3, columns = 2} : float32[4]"),
               "%4: %1 must be float32[6], not float32[4]");
  EXPECT_ERROR(With("matmul(%n, %n) {batch = 1, rows = 2, k = 3, columns = 2} : int64[4]"),
               "%4: it takes floats, not int64");
  EXPECT_ERROR(With("gather(%x, %four) {outer = 1, choices = 6, inner = 1} : float32[4]"),
               "%4: %1 must be int64[4], not float32[4]");
  EXPECT_ERROR(With("gather(%x, %n) {outer = 1, choices = 3, inner = 2} : float32[6]"),
               "%4: the result must be float32[12]");
  EXPECT_ERROR(With("transform(%x) {matrix = float64[1,2]{1}, outer = 1, inner = 1} : float32[1]"),
               "%4: %0 must be float32[4]");
  EXPECT_ERROR(
      With("transform(%four) {matrix = float64[1,2]{0}, outer = 1, inner = 1} : float32[1]"),
      "%4: row 0 of the matrix has only zeros");
}

TEST(PrimitiveVerifierTest, ParametersGuardsAndOrder) {
  EXPECT_ERROR(With("parameter 3 : bool[1]"), "%4: the next parameter is 4");
  EXPECT_ERROR(With("neg(%x) : float32[6]", "guard %flags"),
               "guard %3 must be bool[1], not bool[6]");

  // The text form can't express these.
  ASSERT_OK_AND_ASSIGN(Program program, With("neg(%x) : float32[6]"));
  program.results = {5};
  EXPECT_ERROR(Verify(program), "result %5 is not defined");
  program.instructions[4].operands = {4};
  EXPECT_ERROR(Verify(program), "%4: %4 is not defined before it");
}

}  // namespace
}  // namespace planish::prim
