// The text form. It is so terse that most changes reach an op's attributes, shapes and values.
// What follows a form feed is a file that comes with the model.

#include "absl/strings/str_split.h"
#include "core/status.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/ir_mutator.h"
#include "tests/fuzz/ir_seeds.h"
#include "tests/fuzz/target.h"

namespace planish::fuzz {
namespace {

constexpr absl::string_view kReadsVocabulary = R"(graph() {
  %table = HashTableV2() {key_dtype = string, value_dtype = int32}
  %path = Const() {value = string[]{"words.txt"}}
  %fill = InitializeTableFromTextFileV2(%table, %path)
      {key_index = 0, value_index = 1, vocab_size = -1, delimiter = ",", offset = 1}
  %size = LookupTableSizeV2(%table)
  return
})";

absl::Status Run(absl::string_view input) {
  const std::pair<absl::string_view, std::string> parts =
      absl::StrSplit(input, absl::MaxSplits('\f', 1));
  ASSIGN_OR_RETURN(Module module, ParseModule(parts.first, BuiltinOps()));
  // The text form allows these, but no file of a model does.
  if (!module.main.parameters().empty()) return InvalidArgument("the graph has parameters");
  module.main.ClearResults();
  Model model{std::move(module)};
  model.files.packed["words.txt"] = std::make_shared<std::string>(parts.second);
  return Exercise({std::move(model)}, input);
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = SeedsFromOpCases();
  seeds.push_back(absl::StrCat(kReadsVocabulary, "\fpear,3\r\nfig,-1\n"));
  return seeds;
}

}  // namespace

Target IrTarget() { return {"ir", Run, Seeds, MutateIr}; }

}  // namespace planish::fuzz
