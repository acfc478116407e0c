#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "runtime/cache/folder.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using enum EntryKind;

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
    ASSERT_OK(folder.Write(Key(digit), kGraph, "old"));
    fs::last_write_time(folder.PathOf(Key(digit), kGraph), now - std::chrono::hours('9' - digit));
  }
  EXPECT_EQ(folder.Read(Key('1'), kGraph).value_or(""), "old");
  ASSERT_OK(folder.Write(Key('3'), kGraph, "new"));
  EXPECT_TRUE(absl::IsNotFound(folder.Read(Key('2'), kGraph).status()));
  EXPECT_OK(folder.Read(Key('1'), kGraph));
  EXPECT_OK(folder.Read(Key('3'), kGraph));
  EXPECT_TRUE(fs::exists(other));

  EXPECT_FALSE(folder.Write(Key('4'), kGraph, std::string(folder.max_bytes + 1, 'x')).ok());
  EXPECT_OK(folder.Read(Key('3'), kGraph));
}

TEST(CacheFolderTest, CodeCountsTowardTheSize) {
  const ScratchFolder scratch;
  const CacheFolder folder{scratch.Path("cache"), CacheFolder::kBlockBytes};
  ASSERT_OK(folder.Write(Key('1'), kCode, "code"));
  EXPECT_TRUE(absl::IsNotFound(folder.Read(Key('1'), kGraph).status()));
  ASSERT_OK(folder.Write(Key('1'), kGraph, "graph"));
  EXPECT_TRUE(absl::IsNotFound(folder.Read(Key('1'), kCode).status()));
}

TEST(CacheFolderTest, TrustsWhatItCreatesUnderAnyUmask) {
  const ScratchFolder scratch;
  const CacheFolder folder{scratch.Path("new/cache/")};
  const mode_t before = umask(0);
  EXPECT_OK(folder.Write(Key('1'), kCode, "code"));
  umask(before);
  EXPECT_EQ(folder.Read(Key('1'), kCode).value_or(""), "code");
}

TEST(CacheFolderTest, ReadsNoCodeThatOthersMayWrite) {
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    const ScratchFolder scratch;
    const CacheFolder folder{scratch.Path("cache")};
    ASSERT_OK(folder.Write(Key('1'), kCode, "code"));
    fs::permissions(folder.PathOf(Key('1'), kCode), others, fs::perm_options::add);
    EXPECT_ERROR(folder.Read(Key('1'), kCode), "others may write");
    ASSERT_OK(folder.Write(Key('1'), kCode, "code"));
    EXPECT_OK(folder.Read(Key('1'), kCode));

    fs::permissions(folder.path, others, fs::perm_options::add);
    EXPECT_ERROR(folder.Read(Key('1'), kCode), "others may write");
    EXPECT_ERROR(folder.Write(Key('2'), kCode, "code"), "others may write");
    EXPECT_OK(folder.Write(Key('2'), kGraph, "graph"));
    EXPECT_OK(folder.Read(Key('2'), kGraph));
  }
}

TEST(CacheFolderTest, AReaderNeverSeesPartOfAnEntry) {
  const ScratchFolder scratch;
  constexpr size_t kBytes = 100'000;
  const CacheFolder folder{scratch.Path("cache")};
  std::vector<std::jthread> users;
  for (const char letter : {'a', 'b', 'c'}) {
    users.emplace_back([&folder, letter] {
      for (int round = 0; round < 50; ++round) {
        EXPECT_OK(folder.Write(Key('0'), kGraph, std::string(kBytes, letter)));
        const std::string seen = folder.Read(Key('0'), kGraph).value_or("?");
        EXPECT_TRUE(seen == std::string(kBytes, seen[0]));
      }
    });
  }
}

}  // namespace
}  // namespace planish
