#include "tools/op_list.h"

#include "core/file.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

void AddToyOps(OpTable& ops) {
  ops.Add({.signature = "Join(parts: N * T, static axis: int32) -> (joined: T) {pad: list(int)}"});
  ops.Add({.signature = R"(Alias(x: list(T)) -> () {mode: string = "a|b"})", .traits = kView});
  ops.Add({.signature = "_Hidden() -> ()"});
}

TEST(OpListTest, ReplacesWhatFollowsTheMarker) {
  const std::string preface = absl::StrCat("# Ops\n", kOpListMarker);
  ASSERT_OK_AND_ASSIGN(const std::string page,
                       WithOpList(preface + "old", {{"Toys", {AddToyOps}}}));
  EXPECT_EQ(page, preface + R"(
## Toys

| Op | Inputs | Outputs | Attributes | Compiled |
|---|---|---|---|---|
| `Alias` | `x: list(T)` |  | `mode = "a\|b"` | yes |
| `Join` | `parts: N * T, static axis: int32` | `joined: T` | `pad: list(int)` |  |
)");
}

TEST(OpListTest, NeedsTheMarker) { EXPECT_FALSE(WithOpList("# Ops\n", {}).ok()); }

TEST(OpListTest, PageIsUpToDate) {
  ASSERT_OK_AND_ASSIGN(const std::string page, ReadFile("docs/ops.md"));
  ASSERT_OK_AND_ASSIGN(const std::string current, WithOpList(page, kOpFamilies));
  EXPECT_TRUE(page == current) << "docs/ops.md is stale: run ./dev docs";
}

}  // namespace
}  // namespace planish
