// Saved functions as signatures, and signatures without outputs. SampleRuns has their answers.

#include "tests/api/cli/command.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using SavedFunctions = CommandTest;

TEST_F(SavedFunctions, AreListedUnderTheirAttributesAndKeys) {
  EXPECT_THAT(
      Succeed({"inspect", SampleModel("reusable")}),
      AllOf(HasSubstr("Signature __call__\n"), HasSubstr("Signature __call__(training=True)\n"),
            HasSubstr("Signature text/look_up\n"), HasSubstr("state/0/h"),
            Not(HasSubstr("Signature text/ids")), HasSubstr("is supported")));
}

TEST_F(SavedFunctions, SurviveOptimizingAndCompiling) {
  const std::string optimized = scratch_.Path("optimized");
  const std::string compiled = scratch_.Path("model.planish");
  Succeed({"optimize", SampleModel("reusable"), "-o", optimized});
  Succeed({"compile", SampleModel("reusable"), "-o", compiled});
  for (const std::string& model : {optimized, compiled}) {
    ExpectAnswer({model}, "reusable");
    ExpectAnswer({model, "--signature", "step"}, "reusable_step");
    ExpectAnswer({model, "--signature", "text/look_up"}, "reusable_look_up");
  }
}

TEST_F(SavedFunctions, ASignatureWithoutOutputsGivesNothingAndKeepsItsEffects) {
  const std::string optimized = scratch_.Path("optimized");
  const std::string compiled = scratch_.Path("model.planish");
  Succeed({"optimize", SampleModel("policy"), "-o", optimized, "--verify"});
  Succeed({"compile", SampleModel("policy"), "-o", compiled});
  for (const std::string& model : {SampleModel("policy"), optimized, compiled}) {
    EXPECT_THAT(Outputs({model, "--signature", "get_initial_state"}), IsEmpty());
    const auto seek = [&](int32_t position) {
      return Words{model, "--signature", "seek", "--inputs",
                   WriteInputs({{"position", Tensor::Scalar(position)}})};
    };
    EXPECT_THAT(Outputs(seek(3)), IsEmpty());
    EXPECT_THAT(Fail(Words{"run"} + seek(-1)), HasSubstr("before the start"));
  }
}

TEST_F(SavedFunctions, AnEmptyTagSetIsChosenAndKept) {
  const std::string optimized = scratch_.Path("optimized");
  Succeed({"optimize", SampleModel("untagged"), "--tags", "", "-o", optimized});
  ExpectAnswer({optimized, "--tags", ""}, "untagged");
  // A model that has no such graph gives its default one.
  ExpectAnswer({SampleModel("module"), "--tags", ""}, "module");
  ExpectAnswer({SampleModel("session"), "--tags", ""}, "session");
}

}  // namespace
}  // namespace planish
