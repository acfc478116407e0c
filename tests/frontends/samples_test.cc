// Small ONNX models and JAX exports, with the answers of ONNX Runtime and JAX. The scripts
// onnx/make_samples.py and jax/make_samples.py write them.

#include <filesystem>

#include "core/file.h"
#include "formats/numpy/numpy.h"
#include "frontends/load_model.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

std::vector<std::string> Samples() {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator("tests/frontends/samples")) {
    if (entry.path().extension() != ".npz") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

class SampleTest : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(All, SampleTest, testing::ValuesIn(Samples()));

// The names of the outputs start with y.
TEST_P(SampleTest, GivesItsFrameworksAnswers) {
  ASSERT_OK_AND_ASSIGN(LoadedModel loaded, LoadModel(GetParam(), BuiltinOps()));
  ASSERT_OK_AND_ASSIGN(const std::vector<NamedTensor> arrays, ReadNumpy(GetParam() + ".npz"));
  std::vector<NamedTensor> feeds;
  std::vector<std::string> fetches;
  std::vector<Tensor> expected;
  for (const auto& [name, value] : arrays) {
    if (name[0] != 'y') {
      feeds.emplace_back(name, value);
      continue;
    }
    fetches.push_back(name);
    expected.push_back(value);
  }
  Session session(std::move(loaded.model.module), {OptimizerOptions::Best(), 2}, MakeJitCompiler());
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results, session.Run(feeds, fetches));
  for (size_t i = 0; i < results.size(); ++i)
    EXPECT_TRUE(TensorsMatch(results[i], expected[i], Tolerance{1e-4, 1e-4})) << fetches[i];
}

TEST_P(SampleTest, IsRefusedOnceItIsCutShort) {
  ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(GetParam()));
  EXPECT_FALSE(ParseModel(bytes.substr(0, bytes.size() * 2 / 3), BuiltinOps()).ok());
}

}  // namespace
}  // namespace planish
