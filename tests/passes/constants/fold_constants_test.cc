#include "passes/constants/fold_constants.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

using testing::HasSubstr;

constexpr int64_t kTenMiB = 10'485'760;

class FoldConstantsTest : public PassTest {
 protected:
  FoldConstantsTest() { UsePass("fold-constants", FoldConstants()); }

  bool FoldsResultOf(int64_t bytes) {
    EXPECT_OK(Run(absl::Substitute(R"(graph() {
      %margins = Const() {value = int64[1,2]{0, $0}}
      %one = Const() {value = uint8[1]{1}}
      %pad = Pad(%one, %margins)
      return %pad
    })",
                                   bytes - 1)));
    return Ops() == "Const";
  }
};

TEST_F(FoldConstantsTest, FoldsUpToTheFirstUnknownValue) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %c = Const() {value = float32[2]{4, 9}}
    %root = Sqrt(%c)
    %sum = AddV2(%root, %c)
    %y = Mul(%x, %sum)
    return %y
  })",
                R"(graph(%x: float32[2]) {
    %sum = Const() {value = float32[2]{6, 12}}
    %y = Mul(%x, %sum)
    return %y
  })");
  EXPECT_EQ(Counter("nodes folded"), 2);
  EXPECT_EQ(Refusals(), "");
}

TEST_F(FoldConstantsTest, MakesAConstantForEachOutputThatIsRead) {
  ExpectRewrite(R"(graph() {
    %c = Const() {value = int32[3]{5, 6, 7}}
    %parts = Unpack(%c) {num = 3}
    return %parts, %parts:2
  })",
                R"(graph() {
    %parts = Const() {value = int32[]{5}}
    %parts/output_2 = Const() {value = int32[]{7}} from(parts)
    return %parts, %parts/output_2
  })");
}

TEST_F(FoldConstantsTest, FlushesDenormalsAsARunWould) {
  ExpectRewrite("graph() { %c = Const() {value = float32[]{1e-20}}  %y = Mul(%c, %c)  return %y }",
                "graph() { %y = Const() {value = float32[]{0}}  return %y }");
}

TEST_F(FoldConstantsTest, FoldsKnownShapesAndWhatTheyReveal) {
  ExpectRewrite(R"(graph(%x: float32[2,3], %flat: float32[?]) {
    %shape = Shape(%x)
    %y = Reshape(%flat, %shape)
    %size = Size(%y)
    return %y, %size
  })",
                R"(graph(%x: float32[2,3], %flat: float32[?]) {
    %shape = Const() {value = int32[2]{2, 3}}
    %y = Reshape(%flat, %shape)
    %size = Const() {value = int32[]{6}}
    return %y, %size
  })");
}

TEST_F(FoldConstantsTest, LeavesAShapeThatIsUnknownOrWouldOverflow) {
  ExpectUnchanged("graph(%x: float32[?,3]) { %s = Shape(%x)  return %s }");
  ExpectUnchanged("graph(%x: uint8[65536,65536]) { %s = Size(%x)  return %s }");
}

TEST_F(FoldConstantsTest, ANodeReadOnlyForItsShapeStillRunsForItsError) {
  ExpectRewrite(R"(graph(%i: int32[2]) {
    %q = FloorDiv(%i, %i)
    %s = Shape(%q)
    return %s
  })",
                R"(graph(%i: int32[2]) {
    %q = FloorDiv(%i, %i)
    %s = Const() after(%q) {value = int32[1]{2}}
    return %s
  })");
}

TEST_F(FoldConstantsTest, AViewReadOnlyForItsShapeGoesOnlyIfItCantFail) {
  ASSERT_OK(Run("graph(%x: float32[1,6]) { %v = Squeeze(%x)  %s = Size(%v)  return %s }"));
  EXPECT_EQ(Ops(), "Const");
  ASSERT_OK(Run(R"(graph(%x: float32[6], %scalar: int32[0]) {
    %v = Reshape(%x, %scalar)
    %s = Size(%v)
    return %s
  })"));
  EXPECT_EQ(Ops(), "Reshape Const");
}

TEST_F(FoldConstantsTest, LeavesTheShapeOfOneSideOfASwitch) {
  ExpectUnchanged(R"(graph(%x: float32[2], %p: bool[]) {
    %switch = Switch(%x, %p)
    %s = Shape(%switch:1)
    return %s
  })");
}

