// Pinned values and shapes, in sessions and in optimized models.

#include "tests/api/cli/command.h"
#include "tests/api/cpp/support.h"

namespace planish::v1 {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::StartsWith;

Options Pinning(const std::string& name, const Tensor& value) { return {.pin = {{name, value}}}; }

std::vector<float> AnswerOf(const Session& session) {
  return ValuesOf(Must(session.Call("serving_default", {})).at("y"));
}

TEST(Pins, ChangeASessionAndNotItsModel) {
  const Model model = Must(Model::Load(SampleModel("module")));
  const Session pinned = Must(Session::Create(model, Pinning("scale", Tensor({}, std::vector{1}))));
  const Tensor x({1, 2}, std::vector{1.0F, 0.0F});
  EXPECT_THAT(ValuesOf(Must(pinned.Call("serving_default", {{"x", x}})).at("y")),
              ElementsAre(-1, -0.75, -0.5, -0.25));
  EXPECT_THAT(ErrorOf(pinned.Call("serving_default", {{"x", x}, {"scale", x}})),
              HasSubstr("has no input 'scale'; it has x"));
  const Session plain = Must(Session::Create(model));
  EXPECT_THAT(ValuesOf(Must(plain.Call("serving_default", {{"x", x}})).at("y")),
              ElementsAre(-2, -1.5, -1, -0.5));
}

TEST(Pins, AreCopied) {
  float x[] = {1, 2};
  const Session session = Must(Session::Create(Affine(), Pinning("x", Tensor::Borrow({2}, x))));
  x[0] = 100;
  EXPECT_THAT(AnswerOf(session), ElementsAre(3, 5));
}

TEST(Pins, ShareNoCacheEntry) {
  const ScratchFolder scratch;
  for (const float x : {1.0F, 2.0F, 1.0F}) {
    Options options = Pinning("x", Floats({x}));
    options.cache = scratch.Path("cache");
    EXPECT_THAT(AnswerOf(Must(Session::Create(Affine(), options))), ElementsAre(2 * x + 1));
  }
}

TEST(Pins, ShowInAnOptimizedModelWhichMayNotReplaceTheOriginal) {
  const ScratchFolder scratch;
  const std::string path = scratch.CopyFolder(SampleModel("module"), "module");
  Options options = Pinning("scale", Tensor({}, std::vector{1.0}));
  options.shape = {{"x", {3, -1}}};
  const Model optimized = Must(Must(Model::Load(path)).Optimize({}, options));
  const Signature& signature = optimized.signatures().at("serving_default");
  ASSERT_THAT(signature.inputs, ElementsAre(Key("x")));
  EXPECT_EQ(signature.inputs.at("x").shape, Shape({3, 2}));
  EXPECT_THAT(Must(optimized.Optimize()).Save(path).message(), HasSubstr("it holds the original"));
}

TEST(Pins, ThatDoNotFitAreNamed) {
  const auto error_of = [](const Options& options) {
    return ErrorOf(Session::Create(Affine(), options));
  };
  EXPECT_THAT(error_of(Pinning("z", Floats({1}))),
              AllOf(StartsWith("Options::pin z: "), HasSubstr("no input or node 'z'")));
  EXPECT_THAT(error_of(Pinning("x", Tensor({1, 1}, std::vector{1.0F}))),
              HasSubstr("the value is float32[1,1], but the model takes float32[?]"));
  EXPECT_THAT(error_of(Pinning("x", Tensor())), StartsWith("Options::pin: 'x': "));
  EXPECT_THAT(error_of({.shape = {{"x", {2, 2}}}}), StartsWith("Options::shape x=[2,2]: "));
  EXPECT_THAT(error_of({.shape = {{"x", {-2}}}}), StartsWith("Options::shape: 'x': "));
  EXPECT_THAT(error_of({.jit = static_cast<JitLevel>(7)}), StartsWith("Options::jit: '7' is not"));
}

}  // namespace
}  // namespace planish::v1
