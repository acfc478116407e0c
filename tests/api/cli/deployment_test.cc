// Pinning inputs, dropping asserts and verifying, in planish optimize.

#include <filesystem>
#include <string>

#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Floats() { return AttrText("T", "type: DT_FLOAT"); }

class Deployment : public CommandTest {
 protected:
  Words Optimize(const std::string& nodes, const Words& flags) const {
    const std::string model =
        scratch_.Write("model.pbtxt", PlaceholderText("x", "DT_FLOAT", "dim { size: -1 }") + nodes);
    return Words{"optimize", model, "-o", out_, "--fetch", "y"} + flags;
  }

  std::string Optimized(const std::string& nodes, const Words& flags) const {
    Succeed(Optimize(nodes, flags));
    return Succeed({"inspect", out_, "--ir"});
  }

  const std::string out_ = scratch_.Path("out.pb");
};

std::string Branches() {
  return PlaceholderText("training", "DT_BOOL", "") +
         NodeText("s", "Switch", {"x", "training"}, Floats()) +
         NodeText("serve", "Exp", {"s:0"}, Floats()) + NodeText("train", "Sin", {"s:1"}, Floats()) +
         NodeText("y", "Merge", {"serve", "train"}, Floats() + AttrText("N", "i: 2"));
}

TEST_F(Deployment, APinnedValueChoosesABranch) {
  EXPECT_THAT(Optimized(Branches(), {"--pin", "training=false", "--verify"}),
              AllOf(HasSubstr("Exp"), Not(HasSubstr("Sin")), Not(HasSubstr("Switch"))));
  EXPECT_THAT(Optimized(Branches(), {"--pin", "training=True"}),
              AllOf(HasSubstr("Sin"), Not(HasSubstr("Exp"))));
}

TEST_F(Deployment, APinnedShapeIsFolded) {
  const std::string size = NodeText("y", "Size", {"x"}, Floats());
  EXPECT_THAT(Optimized(size, {}), HasSubstr("Size("));
  EXPECT_THAT(Optimized(size, {"--shape", "x=5"}), HasSubstr("int32[]{5}"));
}

TEST_F(Deployment, APinThatDoesNotFitIsNamed) {
  EXPECT_THAT(Fail(Optimize(Branches(), {"--pin", "trainig=false"})),
              AllOf(HasSubstr("--pin trainig"), HasSubstr("did you mean 'training'")));
  EXPECT_THAT(Fail(Optimize(Branches(), {"--pin", "training=no"})), HasSubstr("'no' is not"));
  EXPECT_THAT(Fail(Optimize(Branches(), {"--shape", "x=2,2"})), HasSubstr("the model takes [?]"));
  EXPECT_THAT(Fail(Optimize(Branches(), {"--shape", "x=big"}), 2), HasSubstr("--shape"));
}

TEST_F(Deployment, ChecksGoOnlyOnRequest) {
  const std::string checked =
      NodeText("c", "CheckNumerics", {"x"}, Floats() + AttrText("message", "s: 'm'")) +
      NodeText("y", "Exp", {"c"}, Floats());
  EXPECT_THAT(Optimized(checked, {}), HasSubstr("CheckNumerics"));
  EXPECT_THAT(Optimized(checked, {"--drop-asserts"}), Not(HasSubstr("CheckNumerics")));
}

TEST_F(Deployment, VerifyingNamesThePassThatRoundsDifferently) {
  // A product flushes a denormal, and its input does not.
  const std::string product =
      NodeText("one", "Const", {},
               AttrText("dtype", "type: DT_FLOAT") +
                   AttrText("value", "tensor { dtype: DT_FLOAT float_val: 1 }")) +
      NodeText("y", "Mul", {"x", "one"}, Floats());
  const Words verify = {"--verify", "--inputs",
                        WriteInputs({{"x", Tensor::Vector<float>({1e-40f, 1e-30f})}})};
  EXPECT_THAT(Fail(Optimize(product, verify + Words{"--tolerance", "0"})),
              HasSubstr("pass 'simplify-float-arithmetic' changes the results, first at node 'y'"));
  EXPECT_FALSE(std::filesystem::exists(out_));
  EXPECT_THAT(Succeed(Optimize(product, verify)), HasSubstr("Verified 1 output"));
  EXPECT_THAT(Succeed(Optimize(product, verify + Words{"--strict-math"})),
              HasSubstr("the largest difference is 0\n"));
}

TEST_F(Deployment, EachSignatureIsVerified) {
  EXPECT_THAT(Succeed({"optimize", SampleModel("module"), "-o", scratch_.Path("out"), "--verify"}),
              AllOf(HasSubstr("of count"), HasSubstr("of serving_default")));
}

}  // namespace
}  // namespace planish
