// The characters of strings count against total_bytes, before they are all there.

#include "core/limits.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr int64_t kLimit = 30'000'000;
constexpr int64_t kCharacters = 1'000'000;

// %x has one long string.
Session SessionOf(const std::string& nodes) {
  const std::string text = absl::StrCat(R"(graph() {
    %x = Placeholder() {dtype = string}
    %zero = Const() {value = int32[]{0}}
    %many = Const() {value = int32[1]{100000}}
    %zeros = Const() {value = int32[100000]{0}}
    %empty = Const() {value = string[100000]{""}}
    %scalar = Squeeze(%x)
    )",
                                        nodes, "\nreturn }");
  return {ParseModule(text, BuiltinOps()).value(), {.threads = 2}, nullptr};
}

absl::StatusOr<std::vector<Tensor>> RunOnLongString(Session& session) {
  return session.Run({{"x", Tensor::Vector<std::string>({std::string(kCharacters, 'a')})}}, {"y"});
}

class StringMemoryTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(limits::total_bytes.Set(kLimit)); }
  void TearDown() override { ASSERT_OK(limits::total_bytes.Set(INT64_MAX)); }
};

// Each would make 100 GB.
TEST_F(StringMemoryTest, AKernelStopsAtTheLimit) {
  for (const char* nodes : {
           "%y = Tile(%x, %many)",
           "%y = Fill(%many, %scalar)",
           "%y = GatherV2(%x, %zeros, %zero)",
           "%no = NotEqual(%zeros, %zero)  %y = SelectV2(%no, %empty, %x)",
           "%y = Add(%empty, %x)",
           "%y = StringJoin(%empty, %scalar)",
           "%y = Substr(%x, %zeros, %lengths)",
           "%y = AsString(%zeros) {width = 1000000}",
           R"(%a = Const() {value = string[]{"aaaaaaaaaa"}}  %y = RegexReplace(%x, %a, %scalar))",
       }) {
    Session session =
        SessionOf(absl::StrCat("%lengths = Const() {value = int32[100000]{1000000}}\n", nodes));
    EXPECT_ERROR(RunOnLongString(session), "over the limit total_bytes") << nodes;
  }
}

TEST_F(StringMemoryTest, ResultsCountUntilTheyAreDropped) {
  Session session = SessionOf("%times = Const() {value = int32[1]{20}}  %y = Tile(%x, %times)");
  absl::StatusOr<std::vector<Tensor>> kept = RunOnLongString(session);
  ASSERT_OK(kept);
  const int64_t while_kept = LiveBufferBytes();
  EXPECT_ERROR(RunOnLongString(session), "over the limit total_bytes");
  kept->clear();
  EXPECT_GE(while_kept - LiveBufferBytes(), 20 * kCharacters);
  EXPECT_OK(RunOnLongString(session));
}

}  // namespace
}  // namespace planish
