// --max-error and --samples.

#include <cmath>
#include <string>
#include <vector>

#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

Tensor Waves(const Dims& dims) {
  std::vector<float> values(Product(dims));
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i * i));
  return Tensor::Of<float>(Shape(dims), values);
}

std::string Pair(const std::string& name, int first, int second) {
  return NodeText(
      name, "Const", {},
      AttrText("dtype", "type: DT_INT32") +
          AttrText(
              "value",
              absl::StrCat("tensor { dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: [",
                           first, ", ", second, "] }")));
}

class MaxError : public CommandTest {
 protected:
  // y = x w + shift, with the layer in a function, whose nodes an export renames.
  std::string WriteModel(int batch) const {
    const std::string is_float = AttrText("T", "type: DT_FLOAT");
    return scratch_.Write(
        "model.pbtxt",
        absl::StrCat(
            PlaceholderText("x", "DT_FLOAT",
                            absl::StrCat("dim { size: ", batch, " } dim { size: 128 }")),
            PlaceholderText("shift", "DT_FLOAT", ""), Pair("dims", 128, 128), Pair("seed", 1, 2),
            NodeText("w", "StatelessRandomNormal", {"dims", "seed"}),
            NodeText("call", "Dense", {"x", "w"}),
            NodeText("y", "AddV2", {"call", "shift"}, is_float),
            "library { function { signature { name: 'Dense' input_arg { name: 'a' type: DT_FLOAT } "
            "input_arg { name: 'b' type: DT_FLOAT } output_arg { name: 'c' type: DT_FLOAT } } ",
            BodyText("layer", "MatMul", {"a", "b"}, is_float),
            "ret { key: 'c' value: 'layer:product:0' } } } versions { producer: 1000 }"));
  }

  Words Bound(const Tensor& x, const Tensor& shift = Tensor::Scalar(0.0F)) const {
    return {"--max-error", "0.05", "--samples",
            scratch_.Write("samples.npz", SerializeNpz({{"x", x}, {"shift", shift}}).value())};
  }

  std::string Report(const Words& arguments) const {
    EXPECT_THAT(Remarks(arguments), HasSubstr("Measuring each layer: 100%\n"));
    return ReadFile(scratch_.Path("stdout")).value();
  }

  Words Bench(int batch = -1) const { return {"bench", WriteModel(batch), "--seconds", "0.001"}; }
};

TEST_F(MaxError, ReportsEachLayer) {
  const Words arguments = Bench() + Bound(Waves({32, 128}));
  EXPECT_THAT(Report(arguments), ContainsRegex("int8 +[0-9.]+e-0[23] +75.0% +call/layer\n"));
  EXPECT_THAT(Report(arguments + Words{"--json"}),
              AllOf(HasSubstr(R"("name": "call/layer")"), HasSubstr(R"("precision": "int8")"),
                    HasSubstr(R"("held_out_samples": 16)")));
}

TEST_F(MaxError, ACompiledFileRunsTheChoiceFromItsOwnCode) {
  const std::string model = WriteModel(-1);
  const std::string file = scratch_.Path("model.planish");
  const Words inputs = {"--inputs",
                        WriteInputs({{"x", Waves({2, 128})}, {"shift", Tensor::Scalar(1.0F)}})};
  const Words bound = Bound(Waves({8, 128}));
  EXPECT_THAT(Report(Words{"compile", model, "-o", file} + inputs + bound), HasSubstr("int8"));

  const Words compiled = Words{file, "--compiled"} + inputs;
  EXPECT_THAT(Succeed(Words{"run", "--json"} + compiled), HasSubstr(R"("stored_clusters": 1)"));
  EXPECT_EQ(Outputs(compiled), Outputs(Words{model, "--precision", "int8"} + inputs));
  EXPECT_NE(Outputs(compiled), Outputs(Words{model, "--precision", "int16"} + inputs));
  EXPECT_THAT(Fail(Words{"run"} + compiled + bound),
              HasSubstr("--max-error: a compiled file runs"));
}

TEST_F(MaxError, SamplesFillAFixedBatchOrAreWholeValues) {
  EXPECT_THAT(Report(Bench(3) + Bound(Waves({13, 128}))), HasSubstr("on 6 held-out"));
  EXPECT_THAT(Report(Bench(3) + Bound(Waves({10, 3, 128}), Waves({10}))),
              HasSubstr("on 5 held-out"));
}

TEST_F(MaxError, RefusesSamplesThatDoNotFit) {
  EXPECT_THAT(Fail(Bench() + Bound(Waves({7, 128}))),
              HasSubstr("--samples: it takes at least 8 samples to hold half of them out, not 7"));
  EXPECT_THAT(Fail(Bench() + Bound(Waves({0, 128}))), HasSubstr("not 0"));
  EXPECT_THAT(Fail(Bench(6) + Bound(Waves({11, 128}))), HasSubstr("at least 12 samples"));
  EXPECT_THAT(Fail(Bench() + Bound(Waves({8, 128}), Waves({9}))),
              HasSubstr("'x' has 8 samples, but 'shift' has 9"));
  EXPECT_THAT(Fail(Bench() + Bound(Waves({8, 100}))),
              HasSubstr("samples.npz: input 'x': it has shape"));
  EXPECT_THAT(Fail(Bench() + Bound(Waves({8, 128}), Tensor::Scalar(std::nanf("")))),
              HasSubstr("no output that is a finite number"));
  EXPECT_THAT(Fail(Bench() + Words{"--fetch", "dims"} + Bound(Waves({8, 128}))),
              HasSubstr("--max-error: no output is a float"));
}

}  // namespace
}  // namespace planish
