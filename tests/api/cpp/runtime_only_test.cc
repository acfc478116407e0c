// The library without LLVM, on files that the program compiled.

#include "formats/planish/container.h"
#include "tests/api/cli/command.h"
#include "tests/api/cpp/support.h"

namespace planish::v1 {
namespace {

class RuntimeOnly : public CommandTest {
 protected:
  std::string Compile(const Words& flags) const {
    const std::string path = scratch_.Path("digits.planish");
    Succeed(Words{"compile", "examples/digits/model.pb", "-o", path} + flags);
    return path;
  }

  // Returns how many more clusters ran on the file's code.
  static int Classify(const Session& session, int64_t count) {
    const planish::Tensor images = ReadNumpy("examples/digits/inputs.npz")->at(0).second;
    const planish::Tensor expected = ReadNumpy("examples/digits/expected.npz")->at(0).second;
    const int before = session.stored_clusters();
    const std::vector<Tensor> got = Must(session.Run(
        {{"images", Tensor::Borrow({count, 8, 8, 1}, images.data<float>())}}, {"probabilities"}));
    EXPECT_THAT(ValuesOf(got[0]), testing::Pointwise(testing::FloatNear(1e-5),
                                                     expected.values<float>().first(10 * count)));
    return session.stored_clusters() - before;
  }

  static Session Start(const std::string& path) {
    return Must(Session::Create(Must(Model::LoadCompiled(path))));
  }
};

TEST_F(RuntimeOnly, HasCodeForEveryDeclaredShapeAndOneClusterForTheRest) {
  Words flags;
  for (int count = 1; count <= 5; ++count)
    flags.push_back("--shape=images=" + std::to_string(count) + ",8,8,1");
  const Session session = Start(Compile(flags));
  for (const int count : {7, 5, 4, 3, 6, 2, 1})
    EXPECT_EQ(Classify(session, count), count != 6) << count;
}

TEST_F(RuntimeOnly, RunsNoCodeOfAPlainModel) {
  EXPECT_EQ(Classify(Must(Session::Create(Must(Model::Load(Compile({}))))), 1), 0);
}

TEST_F(RuntimeOnly, PicksATargetThatRunsHere) {
  EXPECT_EQ(Classify(Start(Compile({"--target", "armv8-a,x86-64-v3"})), 1), 1);
#if defined(__x86_64__)
  EXPECT_EQ(Classify(Start(Compile({"--target", "armv8-a"})), 1), 0);
#endif
}

TEST_F(RuntimeOnly, IgnoresTheCodeOfAnotherRelease) {
  Container container = *ParseContainer(*SharedBytes::Map(Compile({})));
  container.code[0].release = "0.0.1+1";
  container.code[0].contents = "nothing that this release could read";
  EXPECT_EQ(Classify(Start(scratch_.Write("old.planish", *SerializeContainer(container))), 1), 0);
}

}  // namespace
}  // namespace planish::v1
