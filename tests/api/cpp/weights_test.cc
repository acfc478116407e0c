// A session holds one copy of a model's weights.

#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "core/memory.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "gmock/gmock.h"
#include "tests/api/cpp/support.h"
#include "tests/support/resident_memory.h"
#include "tests/support/scratch_folder.h"

namespace planish::v1 {
namespace {

constexpr int64_t kWidth = 1024;
constexpr int kLayers = 3;
constexpr int64_t kWeightBytes = kLayers * kWidth * kWidth * 4;

// It moves element i to i + 1, and so does each layer.
std::vector<float> Rotation(int64_t width, float scale) {
  std::vector<float> matrix(width * width);
  for (int64_t i = 0; i < width; ++i) matrix[i * width + (i + 1) % width] = scale;
  return matrix;
}

class WeightsTest : public testing::Test {
 protected:
  WeightsTest() { setenv("TMPDIR", folder_.Path("").c_str(), /*replace=*/1); }

  // Layer "h0" has a scale of 1, "h1" of 2, and so on.
  std::string WriteFrozen(int64_t width = kWidth, bool needs_folding = false) const {
    GraphBuilder graph;
    std::string x = graph.Placeholder("x", DType::kFloat32, {-1, width});
    for (int i = 0; i < kLayers; ++i) {
      const auto scale = static_cast<float>(needs_folding ? -i - 1 : i + 1);
      std::string weights = graph.Constant(Tensor({width, width}, Rotation(width, scale)));
      if (needs_folding) weights = graph.Add("Abs", {weights});
      x = graph.Add("Relu", {graph.Add("MatMul", {x, weights})}, {}, "h" + std::to_string(i));
    }
    return folder_.Write("model.pb", Must(Must(graph.Build()).ToGraphDef()));
  }

  // The same as a training graph, with variables.
  Model LoadWithCheckpoint() const {
    GraphBuilder graph;
    std::map<std::string, planish::Tensor> values;
    std::string x = graph.Placeholder("x", DType::kFloat32, {-1, kWidth});
    for (int i = 0; i < kLayers; ++i) {
      const std::string name = "w" + std::to_string(i);
      values[name] =
          planish::Tensor::Of<float>({kWidth, kWidth}, Rotation(kWidth, static_cast<float>(i + 1)));
      graph.Add("VariableV2", {}, {{"dtype", DType::kFloat32}, {"shape", Shape{kWidth, kWidth}}},
                name);
      x = graph.Add("Relu", {graph.Add("MatMul", {x, name})}, {}, "h" + std::to_string(i));
    }
    graph.Add("AssignAdd", {"w0", "w0"}, {}, "double");
    EXPECT_EQ(WriteCheckpoint(values, folder_.Path("weights")), absl::OkStatus());
    return Must(Model::Load(folder_.Write("model.pb", Must(Must(graph.Build()).ToGraphDef())),
                            {.checkpoint = folder_.Path("weights")}));
  }

  static void ExpectRuns(const Session& session, int64_t rows, int layer = kLayers - 1,
                         float more_scale = 1) {
    std::vector<float> x(rows * kWidth);
    x[0] = 1;
    const std::vector<float> y = ValuesOf(
        Must(session.Run({{"x", Tensor({rows, kWidth}, x)}}, {"h" + std::to_string(layer)}))[0]);
    float scale = more_scale;
    for (int i = 0; i <= layer; ++i) scale *= static_cast<float>(i + 1);
    EXPECT_NEAR(y[layer + 1], scale, 1e-4);
    EXPECT_NEAR(y[0], 0, 1e-4);
  }

  // As a share of the float32 weights.
  double Held() const {
    const int64_t bytes = LiveBufferBytes() - bytes_before_ + ResidentBytesOfWeightFiles();
    return static_cast<double>(bytes) / kWeightBytes;
  }

  const ScratchFolder folder_;
  const int64_t bytes_before_ = LiveBufferBytes();
};

Options Int8() {
  Options options;
  options.precision = Precision::kInt8;
  return options;
}

TEST_F(WeightsTest, AnInt8SessionHoldsAQuarterOfAFrozenGraph) {
  const Session session = Must(Session::Create(Must(Model::Load(WriteFrozen())), Int8()));
  ExpectRuns(session, 1);
  ExpectRuns(session, 30);
  EXPECT_EQ(BytesOfWeightFiles(), kWeightBytes);
  EXPECT_LT(Held(), 0.3);
}

TEST_F(WeightsTest, AnInt8SessionHoldsAQuarterOfACheckpoint) {
  const Session session = Must(Session::Create(LoadWithCheckpoint(), Int8()));
  ExpectRuns(session, 1);
  EXPECT_LT(Held(), 0.3);
}

TEST_F(WeightsTest, ShapesFetchesAndSessionsShareOneCopyOfFoldedWeights) {
  const Model model = Must(Model::Load(WriteFrozen(kWidth, /*needs_folding=*/true)));
  const Session sessions[] = {Must(Session::Create(model)), Must(Session::Create(model))};
  for (const Session& session : sessions) {
    for (const int64_t rows : {1, 2, 8, 9}) ExpectRuns(session, rows);
    ExpectRuns(session, 1, /*layer=*/1);
  }
  EXPECT_LT(Held(), 1.1);
}

TEST_F(WeightsTest, AVariableCanStillBeWritten) {
  const Model model = LoadWithCheckpoint();
  const Session session = Must(Session::Create(model));
  ExpectRuns(session, 1);
  Must(session.Run({}, {"double"}));
  ExpectRuns(session, 1, kLayers - 1, /*more_scale=*/2);
  ExpectRuns(Must(Session::Create(model)), 1);
}

TEST_F(WeightsTest, TheModelsOwnFileMayChange) {
  const std::string path = WriteFrozen();
  const Model model = Must(Model::Load(path));
  std::ofstream(path, std::ios::trunc) << "other contents";
  ExpectRuns(Must(Session::Create(model)), 1);
}

TEST_F(WeightsTest, ASmallModelStaysOffTheDisk) {
  const Session session = Must(Session::Create(Must(Model::Load(WriteFrozen(256, true)))));
  Must(session.Run({{"x", Tensor({1, 256}, std::vector<float>(256))}}, {"h2"}));
  EXPECT_EQ(BytesOfWeightFiles(), 0);
}

}  // namespace
}  // namespace planish::v1
