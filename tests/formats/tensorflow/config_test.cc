#include "formats/tensorflow/config.h"

#include <string>

#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using namespace std::string_literals;

TEST(Config, ReadsWhatTensorFlowWrote) {
  for (const char* path : {"tests/formats/data/config.pb", "tests/formats/data/config.pbtxt"}) {
    ASSERT_OK_AND_ASSIGN(const SessionOptions options, ReadConfig(path));
    EXPECT_EQ(options.threads, 3);
    EXPECT_EQ(options.timeout_seconds, 0.001);
    EXPECT_EQ(options.optimizer.opt_level, OptLevel::kL0);
    EXPECT_EQ(options.optimizer.global_jit_level, JitLevel::kOff);
    EXPECT_EQ(options.optimizer.max_folded_constant_in_bytes, int64_t{1} << 33);
    EXPECT_TRUE(options.optimizer.do_constant_folding);
    EXPECT_FALSE(options.optimizer.do_function_inlining);
    EXPECT_TRUE(options.optimizer.disable_meta_optimizer);
  }
}

TEST(Config, WithoutOptimizerOptionsGetsTheBest) {
  // The last is binary, though every byte of it is printable.
  for (const char* text : {"", "# nothing\n", "allow_soft_placement: false from_the_future: 1",
                           "graph_options { infer_shapes: true }", "(@"}) {
    ASSERT_OK_AND_ASSIGN(const SessionOptions options, ParseConfig(text));
    EXPECT_EQ(options.optimizer.jit_level(), JitLevel::kOn2) << text;
    EXPECT_TRUE(options.optimizer.runs_inlining()) << text;
  }
}

TEST(Config, DefaultOptimizerOptionsAreObeyed) {
  for (const char* text : {"graph_options { optimizer_options {} }", "opt_level: L1"}) {
    ASSERT_OK_AND_ASSIGN(const SessionOptions options, ParseConfig(text));
    EXPECT_EQ(options.optimizer.jit_level(), JitLevel::kOff) << text;
    EXPECT_FALSE(options.optimizer.runs_inlining()) << text;
    EXPECT_TRUE(options.optimizer.runs_folding()) << text;
  }
}

TEST(Config, BareOptionsCarryEveryField) {
  ASSERT_OK_AND_ASSIGN(const SessionOptions options, ParseConfig(R"(
    opt_level: -5 do_common_subexpression_elimination: true do_function_inlining: true
    cpu_global_jit: true)"));
  EXPECT_TRUE(options.optimizer.runs_cse());
  EXPECT_FALSE(options.optimizer.runs_folding());
  EXPECT_TRUE(options.optimizer.runs_inlining());
  EXPECT_EQ(options.optimizer.jit_level(), JitLevel::kOn1);
}

TEST(Config, GrapplersTogglesSwitchPasses) {
  const auto options_for = [](const char* optimizer, const char* toggles) {
    return ParseConfig(
               absl::StrCat("graph_options { ", optimizer, " rewrite_options { ", toggles, " } }"))
        .value()
        .optimizer;
  };
  EXPECT_FALSE(options_for("", "constant_folding: OFF").RunsPass("fold-constants", true));
  EXPECT_TRUE(options_for("", "constant_folding: OFF").RunsPass("cse", true));
  EXPECT_TRUE(
      options_for("optimizer_options { do_constant_folding: true }", "constant_folding: OFF")
          .RunsPass("fold-constants", true));
  EXPECT_TRUE(options_for("", "debug_stripper: ON").RunsPass("drop-asserts", false));
  EXPECT_FALSE(options_for("", "debug_stripper: ON disable_meta_optimizer: true")
                   .RunsPass("drop-asserts", false));
}

TEST(Config, ReadsTextHoweverItWasSaved) {
  const std::string text = "# a\r\nopt_level: L0\r\n";
  std::string little_endian;
  std::string big_endian;
  for (const char c : text) {
    little_endian += {c, 0};
    big_endian += {0, c};
  }
  for (const std::string& bytes : {text, "\xEF\xBB\xBF" + text, "\xFF\xFE" + little_endian,
                                   "\xFE\xFF" + big_endian, "# a\ropt_level: L0\r"s}) {
    ASSERT_OK_AND_ASSIGN(const SessionOptions options, ParseConfig(bytes));
    EXPECT_EQ(options.optimizer.opt_level, OptLevel::kL0);
  }
  EXPECT_ERROR(ParseConfig(little_endian), "save it as UTF-8");
  EXPECT_ERROR(ParseConfig(big_endian), "save it as UTF-8");
}

TEST(Config, MixedPrecisionAsksForBFloat16) {
  const auto precision = [](const std::string& toggles) {
    return ParseConfig("graph_options { rewrite_options { " + toggles + " } }")
        .value()
        .optimizer.precision;
  };
  EXPECT_EQ(precision(""), Precision::kFloat32);
  EXPECT_EQ(precision("auto_mixed_precision_onednn_bfloat16: ON"), Precision::kBFloat16);
  EXPECT_EQ(precision("auto_mixed_precision_mkl: ON"), Precision::kBFloat16);
  EXPECT_EQ(precision("auto_mixed_precision_onednn_bfloat16: OFF"), Precision::kFloat32);
  EXPECT_EQ(precision("auto_mixed_precision_onednn_bfloat16: ON disable_meta_optimizer: true"),
            Precision::kFloat32);
}

TEST(Config, NoMistakeIsIgnored) {
  EXPECT_ERROR(ParseConfig("do_constant_foldng: true"), "did you mean 'do_constant_folding'");
  EXPECT_ERROR(ParseConfig("graph_options { optimizer_options {\n speed: 11 } }"), "line 2");
  EXPECT_ERROR(ParseConfig("graph_optons {}"), "did you mean 'graph_options'");
  EXPECT_ERROR(ParseConfig("graph_options { optimiser_options {} }"), "'optimizer_options'");
  EXPECT_ERROR(ParseConfig("graph_options { opt_level: L0 }"), "it belongs in");
  EXPECT_ERROR(ParseConfig("optimizer_options { opt_level: L0 }"), "it belongs in");
  EXPECT_ERROR(ParseConfig("opt_level: L3"), "L3");
  EXPECT_ERROR(ParseConfig("\x52\x7F\x00"s), "truncated");
  EXPECT_ERROR(ReadConfig("absent.pbtxt"), "absent.pbtxt");
}

}  // namespace
}  // namespace planish