TEST_F(FoldConstantsTest, LeavesLoopsAndLists) {
  ExpectUnchanged(R"(graph() {
    %yes = Const() {value = bool[]{true}}
    %endless = StatelessWhile(%yes) {cond = @same, body = @same}
    %call = PartitionedCall(%yes) {Tout = [bool], f = @spin}
    %list = OptionalFromValue(%yes)
    return %endless, %call, %list
  }
  func @same(%v: bool[*]) { return %v }
  func @spin(%v: bool[*]) { %w = StatelessWhile(%v) {cond = @same, body = @same}  return %w })");
  EXPECT_EQ(Evaluated(), "");
}

TEST_F(FoldConstantsTest, LeavesStateFeedsUnknownOpsAndTargets) {
  ExpectUnchanged(R"(graph() {
    %c = Const() {value = float32[]{1}}
    %checked = CheckNumerics(%c) {message = "m"}
    %default = PlaceholderWithDefault(%c) {shape = shape[]}
    %unknown = opaque Mystery(%c) : float32[]
    %target = Neg(%c)
    return %checked, %default, %unknown after(%target)
  })");
  EXPECT_EQ(Evaluated(), "");
}

TEST_F(FoldConstantsTest, ANewConstantKeepsControlEdgesOnBothSides) {
  ExpectRewrite(R"(graph() {
    %first = opaque Log()
    %second = opaque Log()
    %c = Const() after(%first) {value = int32[]{3}}
    %n = Neg(%c)
    %y = Square(%n) after(%second)
    %last = opaque Log() after(%y)
    return after(%last)
  })",
                R"(graph() {
    %first = opaque Log()
    %second = opaque Log()
    %y = Const() after(%second, %first) {value = int32[]{9}}
    %last = opaque Log() after(%y)
    return after(%last)
  })");
}

TEST_F(FoldConstantsTest, AKernelErrorLeavesOnlyThatNodeForRunTime) {
  ExpectRewrite(R"(graph() {
    %one = Const() {value = int32[]{1}}
    %zero = Sub(%one, %one)
    %bad = FloorDiv(%one, %zero)
    %good = Neg(%one)
    return %bad, %good
  })",
                R"(graph() {
    %one = Const() {value = int32[]{1}}
    %zero = Const() {value = int32[]{0}}
    %bad = FloorDiv(%one, %zero)
    %good = Const() {value = int32[]{-1}}
    return %bad, %good
  })");
  EXPECT_THAT(Refusals(), HasSubstr("node 'bad' (FloorDiv): left for run time"));
}

TEST_F(FoldConstantsTest, FoldsACallWithoutEffects) {
  const std::string main = R"(graph() {
    %c = Const() {value = int32[]{3}}
    %y = PartitionedCall(%c) {Tout = [int32], f = @f}
    return %y
  })";
  ExpectRewrite(main + R"(
    func @f(%v: int32[*]) {
      %two = Const() {value = int32[]{2}}
      %r = PartitionedCall(%v, %two) {Tout = [int32], f = @g}
      %sum = AddV2(%r, %v)
      return %sum
    }
    func @g(%a: int32[*], %b: int32[*]) { %m = Mul(%a, %b)  return %m })",
                "graph() { %y = Const() {value = int32[]{9}}  return %y }");
  ExpectUnchanged(main + "func @f(%v: int32[*]) { %log = opaque Log(%v)  return %v after(%log) }");
  ExpectUnchanged(main + R"(func @f(%v: int32[*]) {
    %r = PartitionedCall(%v) {Tout = [int32], f = @f}
    return %r
  })");
  EXPECT_THAT(Refusals(), HasSubstr("over the limit call_depth=200"));
}

TEST_F(FoldConstantsTest, TheCapAdmitsAResultOfExactlyItsSize) {
  options_.max_folded_constant_in_bytes = 100;
  EXPECT_TRUE(FoldsResultOf(99));
  EXPECT_TRUE(FoldsResultOf(100));
  EXPECT_EQ(Refusals(), "");
  EXPECT_FALSE(FoldsResultOf(101));
  EXPECT_EQ(Refusals(), "node 'pad' (Pad): its result of 101 bytes is over the cap of 100");
  EXPECT_EQ(Evaluated(), "");
}

TEST_F(FoldConstantsTest, ACapOfZeroOrLessMeansTenMiB) {
  for (const int64_t cap : {0, -1}) {
    options_.max_folded_constant_in_bytes = cap;
    EXPECT_TRUE(FoldsResultOf(kTenMiB - 1));
    EXPECT_TRUE(FoldsResultOf(kTenMiB));
    EXPECT_FALSE(FoldsResultOf(kTenMiB + 1));
  }
}

TEST_F(FoldConstantsTest, ACapMayBeAboveTenMiB) {
  options_.max_folded_constant_in_bytes = kTenMiB + 1;
  EXPECT_TRUE(FoldsResultOf(kTenMiB + 1));
}

