#include "planish/session.h"

#include <atomic>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "core/memory.h"
#include "gmock/gmock.h"
#include "tests/api/cpp/support.h"
#include "tests/support/scratch_folder.h"

namespace {

std::atomic<int64_t> allocations = 0;

}  // namespace

// The library allocates through this, or else as a buffer.
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace planish::v1 {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Session, RunsASignatureWithItsDefaultsAndKeys) {
  const Session session = Must(Session::Create(Must(Model::Load(SampleModel("module")))));
  const float x[] = {1, 0};
  const auto outputs = Must(session.Call("serving_default", {{"x", Tensor::Borrow({1, 2}, x)}}));
  EXPECT_THAT(ValuesOf(outputs.at("y")), ElementsAre(-2, -1.5, -1, -0.5));
  EXPECT_EQ(outputs.at("best").data<float>(), nullptr);
  const auto fetches = Must(
      session.Run({{"x", Tensor::Borrow({1, 2}, x)}, {"scale", Tensor::Borrow({}, x)}}, {"y"}));
  EXPECT_THAT(ValuesOf(fetches[0]), ElementsAre(-1, -0.75, -0.5, -0.25));
  EXPECT_THAT(ErrorOf(session.Call("serve", {})),
              HasSubstr("the model has count, serving_default"));
  EXPECT_THAT(ErrorOf(session.Call("serving_default", {})), HasSubstr("needs input 'x'"));
  EXPECT_THAT(ErrorOf(session.Call("count", {{"x", Floats({})}})), HasSubstr("no input 'x'"));
}

TEST(Session, TakesStrings) {
  const Session session = Must(Session::Create(Must(Model::Load(SampleModel("tables")))));
  const Tensor words({3}, std::vector<std::string>{"pear", "fig", "apple"});
  EXPECT_THAT(ValuesOf(Must(session.Run({{"words", words}}, {"prices"}))[0]),
              ElementsAre(0.75, 2.5, 0));
}

TEST(Session, RefusesMalformedTensors) {
  const Session session = Must(Session::Create(Affine()));
  const auto error_of = [&](const Tensor& x) { return ErrorOf(session.Run({{"x", x}}, {"y"})); };
  EXPECT_THAT(error_of(Tensor({3}, std::vector{1.0F})), HasSubstr("float32[3], but has 1 values"));
  EXPECT_THAT(error_of(Tensor::Borrow<float>({3}, nullptr)), HasSubstr("null"));
  EXPECT_THAT(error_of(Tensor({-2}, std::vector{1.0F})), HasSubstr("a dimension is -2"));
  EXPECT_THAT(error_of(Tensor()), HasSubstr("feed 'x'"));
  EXPECT_THAT(error_of(Tensor({1}, std::vector{true})), HasSubstr("wrong dtype"));
}

TEST(Session, IsCancelledTracedAndProfiled) {
  const Session session = Must(Session::Create(Affine(), {.profiling_mode = "operations"}));
  const auto code_of = [&](const RunOptions& options) {
    return session.Run({{"x", Floats({1})}}, {"y"}, options).status().code();
  };
  const std::atomic<bool> stop = true;
  EXPECT_EQ(code_of({.cancel = &stop}), Code::kCancelled);
  EXPECT_EQ(code_of({.timeout_seconds = 0}), Code::kDeadlineExceeded);
  Trace trace;
  EXPECT_EQ(code_of({.trace = &trace}), Code::kOk);
  EXPECT_THAT(trace.chrome_json, HasSubstr("AddV2"));
  EXPECT_THAT(trace.run_metadata, HasSubstr("AddV2"));
  EXPECT_THAT(Must(session.TakeProfile()), HasSubstr("AddV2"));
}

