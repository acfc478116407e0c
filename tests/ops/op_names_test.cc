// A misspelt op name matches nothing, so a rule that holds one would silently never apply. This
// reads the program's sources, and so also sees the names on paths that no other test takes.

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/file.h"
#include "ops/builtin_ops.h"
#include "re2/re2.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Names = std::set<std::string>;

// Any string that is one capitalized word.
const RE2 kWord(R"re("(_?[A-Z]\w*)")re");
// Such a string where it can only be an op's name.
const RE2 kOpArgument(
    R"re((?:\b(?:Is|Apply|Map)\(|(?:\.|->)(?:Add|Match)\([^"();]*|\bInsertStandIn\([^";]*|)re"
    R"re(\b(?:op\(\)\.|op\.|op->)name\(\) [=!]= )\s*"(_?[A-Z]\w*)")re");

std::vector<std::string> UnknownNames(re2::StringPiece source, const RE2& pattern,
                                      const Names& known) {
  std::vector<std::string> unknown;
  for (std::string name; RE2::FindAndConsume(&source, pattern, &name);) {
    if (!known.contains(name)) unknown.push_back(name);
  }
  return unknown;
}

// Our ops and their attributes, and the few other capitalized words that passes have a use for.
Names WordsOfPasses() {
  Names words = {"_Arg",  "_Return", "_XlaCompile", "Stateless", "NHWC",     "NCHW",
                 "NDHWC", "NCDHW",   "SAME",        "VALID",     "EXPLICIT", "SCALED"};
  for (const OpDef* op : BuiltinOps().List()) {
    words.insert(op->name());
    for (const AttrSpec& attr : op->signature.attrs) words.insert(attr.name);
  }
  return words;
}

// Readers and writers also meet ops that we don't run, such as a saver's.
Names AllOps() {
  Names names;
  for (const OpDef* op : BuiltinOps().List()) names.insert(op->name());
  const std::string text = ReadFile("tests/ops/golden/tensorflow_ops.txt").value();
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    names.emplace(line.substr(0, line.find('(')));
  }
  return names;
}

void ExpectOnlyKnownNames(const char* folder, const RE2& pattern, const Names& known) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".cc" && path.extension() != ".h") continue;
    ASSERT_OK_AND_ASSIGN(const std::string source, ReadFile(path));
    EXPECT_THAT(UnknownNames(source, pattern, known), IsEmpty()) << path << " names no known op";
    ++files;
  }
  EXPECT_GT(files, 0) << folder;
}

TEST(OpNamesTest, EveryCapitalizedWordInAPassIsKnown) {
  for (const char* folder : {"graph", "passes", "offline"}) {
    ExpectOnlyKnownNames(folder, kWord, WordsOfPasses());
  }
}

TEST(OpNamesTest, EveryOpThatIsMatchedOrBuiltElsewhereExists) {
  for (const char* folder : {"ops", "formats", "runtime", "api"}) {
    ExpectOnlyKnownNames(folder, kOpArgument, AllOps());
  }
}

TEST(OpNamesTest, SeesAMisspeltName) {
  constexpr char kSource[] = R"(
    if (node.Is("Transpos") || node.op().name() == "Reshap" || node.Is("Neg")) return {};
    rewrite.Match(root.inputs[0], "Rleu");
    InsertStandIn(ops, graph, *value->node(),
                  "Identiy", {});
    builder.Add("Cnst", name, {}, {{"T", dtype}});
    const Rule rule = {"sums", {"Add", "AddV3"}, Apply};)";
  EXPECT_THAT(UnknownNames(kSource, kWord, WordsOfPasses()),
              ElementsAre("Transpos", "Reshap", "Rleu", "Identiy", "Cnst", "AddV3"));
  EXPECT_THAT(UnknownNames(kSource, kOpArgument, AllOps()),
              ElementsAre("Transpos", "Reshap", "Rleu", "Identiy", "Cnst"));
}

}  // namespace
}  // namespace planish
