#include "jit/ir/verifier.h"

#include "jit/text/parser.h"
#include "tests/support/edited_text.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

constexpr absl::string_view kProgram = R"(
  %x = parameter 0 : 96 bytes
  %w = constant float32[6,3]{1} : 72 bytes
  %t = temporary : 48 bytes
  %y = result 0 : 48 bytes
  nest(%x, %w, %t) matmul {
    parallel i < 4, j < 3
    reduction k < 6
    %a = load %x[6*i + k] : float32
    %b = load %w[j + 3*k] : float32
    %p = mul(%a, %b) : float32
    %sum = reduce add(%p) : float32
    store %t[3*i + j] = %sum
  }
  nest(%t, %y) {
    parallel n < 12
    %v = load %t[11 - n] : float32
    %e = exp(%v) : float32
    store %y[n] = %e
  })";

// The parser verifies.
absl::StatusOr<NestProgram> With(absl::string_view from, absl::string_view to) {
  return ParseNests(Edited(kProgram, from, to));
}

TEST(NestVerifierTest, EveryAddressIsWithinItsBuffer) {
  EXPECT_OK(ParseNests(kProgram));
  EXPECT_ERROR(With("%x[6*i + k]", "%x[1 + 6*i + k]"),
               "nest 0: %0: %in0: it reaches element 24 of 24");
  EXPECT_ERROR(With("%t[11 - n]", "%t[10 - n]"), "nest 1: %0: %tmp2: it reaches element -1 of 12");
  EXPECT_ERROR(With("%y[n]", "%y[2*n]"), "nest 1: store: %out0: it reaches element 22 of 12");
  EXPECT_ERROR(With("nest(%t, %y)", "nest(%t + 2 bytes, %y)"),
               "nest 1: %0: the pointer into %tmp2 is misaligned");
  EXPECT_ERROR(With("%w[j + 3*k]", "%w[j + 3*k] packed(18)"),
               "nest 0: %1: only a nest with a schedule can have a packed access");
}

TEST(NestVerifierTest, MemoryIsWrittenBeforeItIsRead) {
  EXPECT_ERROR(With("i < 4", "i < 3"), "nest 1: %0: byte 47 of %tmp2 has not been written");
  EXPECT_ERROR(With("n < 12", "n < 11"), "byte 47 of %out0 has not been written");
  EXPECT_ERROR(With("load %t[11 - n]", "load %y[n]"), "nest 1: %0: the nest also writes %out0");
  EXPECT_ERROR(With("result 0", "parameter 1"), "nest 1: store: %in1 is read-only");
  EXPECT_ERROR(With("%t[3*i + j]", "%t[3*i]"),
               "nest 0: store: all iterations of i1 write the same element");
}

TEST(NestVerifierTest, ALocalBufferStaysInOneStrip) {
  const auto in_strips = [](absl::string_view second) {
    const std::string local = Edited(kProgram, "temporary", "local");
    return ParseNests(Edited(Edited(local, "matmul", "matmul strip 0 of chain 1"), "nest(%t, %y)",
                             absl::StrCat("nest(%t, %y) ", second)));
  };
  EXPECT_OK(in_strips("strip 0 of chain 1"));
  EXPECT_ERROR(in_strips("strip 1 of chain 1"), "nest 1: %local2 is used outside its strip");
  EXPECT_ERROR(in_strips(""), "nest 1: %local2 is used outside its strip");
}

TEST(NestVerifierTest, ExpressionsHaveTheRightTypes) {
  EXPECT_ERROR(With("exp(%v) : float32", "exp(%v) : int32"),
               "nest 1: %1: exp gives float32, not int32");
  EXPECT_ERROR(With("reduce add", "reduce div"), "nest 0: %3: div can't reduce float32");
  EXPECT_ERROR(With("add(%p) : float32", "add(%p) : int32"),
               "nest 0: %3: a reduction takes one operand of its own type");
  EXPECT_ERROR(With("exp(%v)", "load %t[%v]"), "nest 1: %1: a load can gather only by one int64");
  EXPECT_ERROR(With("exp(%v)", "transform(%v)[0] {matrix = float64[1,2]{1}}"),
               "nest 1: %1: the transform takes 4 floats of its own type");
  EXPECT_ERROR(With("exp(%v)", "transform(%v)[n] {matrix = float64[3,1]{1}}"),
               "nest 1: %1: it reaches element 11 of 9");
}

