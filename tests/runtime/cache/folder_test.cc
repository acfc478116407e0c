#include <chrono>
#include <filesystem>
#include <thread>

#include "runtime/cache/folder.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

std::string Key(char digit) {
  std::string key(64, digit);
  return key;
}

TEST(CacheFolderTest, DeletesTheLeastRecentlyUsedAndNothingElse) {
  const ScratchFolder scratch;
  const std::string other = scratch.Write("cache/notes.txt", std::string(100'000, 'x'));
  const CacheFolder folder{scratch.Path("cache"), 2 * CacheFolder::kBlockBytes};
  const auto now = fs::file_time_type::clock::now();
  for (const char digit : {'1', '2'}) {
    ASSERT_OK(folder.Write(Key(digit), "old"));
    fs::last_write_time(folder.PathOf(Key(digit)), now - std::chrono::hours('9' - digit));
  }
  EXPECT_EQ(folder.Read(Key('1')).value_or(""), "old");
  ASSERT_OK(folder.Write(Key('3'), "new"));
  EXPECT_TRUE(absl::IsNotFound(folder.Read(Key('2')).status()));
  EXPECT_OK(folder.Read(Key('1')));
  EXPECT_OK(folder.Read(Key('3')));
  EXPECT_TRUE(fs::exists(other));

  EXPECT_FALSE(folder.Write(Key('4'), std::string(folder.max_bytes + 1, 'x')).ok());
  EXPECT_OK(folder.Read(Key('3')));
}

TEST(CacheFolderTest, AReaderNeverSeesPartOfAnEntry) {
  const ScratchFolder scratch;
  constexpr size_t kBytes = 100'000;
  const CacheFolder folder{scratch.Path("cache")};
  std::vector<std::jthread> users;
  for (const char letter : {'a', 'b', 'c'}) {
    users.emplace_back([&folder, letter] {
      for (int round = 0; round < 50; ++round) {
        EXPECT_OK(folder.Write(Key('0'), std::string(kBytes, letter)));
        const std::string seen = folder.Read(Key('0')).value_or("?");
        EXPECT_TRUE(seen == std::string(kBytes, seen[0]));
      }
    });
  }
}

}  // namespace
}  // namespace planish