TEST_F(FoldConstantsTest, TheCapHoldsForASizeThatOnlyTheKernelKnows) {
  constexpr absl::string_view kThreeIndices = R"(graph() {
    %mask = Const() {value = bool[4]{true, false, true, true}}
    %where = Where(%mask)
    return %where
  })";
  options_.max_folded_constant_in_bytes = 24;
  ExpectRewrite(kThreeIndices,
                "graph() { %where = Const() {value = int64[3,1]{0, 2, 3}}  return %where }");
  options_.max_folded_constant_in_bytes = 23;
  ExpectUnchanged(kThreeIndices);
  EXPECT_EQ(Refusals(), "node 'where' (Where): its result of 24 bytes is over the cap of 23");
}

TEST_F(FoldConstantsTest, TheCapCountsTheTextOfStrings) {
  options_.max_folded_constant_in_bytes = 150;
  ExpectUnchanged(absl::Substitute(
      R"(graph() { %c = Const() {value = string[]{"$0"}}  %y = Add(%c, %c)  return %y })",
      std::string(100, 'a')));
  EXPECT_THAT(Refusals(), HasSubstr("over the cap of 150"));
}

TEST_F(FoldConstantsTest, AStepMayBeOverTheCap) {
  options_.max_folded_constant_in_bytes = 4;
  ExpectRewrite(R"(graph() {
    %dims = Const() {value = int32[1]{1000}}
    %zero = Const() {value = int32[]{0}}
    %two = Const() {value = int32[]{2}}
    %fill = Fill(%dims, %two)
    %sum = Sum(%fill, %zero)
    return %sum
  })",
                "graph() { %sum = Const() {value = int32[]{2000}}  return %sum }");
  EXPECT_EQ(Refusals(), "");
}

TEST_F(FoldConstantsTest, FoldsTheInputsOfEachRefusedNode) {
  options_.max_folded_constant_in_bytes = 4;
  ExpectRewrite(R"(graph() {
    %dims = Const() {value = int32[1]{2}}
    %four = Const() {value = float32[]{4}}
    %root = Sqrt(%four)
    %fill = Fill(%dims, %root)
    %y = Neg(%fill)
    return %y
  })",
                R"(graph() {
    %dims = Const() {value = int32[1]{2}}
    %root = Const() {value = float32[]{2}}
    %fill = Fill(%dims, %root)
    %y = Neg(%fill)
    return %y
  })");
  EXPECT_EQ(Refusals(),
            "node 'fill' (Fill): its result of 8 bytes is over the cap of 4\n"
            "node 'y' (Neg): its result of 8 bytes is over the cap of 4");
}

TEST_F(FoldConstantsTest, AViewOfALargeConstantIsNotNewButArithmeticOnItIs) {
  options_.max_folded_constant_in_bytes = 4;
  ExpectRewrite("graph() { %c = Const() {value = int32[1,9]{1}}  %y = Squeeze(%c)  return %y }",
                "graph() { %y = Const() {value = int32[9]{1}}  return %y }");
  ExpectUnchanged("graph() { %c = Const() {value = int32[9]{1}}  %y = Neg(%c)  return %y }");
}

TEST_F(FoldConstantsTest, AHugeStepIsRefusedBeforeItIsAllocated) {
  ExpectUnchanged(R"(graph() {
    %dims = Const() {value = int32[1]{300000000}}
    %zero = Const() {value = int32[]{0}}
    %fill = Fill(%dims, %zero)
    %sum = Sum(%fill, %zero)
    return %sum
  })");
  EXPECT_EQ(Evaluated(), "");
  EXPECT_EQ(Refusals(),
            "node 'fill' (Fill): its result of 1200000000 bytes is over the cap of 10485760");
}

TEST_F(FoldConstantsTest, AHugeResultInACallIsRefusedBeforeItIsAllocated) {
  ExpectUnchanged(R"(graph() {
    %side = Const() {value = int32[1]{10000}}
    %y = PartitionedCall(%side) {Tout = [float32], f = @f}
    return %y
  }
  func @f(%side: int32[*]) {
    %dims = Square(%side)
    %one = Const() {value = float32[]{1}}
    %fill = Fill(%dims, %one)
    return %fill
  })");
  EXPECT_EQ(Evaluated(), "dims");
  EXPECT_THAT(Refusals(), HasSubstr("node 'fill' (Fill): its result could be over the working"));
}

