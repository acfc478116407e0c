#include "planish/custom_op.h"

#include "gmock/gmock.h"
#include "tests/api/cpp/support.h"

namespace planish::v1 {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

CustomOp Scale() {
  return {.signature = "Scale(x: float32) -> (y: float32) {factor: float = 2}",
          .shapes = [](const Attrs&, const std::vector<Shape>& inputs) { return inputs; },
          .compute =
              [](OpCall& call) {
                const auto factor = static_cast<float>(std::get<double>(call.attrs().at("factor")));
                call.ParallelFor(call.input_size(0), 1, [&](int64_t begin, int64_t end) {
                  for (int64_t i = begin; i < end; ++i)
                    call.output<float>(0)[i] = factor * call.input<float>(0)[i];
                });
                return Status();
              }};
}

// The model goes through a GraphDef, as a user's would.
Result<std::vector<Tensor>> RunBetweenNegations(const CustomOp& op, const Attrs& attrs = {}) {
  GraphBuilder graph({op});
  const std::string x = graph.Add("Neg", {graph.Placeholder("x", DType::kFloat32, {-1})});
  graph.Add("Neg", {graph.Add("Scale", {x}, attrs, "custom")}, {}, "y");
  const Model model =
      Must(Model::Parse(Must(Must(graph.Build()).ToGraphDef()), {.custom_ops = {op}}));
  return Must(Session::Create(model)).Run({{"x", Floats({1, 2})}}, {"y"});
}

TEST(CustomOp, RunsWithItsAttributes) {
  EXPECT_THAT(ValuesOf(Must(RunBetweenNegations(Scale()))[0]), ElementsAre(2, 4));
  EXPECT_THAT(ValuesOf(Must(RunBetweenNegations(Scale(), {{"factor", 0.5}}))[0]),
              ElementsAre(0.5, 1));
}

TEST(CustomOp, MayChooseItsShapesAsItRuns) {
  CustomOp op = Scale();
  op.shapes = nullptr;
  EXPECT_THAT(
      ErrorOf(RunBetweenNegations({op.signature, nullptr, [](OpCall&) { return Status(); }})),
      HasSubstr("left an output unallocated"));
  op.compute = [](OpCall& call) {
    Status status = call.AllocateOutput(0, {1});
    if (status.ok()) *call.output<float>(0) = call.input<float>(0)[1];
    return status;
  };
  EXPECT_THAT(ValuesOf(Must(RunBetweenNegations(op))[0]), ElementsAre(2));
}

TEST(CustomOp, ItsFailuresNameItsNode) {
  CustomOp op = Scale();
  op.compute = [](OpCall&) { return Status(Code::kOutOfRange, "too far"); };
  EXPECT_THAT(ErrorOf(RunBetweenNegations(op)), HasSubstr("'custom' (Scale): too far"));
  op.compute = [](OpCall& call) -> Status {
    call.ParallelFor(64, 1e6, [](int64_t, int64_t) { throw std::runtime_error("oops"); });
    return {};
  };
  EXPECT_THAT(ErrorOf(RunBetweenNegations(op)), HasSubstr("'custom' (Scale): it threw: oops"));
  op.shapes = [](const Attrs&, const std::vector<Shape>&) { return std::vector<Shape>(); };
  EXPECT_THAT(ErrorOf(RunBetweenNegations(op)), HasSubstr("gave 0 for 1 outputs"));
}

// x / y, where y may not be zero.
CustomOp Quotient() {
  return {.signature = "Quotient(x: float32, y: float32) -> (z: float32)",
          .compute =
              [](OpCall& call) {
                if (call.input_shape(0) != call.input_shape(1))
                  return Status(Code::kInternal, "shapes");
                for (int64_t i = 0; i < call.input_size(1); ++i) {
                  if (call.input<float>(1)[i] == 0) return Status(Code::kOutOfRange, "zero");
                  call.output<float>(0)[i] = call.input<float>(0)[i] / call.input<float>(1)[i];
                }
                return Status();
              },
          .is_elementwise = true};
}

TEST(CustomOp, AnElementwiseOneBroadcastsAndLetsTransposesCancel) {
  GraphBuilder graph({Quotient()});
  const std::string swap = graph.Constant(Tensor({2}, std::vector{1, 0}));
  const std::string x = graph.Placeholder("x", DType::kFloat32, {2, -1});
  const std::string quotient =
      graph.Add("Quotient", {graph.Constant(Floats({6, 20})), graph.Add("Transpose", {x, swap})},
                {}, "custom");
  graph.Add("Transpose", {quotient, swap}, {}, "y");
  const Model optimized = Must(Must(graph.Build()).Optimize());
  EXPECT_THAT(Must(optimized.ToGraphDef()), testing::Not(HasSubstr("Transpose")));

  const auto run = [&](std::vector<float> values) {
    return Must(Session::Create(Must(graph.Build())))
        .Run({{"x", Tensor({2, 3}, std::move(values))}}, {"y"});
  };
  EXPECT_THAT(ValuesOf(Must(run({1, 2, 3, 4, 5, 10}))[0]), ElementsAre(6, 3, 2, 5, 4, 2));
  EXPECT_THAT(ErrorOf(run({1, 2, 3, 4, 0, 10})), HasSubstr("'custom' (Quotient): zero"));
}

TEST(CustomOp, AnElementwiseOneMustBeAbleToKeepItsPromise) {
  const auto error_of = [](void (*change)(CustomOp&)) {
    CustomOp op = Quotient();
    change(op);
    return ErrorOf(GraphBuilder({op}).Build());
  };
  EXPECT_THAT(error_of([](CustomOp& op) { op.is_stateful = true; }), HasSubstr("nor be stateful"));
  EXPECT_THAT(error_of([](CustomOp& op) { op.shapes = Scale().shapes; }), HasSubstr("`shapes`"));
  EXPECT_THAT(error_of([](CustomOp& op) { op.signature = "Two(x: T) -> (y: T, z: T)"; }),
              HasSubstr("exactly one output"));
  EXPECT_THAT(error_of([](CustomOp& op) { op.signature = "None() -> (y: float32)"; }),
              HasSubstr("at least one input"));
}

TEST(CustomOp, MustBeWellFormed) {
  for (const char* signature : {"Scale(x", "Neg(x: T) -> (y: T)"}) {
    EXPECT_THAT(ErrorOf(GraphBuilder({{signature, nullptr, Scale().compute}}).Build()),
                HasSubstr("a custom op"));
  }
}

}  // namespace
}  // namespace planish::v1
