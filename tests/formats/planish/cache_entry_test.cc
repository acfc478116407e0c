#include "formats/planish/cache_entry.h"
#include "core/file.h"
#include "graph/text/printer.h"
#include "ops/builtin_ops.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr const char* kSample = "tests/formats/data/cache_entry_1.pb";

// The one weight that the sample refers to and does not hold.
std::vector<Tensor> KnownWeights() { return {Tensor::Vector<float>(std::vector<float>(128, 1))}; }

TEST(CacheEntryTest, TheSampleOfThisVersionReadsAndWritesBack) {
  ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(kSample));
  const std::vector<Tensor> weights = KnownWeights();
  ASSERT_OK_AND_ASSIGN(const CacheEntry entry,
                       ParseCacheEntry(bytes, "key", BuiltinOps(), weights));
  EXPECT_THAT(entry.frozen_variables, testing::ElementsAre("weight"));
  EXPECT_THAT(PrintModule(entry.module), testing::HasSubstr("NextIteration"));
  WeightList known;
  known.Add(weights[0]);
  EXPECT_EQ(SerializeCacheEntry(entry, "key", known).value_or(""), bytes);
}

TEST(CacheEntryTest, AnyDamageIsNoticed) {
  ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(kSample));
  EXPECT_ERROR(ParseCacheEntry(bytes, "other", BuiltinOps(), KnownWeights()), "another graph");
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1;
    EXPECT_ERROR(ParseCacheEntry(changed, "key", BuiltinOps(), KnownWeights()), "damaged");
    EXPECT_ERROR(ParseCacheEntry(bytes.substr(0, i), "key", BuiltinOps(), KnownWeights()),
                 "truncated");
  }
}

}  // namespace
}  // namespace planish
