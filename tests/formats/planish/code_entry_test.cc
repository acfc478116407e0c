#include "formats/planish/code_entry.h"

#include "core/file.h"
#include "formats/planish/seal.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr const char* kSample = "tests/formats/data/code_entry_1.bin";

TEST(CodeEntryTest, TheSampleOfThisVersionReadsAndWritesBack) {
  ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(kSample));
  ASSERT_OK_AND_ASSIGN(const CodeEntry entry, ParseCodeEntry(bytes, "key"));
  EXPECT_THAT(entry.objects, testing::ElementsAre("first", "second"));
  EXPECT_EQ(entry.compile_ms, 1.5);
  EXPECT_EQ(SerializeCodeEntry(entry, "key"), bytes);
}

TEST(CodeEntryTest, AnyDamageIsNoticed) {
  ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(kSample));
  EXPECT_ERROR(ParseCodeEntry(bytes, "other"), "other code");
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1;
    EXPECT_ERROR(ParseCodeEntry(changed, "key"), "damaged");
    EXPECT_ERROR(ParseCodeEntry(bytes.substr(0, i), "key"), "truncated");
  }
}

TEST(CodeEntryTest, AnotherVersionOrKindIsRefused) {
  const std::string later = "\x18planish-code\x04";
  EXPECT_ERROR(ParseCodeEntry(later + SealOf(later), "key"), "of version 2");
  ASSERT_OK_AND_ASSIGN(const std::string graph, ReadFile("tests/formats/data/cache_entry_1.pb"));
  EXPECT_ERROR(ParseCodeEntry(graph, "key"), "holds no code");
}

}  // namespace
}  // namespace planish
