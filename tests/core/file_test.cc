#include "core/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <string>
#include <thread>

#include "core/cancellation.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> Entries(const fs::path& folder) {
  std::set<fs::path> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names.insert(entry.path().filename());
  }
  return names;
}

class FileTest : public testing::Test {
 protected:
  FileTest() { fs::create_directory(folder_); }
  ~FileTest() override { fs::remove_all(folder_); }

  const fs::path folder_ = fs::path(testing::TempDir()) / absl::StrCat("file_test_", getpid());
  const std::string path_ = folder_ / "file";
};

TEST_F(FileTest, ReadsWhatWasWritten) {
  for (const std::string& contents : {std::string(100'000, 'x'), std::string("a\0\r\n", 4), {}}) {
    ASSERT_OK(WriteFile(path_, contents));
    EXPECT_EQ(ReadFile(path_).value(), contents);
  }
  EXPECT_THAT(Entries(folder_), testing::ElementsAre("file"));
}

TEST_F(FileTest, ErrorsNameThePathAndTheCause) {
  EXPECT_ERROR(ReadFile(path_), path_ + ": can't read: No such file");
  EXPECT_TRUE(absl::IsNotFound(ReadFile(path_).status()));
  EXPECT_ERROR(WriteFile(path_ + "/inner", ""), path_ + "/inner: can't write: No such file");
  EXPECT_ERROR(ReadFile(folder_), "Is a directory");
  EXPECT_ERROR(WriteFile(folder_, ""), "Is a directory");
}

TEST_F(FileTest, ReplacingKeepsLinksAndPermissions) {
  ASSERT_OK(WriteFile(path_, "old"));
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path_, owner_only);
  fs::create_symlink("file", folder_ / "link");
  ASSERT_OK(WriteFile(folder_ / "link", "new"));
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(ReadFile(path_).value(), "new");
  EXPECT_EQ(fs::status(path_).permissions(), owner_only);
}

TEST_F(FileTest, WritesThroughALinkToNothingYet) {
  fs::create_symlink("file", folder_ / "link");
  ASSERT_OK(WriteFile(folder_ / "link", "new"));
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(ReadFile(path_).value(), "new");
}

TEST_F(FileTest, ADescriptorKeepsItsPosition) {
  ASSERT_OK(WriteFile(path_, "earlier "));
  const int log = open(path_.c_str(), O_WRONLY | O_APPEND);
  fs::create_symlink(absl::StrCat("/dev/fd/", log), folder_ / "link");
  ASSERT_OK(WriteFile(absl::StrCat("/proc/self/fd/", log), "later "));
  ASSERT_OK(WriteFile(folder_ / "link", "last"));
  close(log);
  EXPECT_EQ(ReadFile(path_).value(), "earlier later last");
}

TEST_F(FileTest, PassesThroughANonBlockingSocket) {
  int ends[2] = {};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  const std::string contents(2'000'000, 'x');
  const std::jthread writer([&] {
    EXPECT_OK(WriteFile(absl::StrCat("/dev/fd/", ends[0]), contents));
    close(ends[0]);
  });
  EXPECT_TRUE(ReadFile(absl::StrCat("/dev/fd/", ends[1])).value() == contents);
  close(ends[1]);
}

TEST_F(FileTest, WritesUnderTheLongestName) {
  const std::string path = folder_ / std::string(255, 'n');
  ASSERT_OK(WriteFile(path, "text"));
  EXPECT_EQ(ReadFile(path).value(), "text");
}

TEST_F(FileTest, FailedWriteLeavesTheOldFile) {
  ASSERT_OK(WriteFile(path_, "old"));
  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small = {100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status status = WriteFile(path_, std::string(1000, 'x'));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_ERROR(status, "File too large");
  EXPECT_EQ(ReadFile(path_).value(), "old");
  EXPECT_THAT(Entries(folder_), testing::ElementsAre("file"));
}

TEST_F(FileTest, PassesThroughAPipe) {
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  const std::string contents(200'000, 'x');
  const std::jthread writer([&] { EXPECT_OK(WriteFile(path_, contents)); });
  EXPECT_TRUE(ReadFile(path_).value() == contents);
  EXPECT_TRUE(fs::is_fifo(path_));
}

TEST_F(FileTest, ATimeoutEndsTheWaitForAPipe) {
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  const auto read = [&] {
    return Cancellable(Cancellation(0.05), [&] { return ReadFile(path_); });
  };
  EXPECT_TRUE(absl::IsDeadlineExceeded(read().status())) << "without a writer";
  const int writer = open(path_.c_str(), O_RDWR);
  EXPECT_TRUE(absl::IsDeadlineExceeded(read().status())) << "with a silent writer";
  close(writer);
}

}  // namespace
}  // namespace planish