TEST(Session, WorksOnTheHostsThreadsAndWaitsForNoneThatIsLate) {
  const std::vector<float> ones(1 << 20, 1);
  std::vector<std::jthread> helpers;
  std::vector<std::function<void()>> queue;
  const std::function<void(std::function<void()>)> schedulers[] = {
      [&](std::function<void()> task) { helpers.emplace_back(std::move(task)); },
      [&](std::function<void()> task) { queue.push_back(std::move(task)); }};
  for (const auto& schedule : schedulers) {
    const Session session =
        Must(Session::Create(Affine(), {.thread_pool = ThreadPool{3, schedule}}));
    EXPECT_THAT(ValuesOf(Must(session.Run({{"x", Floats(ones)}}, {"y"}))[0]), Each(3));
  }
  EXPECT_GE(helpers.size(), 2);
  EXPECT_GE(queue.size(), 2);
  for (const std::function<void()>& task : queue) task();
}

TEST(PreparedCall, AllocatesNothingAndOutlivesItsSession) {
  for (const JitLevel jit : {JitLevel::kOff, JitLevel::kOn2}) {
    const Model digits = Must(Model::Load("examples/digits/model.pb"));
    PreparedCall call = Must(Must(Session::Create(digits, {.jit = jit, .threads = 2}))
                                 .Prepare({{"images", {16, 8, 8, 1}}}, {"probabilities"}));
    EXPECT_EQ(call.outputs()[0].shape, Shape({16, 10}));
    const std::vector<float> images(16 * 64, 1);
    std::vector<float> probabilities(16 * 10);
    ASSERT_TRUE(call.Run({images.data()}, {probabilities.data()}).ok());
    TakePeakBufferBytes();
    const int64_t before = allocations;
    const bool is_ok = call.Run({images.data()}, {probabilities.data()}).ok();
    EXPECT_EQ(allocations - before, 0);
    EXPECT_EQ(TakePeakBufferBytes(), LiveBufferBytes());
    EXPECT_TRUE(is_ok);
    EXPECT_NEAR(std::accumulate(probabilities.begin(), probabilities.end(), 0.0), 16, 1e-4);
  }
}

TEST(PreparedCall, ChecksWhatItCan) {
  const Session session = Must(Session::Create(Affine()));
  EXPECT_THAT(ErrorOf(session.Prepare({{"x", {-1}}}, {"y"})),
              HasSubstr("feed 'x' has the wrong shape"));
  PreparedCall call = Must(session.Prepare({{"x", {1}}}, {"y"}));
  const float x = 3;
  float y = 0;
  EXPECT_THAT(call.Run({&x, &x}, {&y}).message(), HasSubstr("takes 1 inputs, not 2"));
  EXPECT_THAT(call.Run({&x}, {nullptr}).message(), HasSubstr("output 0 is null"));
  EXPECT_TRUE(call.Run({&x}, {&y}).ok());
  EXPECT_EQ(y, 7);
}

TEST(PreparedCall, ManyShareOneCopyOfTheWeights) {
  GraphBuilder graph;
  std::vector<float> weights(512 * 512);
  std::iota(weights.begin(), weights.end(), 0);
  graph.Add("MatMul",
            {graph.Placeholder("x", DType::kFloat32, {1, 512}),
             graph.Constant(Tensor({512, 512}, weights))},
            {}, "y");
  const Session session = Must(Session::Create(Must(graph.Build())));
  std::vector<PreparedCall> calls;
  calls.push_back(Must(session.Prepare({{"x", {1, 512}}}, {"y"})));
  const int64_t before = LiveBufferBytes();
  std::vector<float> x(512);
  x[0] = 1;
  for (int i = 0; i < 8; ++i) {
    std::vector<float> y(512);
    calls.push_back(Must(session.Prepare({{"x", {1, 512}}}, {"y"})));
    ASSERT_TRUE(calls.back().Run({x.data()}, {y.data()}).ok());
    EXPECT_EQ(y[511], 511);
  }
  EXPECT_LT(LiveBufferBytes() - before, weights.size());
}

}  // namespace
}  // namespace planish::v1
