#include "passes/prepare/prune.h"

#include <utility>

#include "tests/passes/harness.h"

namespace planish {
namespace {

class PruneTest : public PassTest {
 protected:
  void Select(Selection selection) { UsePass(kPrunePass, Prune{std::move(selection)}); }
};

constexpr absl::string_view kModel = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[2]}
  %negated = Neg(%x)
  %y = Exp(%negated)
  %parts = Unpack(%x) {num = 2}
  %log = opaque Log(%x)
  return
})";

TEST_F(PruneTest, KeepsOnlyWhatTheFetchesNeedEvenIfTheRestHasEffects) {
  Select({.feeds = {"x"}, .fetches = {"parts:1", "negated", "parts:1"}});
  ExpectRewrite(kModel, R"(graph(%x: float32[2]) {
    %negated = Neg(%x)
    %parts = Unpack(%x) {num = 2}
    return %parts:1 as "parts:1", %negated as negated, %parts:1 as "parts:1"
  })");
}

TEST_F(PruneTest, ATargetBecomesAControlResult) {
  Select({.feeds = {"x"}, .targets = {"log"}});
  ExpectRewrite(kModel, "graph(%x: float32[2]) { %log = opaque Log(%x)  return after(%log) }");
}

TEST_F(PruneTest, AFedInnerTensorCutsOffItsProducerAndIsTrustedForItsDTypeAlone) {
  Select({.feeds = {"negated"}, .fetches = {"y", "negated:0"}});
  ExpectRewrite(kModel, R"(graph(%negated: float32[*]) {
    %y = Exp(%negated) : float32[*]
    return %y as y, %negated as "negated:0"
  })");
}

TEST_F(PruneTest, AFeedReplacesOneOutputOnly) {
  Select({.feeds = {"parts:1", "x"}, .fetches = {"parts:1", "parts"}});
  ExpectRewrite(kModel, R"(graph(%"parts:1": float32[*], %x: float32[2]) {
    %parts = Unpack(%x) {num = 2}
    return %"parts:1" as "parts:1", %parts as parts
  })");
}

TEST_F(PruneTest, AFedNodeStillRunsForThoseWhoWaitForItUnlessItIsAPlaceholder) {
  Select({.feeds = {"x", "read:0"}, .fetches = {"y"}});
  ExpectRewrite(R"(graph() {
    %x = Placeholder() {dtype = float32}
    %read = opaque Read() : float32[2]
    %y = Neg(%read) after(%x, %read)
    return
  })",
                R"(graph(%x: float32[*], %"read:0": float32[*]) {
    %read = opaque Read() : float32[2]
    %y = Neg(%"read:0") after(%read)
    return %y as y
  })");
}

TEST_F(PruneTest, ADefaultIsUsedUnlessItIsFedOrMustStayFeedable) {
  constexpr absl::string_view kDefault = R"(graph() {
    %c = Const() {value = int32[1]{7}}
    %d = PlaceholderWithDefault(%c) {shape = shape[?]}
    return
  })";
  Select({.fetches = {"d"}});
  ExpectRewrite(
      kDefault,
      "graph() { %c = Const() {value = int32[1]{7}}  %d = Identity(%c)  return %d as d }");
  Select({.feeds = {"d"}, .fetches = {"d"}});
  ExpectRewrite(kDefault, "graph(%d: int32[?]) { return %d as d }");
  UsePass(kPrunePass, Prune{.selection = {.fetches = {"d"}}, .keeps_defaults_feedable = true});
  ASSERT_OK(Run(kDefault));
  EXPECT_EQ(Ops(), "Const PlaceholderWithDefault");
}

TEST_F(PruneTest, AnUnknownOpMayHaveOutputsThatTheGraphDoesNotRead) {
  Select({.fetches = {"m:1"}});
  ExpectRewrite("graph() { %m = opaque Mystery()  return }", R"(graph() {
    %m = opaque Mystery() : unknown[*], unknown[*]
    return %m:1 as "m:1"
  })");
}

TEST_F(PruneTest, RejectsABadSelectionByName) {
  const auto run = [&](Selection selection) {
    Select(std::move(selection));
    return Run(kModel);
  };
  EXPECT_ERROR(run({.fetches = {"negatd"}}), "can't fetch 'negatd'");
  EXPECT_ERROR(run({.fetches = {"negatd"}}), "'negated'");
  EXPECT_ERROR(run({.fetches = {"parts:2"}}), "has only 2 outputs");
  EXPECT_ERROR(run({.feeds = {"z"}, .fetches = {"y"}}), "can't feed 'z'");
  EXPECT_ERROR(run({.feeds = {"x", "x:0"}, .fetches = {"y"}}), "it is fed more than once");
  EXPECT_EQ(run({.fetches = {"z"}}).code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(run({.fetches = {"y:1"}}).code(), absl::StatusCode::kOutOfRange);
  EXPECT_EQ(run({.targets = {"z"}}).code(), absl::StatusCode::kNotFound);
}

}  // namespace
}  // namespace planish