TEST(NestVerifierTest, ReductionLoopsBelongToTheReduction) {
  EXPECT_ERROR(With("n < 12", "n < 0"), "nest 1: loop i0 is empty");
  EXPECT_ERROR(With("n < 12", "n < 12 reduction k < 2"),
               "nest 1: it must have reduction loops exactly if it has a reduction");
  EXPECT_ERROR(With("mul(%a, %b)", "reduce add(%a)"), "nest 0: it has 2 reductions");
  EXPECT_ERROR(With("store %t[3*i + j] = %sum", "%s = add(%sum, %b) : float32 store %t[j] = %s"),
               "nest 0: %1: it uses k0 outside the reduction");
  EXPECT_ERROR(With("%t[3*i + j]", "%t[i + j + k]"),
               "nest 0: store: it uses k0 outside the reduction");
}

TEST(NestVerifierTest, AMatMulHasItsForm) {
  EXPECT_ERROR(With("mul(%a, %b)", "sub(%a, %b)"), "nest 0: a matmul must sum the products");
  EXPECT_ERROR(With("nest(%t, %y)", "nest(%t, %y) matmul"), "nest 1: a matmul must sum");
  EXPECT_ERROR(With("mul(%a, %b)", "mul(%b, %a)"),
               "nest 0: the LHS of a matmul must not vary along i1");
}

TEST(NestVerifierTest, BuffersAndGuards) {
  EXPECT_ERROR(With("72 bytes", "80 bytes"), "%const1: its value has 72 bytes");
  EXPECT_ERROR(With("nest(%t, %y)", "nest(%t, %y, %t)"), "nest 1: %tmp2 is passed twice");
  EXPECT_ERROR(With("%y[n] = %e\n  }", "%y[n] = %e } guard %t"), "a guard must be a buffer of one");
  const auto derived = [](absl::string_view steps) {
    return With("parameter 0", absl::StrCat("constant float32[6]{1} ", steps));
  };
  EXPECT_OK(derived("transform {matrix = float64[2,1]{1}, outer = 1, inner = 6}"));
  EXPECT_ERROR(derived("transform {matrix = float64[2,1]{1}, outer = 1, inner = 5}"),
               "%const0: its transform must take its value as squares");
  EXPECT_ERROR(derived("view {dims = [24], strides = [1]}"), "%const0: it reaches element 23 of 6");
  EXPECT_ERROR(derived("encode {precision = int8, part = words, batch = 1, taps = 1, channels = 3, "
                       "columns = 2}"),
               "%const0: its value has 8 bytes");
}

TEST(NestVerifierTest, WhatTheTextFormCannotExpress) {
  ASSERT_OK_AND_ASSIGN(const NestProgram valid, ParseNests(kProgram));
  const auto with = [&](auto edit) {
    NestProgram program = valid;
    edit(program.nests[1]);
    return Verify(program);
  };
  EXPECT_ERROR(with([](LoopNest& nest) { nest.exprs[1].operands = {1}; }),
               "nest 1: %1: %1 is not defined before it");
  EXPECT_ERROR(with([](LoopNest& nest) { nest.store.argument = 2; }),
               "nest 1: store: there is no argument 2");
  EXPECT_ERROR(with([](LoopNest& nest) { nest.arguments[0].buffer = 4; }),
               "nest 1: there is no buffer 4");
  EXPECT_ERROR(with([](LoopNest& nest) { nest.store.index.strides.clear(); }),
               "nest 1: store: it has 0 strides for 1 loops");
}

}  // namespace
}  // namespace planish::jit