TEST_F(FoldConstantsTest, ManyCopiesOfALongStringAreRefusedBeforeTheyAreAllocated) {
  ExpectUnchanged(absl::Substitute(R"(graph() {
    %dims = Const() {value = int32[1]{30000}}
    %text = Const() {value = string[]{"$0"}}
    %fill = Fill(%dims, %text)
    %lengths = StringLength(%fill)
    return %lengths
  })",
                                   std::string(10000, 'a')));
  EXPECT_EQ(Evaluated(), "");
  EXPECT_THAT(Refusals(), HasSubstr("over the working limit"));
}

TEST_F(FoldConstantsTest, KeepsARepetitionSymbolicIfItsConstantIsTheLarger) {
  const auto repeat = [](const char* op, int count) {
    return absl::Substitute(R"(graph() {
      %dims = Const() {value = int32[1]{$1}}
      %one = Const() {value = float32[]{1}}
      %ones = Const() {value = float32[1]{1}}
      %y = $0
      return %y
    })",
                            op, count);
  };
  for (const char* op : {"Fill(%dims, %one)", "Tile(%ones, %dims)", "BroadcastTo(%one, %dims)"}) {
    ASSERT_OK(Run(repeat(op, 16)));
    EXPECT_THAT(Ops(), testing::EndsWith("Const")) << op;
    ASSERT_OK(Run(repeat(op, 1000)));
    EXPECT_EQ(Counter("nodes folded"), 0) << op;
    EXPECT_THAT(Refusals(), HasSubstr("stays symbolic, as a constant of 4000 bytes is the larger"));
  }
}

TEST_F(FoldConstantsTest, AnExportKeepsElementwiseBroadcastsToo) {
  constexpr absl::string_view kOuterSum = R"(graph() {
    %column = Const() {value = float32[100,1]{1}}
    %row = Const() {value = float32[100]{2}}
    %sum = AddV2(%column, %row)
    %y = Exp(%sum)
    return %y
  })";
  ASSERT_OK(Run(kOuterSum));
  EXPECT_EQ(Ops(), "Const");
  UsePass("fold-constants", FoldConstants(/*is_for_export=*/true));
  ExpectUnchanged(kOuterSum);
}

TEST_F(FoldConstantsTest, AnExportKeepsLargeWeightsNarrow) {
  constexpr absl::string_view kWidening = R"(graph() {
    %stored = Const() {value = int8[256,256]{1}}
    %order = Const() {value = int32[2]{1, 0}}
    %wide = Cast(%stored) {DstT = float32}
    %turned = Transpose(%wide, %order)
    %y = $0
    return %y
  })";
  UsePass("fold-constants", FoldConstants(/*is_for_export=*/true));
  ExpectUnchanged(absl::Substitute(kWidening, "Neg(%turned)"));
  UsePass("fold-constants", FoldConstants(/*is_for_export=*/true));
  ASSERT_OK(Run(absl::Substitute(kWidening, "Sum(%turned, %order)")));
  EXPECT_EQ(Ops(), "Const");
}

TEST_F(FoldConstantsTest, TheBudgetBoundsWhatAllConstantsGainTogether) {
  std::string text = "graph() { %w = Const() {value = float32[100]{2}}";
  for (const char* op : {"Exp", "Neg", "Sin", "Cos"})
    absl::SubstituteAndAppend(&text, " %$0 = $0(%w)", op);
  text += " return %Exp, %Neg, %Sin, %Cos }";
  options_.max_folded_growth_in_bytes = 800;
  ASSERT_OK(Run(text));
  EXPECT_EQ(Ops(), "Const Const Const Sin Cos");
  EXPECT_THAT(Refusals(),
              HasSubstr("'Sin' (Sin): the constants would grow by more than the budget of 800"));
  // The last takes the place of %w.
  options_.max_folded_growth_in_bytes = 1200;
  ASSERT_OK(Run(text));
  EXPECT_EQ(Ops(), "Const Const Const Const");
}

TEST_F(FoldConstantsTest, TheDefaultBudgetIsFourCapsAndThriceTheModelsConstants) {
  options_.max_folded_constant_in_bytes = 400;
  std::string text =
      "graph() { %zero = Const() {value = int32[]{0}}  %n = Const() {value = int32[]{100}}  %one = "
      "Const() {value = int32[]{1}}";
  for (int i = 0; i < 6; ++i) absl::SubstituteAndAppend(&text, " %r$0 = Range(%zero, %n, %one)", i);
  ASSERT_OK(Run(text + " return %r0, %r1, %r2, %r3, %r4, %r5 }"));
  EXPECT_EQ(Counter("nodes folded"), 4);
  EXPECT_THAT(Refusals(), HasSubstr("budget of 1636 bytes"));
}

}  // namespace
}  // namespace planish
