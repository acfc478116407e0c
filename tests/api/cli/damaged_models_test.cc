// Each sample model with one of its files cut short or changed, under caps on memory and time.

#include <filesystem>
#include <random>
#include <set>

#include "tests/api/cli/command.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

constexpr int kDamagesPerRun = 56;  // A thousand in all.

std::string Damaged(std::string bytes, std::mt19937& random) {
  if (random() % 4 == 0) return bytes.substr(0, random() % bytes.size());
  for (auto left = 1 + random() % 3; left > 0; --left) {
    char& byte = bytes[random() % bytes.size()];
    byte = static_cast<char>(byte ^ (random() % 2 == 0 ? 1U << random() % 8 : 1 + random() % 255));
  }
  return bytes;
}

// Graphs come up several times, since no checksum guards them.
std::vector<std::string> FilesToDamage(const fs::path& folder) {
  std::multiset<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_directory() || entry.path().filename() == "fingerprint.pb") continue;
    const fs::path ending = entry.path().extension();
    const bool is_graph = ending == ".pb" || ending == ".pbtxt" || ending == ".meta";
    for (int i = 0; i < (is_graph ? 6 : 1); ++i) files.insert(entry.path());
  }
  return {files.begin(), files.end()};
}

class DamagedSample : public CommandTest, public testing::WithParamInterface<SampleRun> {};
INSTANTIATE_TEST_SUITE_P(Samples, DamagedSample, testing::ValuesIn(SampleRuns()));

TEST_P(DamagedSample, EndsInAnAnswerOrAnError) {
  const auto& [answer, model, loading, selection] = GetParam();
  const std::string folder = *fs::path(model).begin();
  const std::vector<std::string> files =
      FilesToDamage(scratch_.CopyFolder(SampleModel(folder), folder));
  const Words run =
      Words{"run", scratch_.Path(model), "--threads",
            "2",   "--inputs",           SampleModel("answers/" + answer + ".inputs.npz")} +
      loading + selection;
  launcher_ = {"prlimit", "--as=2000000000", "--core=0", "timeout", "--signal=KILL", "10"};
  Succeed(run);

  const std::string name = testing::PrintToString(GetParam());
  std::seed_seq seed(name.begin(), name.end());
  std::mt19937 random(seed);
  int errors = 0;
  for (int i = 0; i < kDamagesPerRun; ++i) {
    const std::string& file = files[random() % files.size()];
    const std::string whole = ReadFile(file).value();
    scratch_.Write(file, Damaged(whole, random));
    const int status = Execute(run);
    const std::string message = ReadFile(scratch_.Path("stderr")).value();
    scratch_.Write(file, whole);
    if (status == 0) continue;
    ++errors;
    SCOPED_TRACE(testing::Message() << "damage " << i << ", to " << file);
    EXPECT_EQ(status, 1);
    EXPECT_THAT(message, testing::StartsWith("planish: "));
    EXPECT_THAT(message, testing::Not(testing::ContainsRegex("unexpected failure|out of memory")));
  }
  EXPECT_GT(errors, 0);
}

}  // namespace
}  // namespace planish
