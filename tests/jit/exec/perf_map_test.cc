#include "jit/exec/perf_map.h"

#include <sys/stat.h>

#include <filesystem>

#include "core/file.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

class PerfMapTest : public testing::Test {
 protected:
  // One launch for each pair of an address and a source.
  absl::Status Add(const std::vector<std::pair<uintptr_t, int>>& calls) {
    std::vector<Launch> launches;
    std::vector<NestCode> code;
    for (const auto& [address, source] : calls) {
      launches.push_back({.part = {source}});
      code.push_back({std::bit_cast<NestFunction>(address), 0x40, owner_});
    }
    return map_.Add(path_, launches, code, [](int source) {
      return source == 9 ? std::string("a\nff 1 b\0", 9) : absl::StrCat("n", source);
    });
  }

  const ScratchFolder scratch_;
  const std::string path_ = scratch_.Path("perf.map");
  const std::shared_ptr<void> owner_ = std::make_shared<int>();
  PerfMap map_;
};

TEST_F(PerfMapTest, EachFunctionGetsOneLineWithItsNodes) {
  ASSERT_OK(Add({{0xa00, 2}, {0xb00, 1}, {0xa00, 3}, {0xa00, 2}}));
  ASSERT_OK(Add({{0xa00, 4}, {0xc00, 1}, {0xc00, 2}, {0xc00, 3}, {0xc00, 4}, {0xc00, 5}}));
  EXPECT_EQ(ReadFile(path_).value(),
            "a00 40 planish: n2, n3\n"
            "b00 40 planish: n1\n"
            "c00 40 planish: n1, n2, n3 and 2 more\n");
  EXPECT_GT(owner_.use_count(), 1);
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(path_).permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(PerfMapTest, ANameStaysOnItsLineAfterThoseOfAnotherJit) {
  scratch_.Write("perf.map", "1 1 py::main\n");
  ASSERT_OK(Add({{0xa00, 9}}));
  EXPECT_EQ(ReadFile(path_).value(), "1 1 py::main\na00 40 planish: a\\nff 1 b\\000\n");
}

TEST_F(PerfMapTest, ItWritesThroughNoLinkAndWaitsForNoPipe) {
  const std::string other = scratch_.Write("other", "kept");
  std::filesystem::create_symlink(other, path_);
  EXPECT_ERROR(Add({{0xa00, 1}}), "perf.map: can't write");
  std::filesystem::remove(path_);
  std::filesystem::create_hard_link(other, path_);
  EXPECT_ERROR(Add({{0xa00, 1}}), "perf.map: it is not a plain file");
  EXPECT_EQ(ReadFile(other).value(), "kept");
  std::filesystem::remove(path_);
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  EXPECT_ERROR(Add({{0xa00, 1}}), "perf.map: can't write");
}

}  // namespace
}  // namespace planish::jit
