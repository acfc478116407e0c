// What --dump-ir and PLANISH_PERF_MAP show of compiled clusters.

#include <filesystem>

#include "absl/strings/str_split.h"
#include "core/file.h"
#include "formats/io/paths.h"
#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class GeneratedCode : public CommandTest {
 protected:
  // The kinds of the listings that have the number of the last graph with clusters.
  Words KindsOf(const std::string& cluster) const {
    Words kinds;
    const std::string stem = absl::StrCat(Number(), "-", cluster, ".");
    for (const std::string& name : ListFolder(dump_)) {
      if (name.starts_with(stem)) kinds.push_back(name.substr(stem.size()));
    }
    return kinds;
  }

  std::string Number() const {
    std::string number;
    for (const std::string& name : ListFolder(dump_)) {
      if (name.ends_with("-cluster.ir")) number = name.substr(0, name.find('-'));
    }
    return number;
  }

  std::string Listing(const std::string& name) const {
    return ReadFile(absl::StrCat(dump_, "/", Number(), "-", name)).value();
  }

  // The lines of the map that the command leaves, if it leaves one.
  Words PerfMapOf(const std::string& setting, const Words& command) {
    const std::string path_file = scratch_.Path("map_path");
    launcher_ = {"env",    setting, "sh", "-c", R"(printf /tmp/perf-$$.map >"$0"; exec "$@")",
                 path_file};
    Succeed(command);
    const std::string path = ReadFile(path_file).value();
    const std::string map = ReadFile(path).value_or("");
    std::filesystem::remove(path);
    return absl::StrSplit(map, '\n', absl::SkipEmpty());
  }

  const std::string dump_ = scratch_.Path("dump");
  const std::string floats_ = AttrText("T", "type: DT_FLOAT");
  // Two clusters with equal code, on either side of an op that is not compiled.
  const std::string model_ =
      scratch_.Write("model.pbtxt", PlaceholderText("x", "DT_FLOAT", "dim { size: 64 }") +
                                        NodeText("first", "Sqrt", {"x"}, floats_) +
                                        NodeText("odd", "Lgamma", {"first"}, floats_) +
                                        NodeText("second", "Sqrt", {"odd"}, floats_));
  const Words bench_ = {"bench", model_, "--seconds", "0.001"};
};

TEST_F(GeneratedCode, EachClusterIsDumpedAlsoIfItsCodeWasCached) {
  Succeed(bench_ + Words{"--dump-ir", dump_});
  EXPECT_THAT(Listing("cluster.ir"), HasSubstr("func @cluster_1("));
  for (const auto& [cluster, node] :
       {std::pair<std::string, std::string>{"cluster_0", "first"}, {"cluster_1", "second"}}) {
    ASSERT_THAT(KindsOf(cluster), ElementsAre("ll", "nests", "prim", "s"));
    EXPECT_THAT(Listing(cluster + ".prim"), HasSubstr("# " + node + " (Sqrt)\n  %1 = sqrt(%0)"));
    EXPECT_THAT(Listing(cluster + ".nests"), HasSubstr("# nest 0: " + node + " (Sqrt)\n"));
    EXPECT_THAT(Listing(cluster + ".ll"), HasSubstr("define void @nest0("));
    EXPECT_THAT(Listing(cluster + ".s"), ContainsRegex("nest0:.*sqrt"));
  }

  const size_t files = ListFolder(dump_).size();
  Succeed(bench_ + Words{"--dump-ir", dump_});
  EXPECT_EQ(ListFolder(dump_).size(), 2 * files);
}

TEST_F(GeneratedCode, CompileDumpsEachTargetAndWritesTheSameFile) {
  const Words compile = {"compile", model_, "--target", "x86-64-v3,armv8-a", "-o"};
  Succeed(compile + Words{scratch_.Path("watched.planish"), "--dump-ir", dump_});
  EXPECT_THAT(KindsOf("cluster_1"), ElementsAre("armv8-a.ll", "armv8-a.nests", "armv8-a.s", "prim",
                                                "x86-64-v3.ll", "x86-64-v3.nests", "x86-64-v3.s"));
  EXPECT_THAT(Listing("cluster_1.armv8-a.s"), HasSubstr("fsqrt"));
  EXPECT_THAT(Listing("cluster_1.x86-64-v3.s"), HasSubstr("vsqrtps"));

  Succeed(compile + Words{scratch_.Path("plain.planish")});
  EXPECT_TRUE(ReadFile(scratch_.Path("watched.planish")) ==
              ReadFile(scratch_.Path("plain.planish")));
}

TEST_F(GeneratedCode, AListingThatCannotBeWrittenIsAnError) {
  Succeed(bench_ + Words{"--dump-ir", dump_});
  const std::string name = Number() + "-cluster_0.ll";
  std::filesystem::remove_all(dump_);
  std::filesystem::create_directories(dump_ + "/" + name);
  EXPECT_THAT(Fail(bench_ + Words{"--dump-ir", dump_}), HasSubstr(name + ": can't write"));
}

TEST_F(GeneratedCode, FunctionsAreNamedForPerfOnlyWhenAsked) {
  const std::string compiled = scratch_.Path("model.planish");
  Succeed({"compile", model_, "-o", compiled});
  const auto named =
      ElementsAre(ContainsRegex("^[0-9a-f]+ [1-9a-f][0-9a-f]* planish: first .Sqrt.$"));
  EXPECT_THAT(PerfMapOf("PLANISH_PERF_MAP=1", bench_), named);
  EXPECT_THAT(
      PerfMapOf("PLANISH_PERF_MAP=1", {"bench", compiled, "--compiled", "--seconds", "0.001"}),
      named);
  EXPECT_THAT(PerfMapOf("PLANISH_PERF_MAP=0", bench_), IsEmpty());
}

}  // namespace
}  // namespace planish
