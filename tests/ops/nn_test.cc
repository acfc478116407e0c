// What golden cases can't say of the layers: errors where TensorFlow crashes or has no CPU kernel.

#include <algorithm>
#include <string>
#include <vector>

#include "core/status.h"
#include "ops/lower.h"
#include "tests/ops/golden_case.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

Tensor Zeros(const Shape& shape) {
  Tensor zeros = Tensor::Allocate(DType::kFloat32, shape).value();
  std::fill_n(zeros.mutable_data<float>(), zeros.size(), 0);
  return zeros;
}

Attr Ints(DimSpan values) { return Attr::ListOf(values); }

absl::Status Evaluate(std::string op, std::vector<Tensor> inputs, AttrMap attrs = {}) {
  ThreadPool pool(1);
  return GoldenCase{{}, std::move(op), std::move(attrs), std::move(inputs)}.Evaluate(pool).status();
}

TEST(NnTest, BlockLstmTakesNoMoreStepsThanItHas) {
  const auto run = [](int64_t steps) {
    const Tensor state = Zeros({1, 1});
    const Tensor peephole = Zeros({1});
    return Evaluate("BlockLSTM", {Tensor::Scalar(steps), Zeros({2, 1, 1}), state, state,
                                  Zeros({2, 4}), peephole, peephole, peephole, Zeros({4})});
  };
  EXPECT_OK(run(2));
  EXPECT_ERROR(run(3), "3 steps of a sequence of 2");
  EXPECT_ERROR(run(-1), "-1 steps");
}

// One unit on one input: each pass of the first layer has 16 parameters.
absl::Status RunCudnn(int64_t passes, int64_t params, AttrMap attrs, int64_t steps = 2) {
  const Tensor state = attrs.Find("time_major") ? Zeros({2, passes, 1}) : Zeros({passes, 2, 1});
  return Evaluate(
      "CudnnRNNV3",
      {Zeros({steps, 2, 1}), state, state, Zeros({params}), Tensor::Vector<int>({2, 1})},
      std::move(attrs));
}

TEST(NnTest, CudnnChecksItsSizes) {
  EXPECT_OK(RunCudnn(2, 32, {}));
  EXPECT_ERROR(RunCudnn(2, 31, {}), "params must have shape [32]");
  EXPECT_ERROR(RunCudnn(0, 0, {}), "input_h");
  EXPECT_ERROR(RunCudnn(1, 16, {{"direction", "bidirectional"}}), "input_h");
  EXPECT_ERROR(RunCudnn(1, 16, {}, /*steps=*/0), "0 steps");
}

TEST(NnTest, CudnnNamesWhatItCannotDo) {
  EXPECT_ERROR(RunCudnn(1, 16, {{"rnn_mode", "lstn"}}), "lstn");
  EXPECT_ERROR(RunCudnn(1, 16, {{"direction", "up"}}), "direction 'up'");
  EXPECT_ERROR(RunCudnn(1, 16, {{"input_mode", "skip_input"}}), "skip_input");
  EXPECT_ERROR(RunCudnn(1, 16, {{"input_mode", "auto_select"}}), "auto_select");
  EXPECT_ERROR(RunCudnn(1, 16, {{"num_proj", 1}}), "num_proj");
  EXPECT_ERROR(RunCudnn(2, 32, {{"dropout", 0.5F}}), "dropout");
  EXPECT_ERROR(RunCudnn(2, 32, {{"time_major", false}}), "time_major");
}

TEST(NnTest, ArgmaxMustLieInTheImage) {
  const auto run = [](int64_t argmax) {
    const Attr pair = Ints({1, 1, 2, 1});
    return Evaluate(
        "MaxPoolGradWithArgmax",
        {Zeros({1, 1, 2, 1}), Zeros({1, 1, 1, 1}), Tensor::Of<int64_t>({1, 1, 1, 1}, {argmax})},
        {{"ksize", pair}, {"strides", pair}, {"padding", "VALID"}});
  };
  EXPECT_OK(run(1));
  EXPECT_ERROR(run(2), "argmax 2");
  EXPECT_ERROR(run(-1), "argmax -1");
}

TEST(NnTest, FusedConvolutionRefusesAnotherLayoutOfItsFilter) {
  const Tensor one = Zeros({1, 1, 1, 1});
  EXPECT_ERROR(
      Evaluate("_FusedConv2D", {one, one},
               {{"strides", Ints({1, 1, 1, 1})}, {"padding", "SAME"}, {"filter_format", "OIHW"}}),
      "filter_format");
}

TEST(NnTest, VastTransposedConvolutionNeitherRunsNorCompiles) {
  constexpr int kVast = 1 << 30;
  const Tensor one = Zeros({1, 1, 1, 1});
  const GoldenCase vast{{},
                        "Conv2DBackpropInput",
                        {{"strides", Ints({1, kVast, kVast, 1})}, {"padding", "SAME"}},
                        {Tensor::Vector<int>({1, kVast, kVast, 1}), one, one}};
  ThreadPool pool(1);
  EXPECT_EQ(vast.Evaluate(pool).status().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_ERROR(LowerGraph(vast.Build(InputForm::kParameters)->module.main), "tensor_bytes");
}

}  // namespace
}  // namespace planish
