// A compiled file holds one copy of each weight, and its sessions derive what their code reads.

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "core/memory.h"
#include "tests/api/cli/command.h"
#include "tests/api/cpp/support.h"
#include "tests/support/resident_memory.h"

namespace planish::v1 {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kImage = 12;
constexpr int64_t kChannels = 64;
constexpr int64_t kPixels = (kImage - 2) * (kImage - 2);
// No panel's width divides it.
constexpr int64_t kClasses = 333;
constexpr int64_t kWeightBytes = 4 * (9 * kChannels * kChannels + kPixels * kChannels * kClasses);

// Small whole numbers, whose sums are exact in any order.
std::vector<float> Pattern(int64_t size) {
  std::vector<float> values(size);
  for (int64_t i = 0; i < size; ++i) values[i] = static_cast<float>((i * i / 7 + i / 5) % 3 - 1);
  return values;
}

// A convolution that has a fast algorithm, and then a dense layer.
class CompiledWeights : public CommandTest {
 protected:
  CompiledWeights() { setenv("TMPDIR", scratch_.Path("").c_str(), /*replace=*/1); }

  std::string Compile(const Words& flags) const {
    GraphBuilder graph;
    const std::string maps =
        graph.Add("Conv2D",
                  {graph.Placeholder("x", DType::kFloat32, {-1, kImage, kImage, kChannels}),
                   graph.Constant(Tensor({3, 3, kChannels, kChannels}, filter_))},
                  {{"strides", std::vector<int64_t>{1, 1, 1, 1}}, {"padding", "VALID"}});
    const std::vector<int64_t> rows = {-1, kPixels * kChannels};
    graph.Add("MatMul",
              {graph.Add("Reshape", {maps, graph.Constant(Tensor({2}, rows))}),
               graph.Constant(Tensor({kPixels * kChannels, kClasses}, dense_))},
              {}, "y");
    const std::string model = scratch_.Write("model.pb", Must(Must(graph.Build()).ToGraphDef()));
    Succeed(Words{"compile", model, "-o", scratch_.Path("model.planish")} + flags);
    return scratch_.Path("model.planish");
  }

  std::vector<float> Expected(const std::vector<float>& x, int64_t batch) const {
    std::vector<float> y(batch * kClasses);
    for (int64_t i = 0; i < batch * kPixels * kChannels; ++i) {
      const int64_t image = i / kChannels / kPixels;
      const int64_t pixel = i / kChannels % kPixels;
      const int64_t corner =
          (image * kImage + pixel / (kImage - 2)) * kImage + pixel % (kImage - 2);
      float sum = 0;
      for (int64_t k = 0; k < 9 * kChannels; ++k) {
        const int64_t tap = k / kChannels;
        sum += x[(corner + tap / 3 * kImage + tap % 3) * kChannels + k % kChannels] *
               filter_[k * kChannels + i % kChannels];
      }
      for (int64_t j = 0; j < kClasses; ++j)
        y[image * kClasses + j] += sum * dense_[i % (kPixels * kChannels) * kClasses + j];
    }
    return y;
  }

  void ExpectRuns(const Session& session, int64_t batch) const {
    const std::vector<float> x = Pattern(batch * kImage * kImage * kChannels);
    const Tensor feed({batch, kImage, kImage, kChannels}, x);
    EXPECT_EQ(ValuesOf(Must(session.Run({{"x", feed}}, {"y"}))[0]), Expected(x, batch));
  }

  static double Copies(auto bytes) { return static_cast<double>(bytes) / kWeightBytes; }
  double Held() const {
    return Copies(LiveBufferBytes() - bytes_before_ + ResidentBytesOfWeightFiles());
  }

  const std::vector<float> filter_ = Pattern(9 * kChannels * kChannels);
  const std::vector<float> dense_ = Pattern(kPixels * kChannels * kClasses);
  const int64_t bytes_before_ = LiveBufferBytes();
};

TEST_F(CompiledWeights, TheFileAndAllItsSessionsHoldOneCopy) {
  const std::string path = Compile({"--shape", "x=4,12,12,64"});
  EXPECT_LT(Copies(std::filesystem::file_size(path)), 1.015);
  const Model model = Must(Model::LoadCompiled(path));
  const Session sessions[] = {Must(Session::Create(model)), Must(Session::Create(model))};
  for (const Session& session : sessions) {
    // On the code of its own shape, and on that for any batch.
    for (const int64_t batch : {4, 3}) ExpectRuns(session, batch);
    EXPECT_EQ(session.stored_clusters(), 2);
  }
  EXPECT_LT(Held(), 1.5);
}

TEST_F(CompiledWeights, EachTargetPacksForItself) {
  const std::string path = Compile({"--target", "x86-64-v3,armv8-a"});
  EXPECT_LT(Copies(std::filesystem::file_size(path)), 1.05);
  const Session session = Must(Session::Create(Must(Model::LoadCompiled(path))));
  ExpectRuns(session, 1);
  EXPECT_EQ(session.stored_clusters(), 1);
}

TEST_F(CompiledWeights, APrepackedFileThatIsMappedNeedsNoCopy) {
  const std::string path = Compile({"--prepack"});
  EXPECT_GT(Copies(std::filesystem::file_size(path)), 2);
  const Session session = Must(Session::Create(Must(Model::LoadCompiled(path, {.mmap = true}))));
  ExpectRuns(session, 1);
  EXPECT_EQ(session.stored_clusters(), 1);
  EXPECT_LT(Held(), 0.1);
}

TEST_F(CompiledWeights, TheFileIsAWholeModel) {
  ExpectRuns(Must(Session::Create(Must(Model::Load(Compile({}))))), 2);
}

TEST_F(CompiledWeights, DamageToAWeightIsNoticed) {
  std::string bytes = ReadFile(Compile({})).value();
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_THAT(Fail({"inspect", scratch_.Write("bad.planish", bytes)}),
              HasSubstr("checksum is wrong"));
}

}  // namespace
}  // namespace planish::v1
