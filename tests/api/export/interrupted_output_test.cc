// Every kind of output, when the disk fills up or the program is killed while it writes.

#include <filesystem>
#include <map>

#include "tests/api/cli/command.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

constexpr char kDigits[] = "examples/digits/model.pb";

// Each lacks the path of its output, which has over 400 bytes.
std::vector<Words> Writers() {
  return {
      {"run", kDigits, "--inputs", "examples/digits/inputs.npz", "-o"},
      {"optimize", kDigits, "-o"},
      {"optimize", kDigits, "--format", "optimized-function", "-o"},
      {"optimize", SampleModel("module"), "-o"},
      {"optimize", SampleModel("tables"), "-o"},
      {"compile", kDigits, "-o"},
      {"run", kDigits, "--inputs", "examples/digits/inputs.npz", "--trace"},
  };
}

// With a file that outgrows this, a write fails, and the signal XFSZ kills the writer.
const Words kSmallFiles = {"prlimit", "--fsize=400", "--core=0"};

class InterruptedOutput : public CommandTest, public testing::WithParamInterface<Words> {
 protected:
  InterruptedOutput() { fs::create_directory(scratch_.Path("outputs")); }

  Words Command() const { return GetParam() + Words{scratch_.Path("outputs/result")}; }

  std::map<std::string, std::string> Files(bool with_partial = true) const {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(scratch_.Path("outputs"))) {
      const std::string path = entry.path();
      if (!with_partial && path.find("/.planish-partial-") != std::string::npos) continue;
      files[path] = entry.is_directory() ? "" : ReadFile(path).value();
    }
    return files;
  }
};
INSTANTIATE_TEST_SUITE_P(Kinds, InterruptedOutput, testing::ValuesIn(Writers()));

TEST_P(InterruptedOutput, AFullDiskChangesNothing) {
  for (const bool replaces : {false, true}) {
    launcher_ = {};
    if (replaces) Succeed(Command());
    const auto before = Files();
    launcher_ = Words{"env", "--ignore-signal=XFSZ"} + kSmallFiles;
    EXPECT_EQ(Execute(Command()), 1);
    EXPECT_THAT(ReadFile(scratch_.Path("stderr")).value(), testing::HasSubstr("outputs/result: "));
    EXPECT_EQ(Files(), before);
  }
}

TEST_P(InterruptedOutput, AKillLeavesOnlyAPartialFileBesideIt) {
  for (const bool replaces : {false, true}) {
    launcher_ = {};
    if (replaces) Succeed(Command());
    const auto before = Files(/*with_partial=*/false);
    launcher_ = Words{"env", "--default-signal=XFSZ"} + kSmallFiles;
    EXPECT_EQ(Execute(Command()), -1);
    EXPECT_EQ(Files(/*with_partial=*/false), before);
  }
}

}  // namespace
}  // namespace planish
