// How options add up, and what their errors say.

#include "api/options/resolve.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "formats/proto/config.pb.h"
#include "formats/tensorflow/config.h"
#include "gmock/gmock.h"
#include "passes/pass_list.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSubsetOf;
using ::testing::Not;
using ::testing::StartsWith;
using Strings = std::vector<std::string>;

GivenOption Given(const char* name, OptionValue value) {
  return {FindOption(name), std::move(value)};
}

OptimizerOptions OptimizerOf(std::vector<GivenOption> given) {
  return ResolveOptions(std::move(given), Dialect::kPython).value().session.optimizer;
}

std::string ErrorOf(std::vector<GivenOption> given, Dialect dialect = Dialect::kPython) {
  return std::string(ResolveOptions(std::move(given), dialect).status().message());
}

Config Rewriter(const std::string& toggles) {
  return {absl::StrCat("graph_options { rewrite_options { ", toggles, " } }")};
}

TEST(Options, AnErrorSpellsTheOptionAsItsCallerDoes) {
  const GivenOption misspelt = Given("disable_passes", Strings{"cse,fold-constant"});
  EXPECT_EQ(ErrorOf({misspelt}),
            "disable_passes: 'fold-constant' is not a pass that can be chosen; did you mean "
            "'fold-constants'?");
  EXPECT_THAT(ErrorOf({misspelt}, Dialect::kCommandLine), StartsWith("--disable-pass: "));
  EXPECT_THAT(ErrorOf({misspelt}, Dialect::kCpp), StartsWith("Options::disable_passes: "));
  EXPECT_EQ(FindOption("tags")->SpelledIn(Dialect::kCpp), "LoadOptions::tags");
}

TEST(Options, MaxErrorGoesWithSamplesAndNothingThatContradictsIt) {
  const GivenOption bound = Given("max_error", 0.01);
  const GivenOption samples = Given("samples", Samples{.path = "in.npz"});
  EXPECT_EQ(ErrorOf({bound, samples}), "");
  EXPECT_EQ(ErrorOf({bound}), "max_error: it needs samples to measure on");
  EXPECT_EQ(ErrorOf({samples}), "samples: they are only for max_error and for int8");
  EXPECT_EQ(ErrorOf({bound, samples, Given("precision", "float32")}, Dialect::kCommandLine),
            "--max-error: it chooses the precisions, so leave out --precision");
  EXPECT_THAT(ErrorOf({bound, samples, Given("strict_math", true)}),
              StartsWith("max_error: narrow"));
  EXPECT_EQ(ErrorOf({Given("max_error", 0.0), samples}), "max_error: 0 is not a positive number");
}

TEST(Options, ValuesOutOfRangeAreRefused) {
  EXPECT_EQ(ErrorOf({Given("threads", int64_t{1} << 32)}),
            "threads: 4294967296 is not a whole number from 0 to 1024");
  EXPECT_EQ(ErrorOf({Given("max_cache_bytes", int64_t{-1})}),
            "max_cache_bytes: -1 is not a size in bytes");
  const GivenOption crowded = Given("config", Config{"intra_op_parallelism_threads: 1025"});
  EXPECT_THAT(ErrorOf({crowded}), StartsWith("config: it asks for 1025 threads"));
  EXPECT_EQ(ErrorOf({crowded, Given("threads", int64_t{2})}), "");
}

TEST(Options, AContradictionIsBlamedOnAnOption) {
  EXPECT_THAT(ErrorOf({Given("passes", Strings{"fold-input-scales"}), Given("strict_math", true)}),
              StartsWith("passes: pass 'fold-input-scales' changes rounding"));
}

TEST(Options, TheOrderInWhichTheyAreGivenDoesNotMatter) {
  const OptimizerOptions options =
      OptimizerOf({Given("disable_passes", Strings{"cse"}), Given("strict_math", true),
                   Given("enable_passes", Strings{"CSE"}), Given("opt_level", std::string("l0"))});
  EXPECT_TRUE(options.strict_math);
  EXPECT_EQ(options.opt_level, OptLevel::kL0);
  EXPECT_FALSE(options.RunsPass("cse", true));
}

TEST(Options, RepeatedListsAreJoined) {
  EXPECT_THAT(OptimizerOf({Given("passes", Strings{"cse, simplify-casts"}),
                           Given("passes", Strings{"cse"})})
                  .pass_order,
              ElementsAre("cse", "simplify-casts", "cse"));
}

TEST(Options, ASwitchThatIsFalseDoesNothing) {
  EXPECT_THAT(OptimizerOf({Given("drop_asserts", false)}).enabled_passes, IsEmpty());
}

// It fails if a row and the config's reader differ on the name of a pass.
TEST(Options, ASwitchUndoesItsToggle) {
  for (const auto& [option, toggle] : {std::pair("cse", "common_subgraph_elimination"),
                                       {"constant_folding", "constant_folding"},
                                       {"function_inlining", "function_optimization"},
                                       {"drop_asserts", "debug_stripper"}}) {
    const GivenOption config = Given("config", Rewriter(absl::StrCat(toggle, ": OFF")));
    EXPECT_THAT(OptimizerOf({config}).disabled_passes, Not(IsEmpty())) << option;
    EXPECT_THAT(OptimizerOf({config, Given(option, true)}).disabled_passes, IsEmpty()) << option;
  }
}

// The config's reader comes before the passes, so it can only spell their names.
TEST(Options, EveryToggleOfAConfigNamesPassesThatExist) {
  const std::vector<absl::string_view> passes = BuiltinPasses({}).Names();
  const google::protobuf::Descriptor& rewriter = *proto::RewriterConfig::descriptor();
  std::string toggles;
  for (int i = 0; i < rewriter.field_count(); ++i) {
    if (rewriter.field(i)->enum_type() == proto::RewriterConfig::Toggle_descriptor())
      absl::StrAppend(&toggles, rewriter.field(i)->name(), ": OFF ");
  }
  ASSERT_OK_AND_ASSIGN(const SessionOptions options, ParseConfig(Rewriter(toggles).bytes));
  EXPECT_THAT(options.optimizer.disabled_passes, Not(IsEmpty()));
  EXPECT_THAT(options.optimizer.disabled_passes, IsSubsetOf(passes));
}

}  // namespace
}  // namespace planish
