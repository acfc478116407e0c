#include "core/weight_file.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <vector>

#include "absl/hash/hash.h"
#include "core/limits.h"
#include "tests/support/resident_memory.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr int64_t kElements = 1 << 18;
constexpr int64_t kBytes = 4 * kElements;

Tensor Counting(int64_t size = kElements) {
  std::vector<int32_t> values(size);
  std::iota(values.begin(), values.end(), 0);
  return Tensor::Vector<int32_t>(values);
}

int64_t CountEntries(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

class WeightFileTest : public testing::Test {
 protected:
  WeightFileTest() { setenv("TMPDIR", folder_.Path("").c_str(), /*replace=*/1); }

  static void ExpectStaysInMemory() {
    const Tensor weights = Counting();
    EXPECT_EQ(InWeightFile(weights).raw(), weights.raw());
  }

  const ScratchFolder folder_;
};

TEST_F(WeightFileTest, WeightsTakeMemoryOnlyWhileTheyAreRead) {
  const Tensor stored = InWeightFile(Counting());
  ASSERT_TRUE(IsInWeightFile(stored));
  EXPECT_EQ(absl::HashOf(stored), absl::HashOf(Counting()));
  EXPECT_EQ(ResidentBytesOfWeightFiles(), 0);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(stored, Counting());
    EXPECT_EQ(ResidentBytesOfWeightFiles(), kBytes);
    DropPages(stored.Reshaped({2, kElements / 2}));
    EXPECT_EQ(ResidentBytesOfWeightFiles(), 0);
  }
}

TEST_F(WeightFileTest, AReaderThatFailsLeavesNoFile) {
  int pieces = 0;
  const auto stored = ReadIntoWeightFile(kBytes, [&](absl::Span<char> piece) {
    std::ranges::fill(piece, 0);
    return ++pieces < 2 ? absl::OkStatus() : absl::DataLossError("it ends here");
  });
  EXPECT_EQ(stored.status().message(), "it ends here");
  EXPECT_EQ(BytesOfWeightFiles(), 0);
}

TEST_F(WeightFileTest, APartHasTheHashOfItsOwnElements) {
  Tensor stored = InWeightFile(Counting());
  const Tensor part = Tensor::Wrap(DType::kInt32, {5000}, stored.mutable_raw(), stored.owner());
  EXPECT_EQ(absl::HashOf(part), absl::HashOf(Counting(5000)));
}

TEST_F(WeightFileTest, TheFileHasNoNameAndNoDescriptor) {
  const int64_t descriptors = CountEntries("/proc/self/fd");
  const Tensor stored = InWeightFile(Counting());
  ASSERT_TRUE(IsInWeightFile(stored));
  EXPECT_EQ(CountEntries(folder_.Path("")), 0);
  EXPECT_EQ(CountEntries("/proc/self/fd"), descriptors);
}

TEST_F(WeightFileTest, OtherTensorsAreLeftAlone) {
  EXPECT_FALSE(IsInWeightFile(InWeightFile(Counting(1000))));
  EXPECT_FALSE(IsInWeightFile(InWeightFile(Tensor::Allocate(DType::kString, {kElements}).value())));
  const Tensor in_memory = Counting();
  DropPages(in_memory);
  EXPECT_EQ(in_memory, Counting());
}

TEST_F(WeightFileTest, WeightsStayInMemoryWithoutAFolderOnADisk) {
  for (const std::string& folder :
       {folder_.Path("missing"), folder_.Write("file", ""), std::string("/dev/shm")}) {
    setenv("TMPDIR", folder.c_str(), /*replace=*/1);
    ExpectStaysInMemory();
  }
}

// A write past it would end the process with SIGXFSZ.
TEST_F(WeightFileTest, WeightsStayInMemoryPastTheProcessLimitOnFiles) {
  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit lowered = {kBytes - 1, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &lowered), 0);
  ExpectStaysInMemory();
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
}

TEST_F(WeightFileTest, TheLimitCountsTheFilesInUse) {
  const int64_t before = limits::temporary_bytes.value();
  ASSERT_OK(limits::temporary_bytes.Set(kBytes));
  Tensor first = InWeightFile(Counting());
  EXPECT_TRUE(IsInWeightFile(first));
  ExpectStaysInMemory();
  first = Tensor();
  EXPECT_TRUE(IsInWeightFile(InWeightFile(Counting())));
  ASSERT_OK(limits::temporary_bytes.Set(before));
}

}  // namespace
}  // namespace planish
