// What golden cases can't say of the array ops: how much a shape rule knows, and what happens where
// TensorFlow aborts, has no kernel or promises nothing.

#include <string>
#include <vector>

#include "graph/text/attr_syntax.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "ops/evaluate.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::HasSubstr;

// The graph of one op. An input is a tensor or, if it has no elements, the type of a parameter.
Module GraphOf(const std::string& op, const std::vector<std::string>& inputs,
               const std::string& attrs) {
  std::string parameters;
  std::string constants;
  std::string names;
  for (size_t i = 0; i < inputs.size(); ++i) {
    absl::StrAppend(&names, i == 0 ? "%" : ", %", i);
    if (inputs[i].ends_with("]")) {
      absl::StrAppend(&parameters, parameters.empty() ? "%" : ", %", i, ": ", inputs[i]);
    } else {
      absl::StrAppend(&constants, "%", i, " = Const() {value = ", inputs[i], "}\n");
    }
  }
  return ParseModule(absl::StrCat("graph(", parameters, ") {", constants, "%op = ", op, "(", names,
                                  ") {", attrs, "} return }"),
                     BuiltinOps())
      .value();
}

// The first output's shape, or the error.
std::string Infer(const std::string& op, const std::vector<std::string>& inputs,
                  const std::string& attrs = "") {
  const Module module = GraphOf(op, inputs, attrs);
  const Node& node = *module.main.Operations().back();
  const absl::StatusOr<TypeVector> types = InferTypes(node, OperandsOf(node));
  return types.ok() ? types->front().shape.ToString() : std::string(types.status().message());
}

// The last output, or the error.
std::string Evaluate(const std::string& op, const std::vector<std::string>& inputs,
                     const std::string& attrs = "") {
  const Module module = GraphOf(op, inputs, attrs);
  const Node& node = *module.main.Operations().back();
  std::vector<const Tensor*> values;
  for (const Value* input : node.inputs()) values.push_back(input->constant());
  Tensor first;
  Tensor second;
  std::vector<Tensor*> outputs = {&first, &second};
  outputs.resize(node.num_outputs());
  NoCallees callees;
  ThreadPool pool(1);
  const absl::Status status = EvaluateNode(node, values, outputs, callees, {pool});
  return status.ok() ? PrintTensor(*outputs.back()) : std::string(status.message());
}

TEST(ArrayShapeTest, KnownDimensionsSurviveUnknownOnes) {
  const std::string x = "float32[?,4,6]";
  EXPECT_EQ(Infer("Shape", {x}), "[3]");
  EXPECT_EQ(Infer("Reshape", {"float32[*]", "int32[2]{-1, 8}"}), "[?,8]");
  EXPECT_EQ(Infer("Reshape", {x, "int32[2]"}), "[?,?]");
  EXPECT_EQ(Infer("Squeeze", {x}, "squeeze_dims = [0]"), "[4,6]");
  EXPECT_EQ(Infer("EnsureShape", {x}, "shape = shape[2,?,?]"), "[2,4,6]");
  EXPECT_EQ(Infer("Transpose", {x, "int32[3]{2, 0, 1}"}), "[6,?,4]");
  EXPECT_EQ(Infer("Tile", {x, "int32[3]{2}"}), "[?,8,12]");
  EXPECT_EQ(Infer("Slice", {x, "int32[3]", "int32[3]{1, 2, -1}"}), "[1,2,?]");
  EXPECT_EQ(Infer("StridedSlice", {x, "int32[2]", "int32[2]", "int32[2]{1, 2}"},
                  "shrink_axis_mask = 1, begin_mask = 2, end_mask = 2"),
            "[2,6]");
  EXPECT_EQ(Infer("Split", {"int32[]{2}", x}, "num_split = 2"), "[?,4,3]");
  EXPECT_EQ(Infer("ConcatV2", {x, "float32[2,1,?]", "int32[]{1}"}), "[2,5,6]");
  EXPECT_EQ(Infer("Pad", {x, "int32[3,2]{1}"}), "[?,6,8]");
  EXPECT_EQ(Infer("SpaceToBatchND", {x, "int32[1]{2}", "int32[1,2]{1}"}), "[?,3,6]");
  EXPECT_EQ(Infer("GatherV2", {x, "int32[2,?]", "int32[]{1}"}, "batch_dims = 1"), "[2,?,6]");
  EXPECT_EQ(Infer("TopKV2", {x, "int32[]{2}"}), "[?,4,2]");
  EXPECT_EQ(Infer("Where", {x}), "[?,3]");
}

TEST(ArrayShapeTest, SizesThatOverflowAreErrors) {
  const std::string huge = "float32[4611686018427387904]";
  const std::string most = "9223372036854775807";
  const auto overflows = HasSubstr("overflows int64");
  EXPECT_THAT(Infer("ConcatV2", {huge, huge, "int32[]{0}"}), overflows);
  EXPECT_THAT(Infer("Pack", {huge, huge}), overflows);
  EXPECT_THAT(Infer("Tile", {huge, "int32[1]{4}"}), overflows);
  EXPECT_THAT(Infer("Pad", {huge, "int64[1,2]{" + most + "}"}), overflows);
  EXPECT_THAT(Infer("OneHot", {"int32[4611686018427387904]", "int32[]{4}", "bool[]", "bool[]"}),
              overflows);
  EXPECT_THAT(Infer("SpaceToBatchND", {"bool[1,1]", "int32[1]{7}", "int64[1,2]{" + most + "}"}),
              overflows);
  EXPECT_THAT(Infer("BatchToSpaceND", {"bool[0,4]", "int64[1]{" + most + "}", "int32[1,2]{1}"}),
              overflows);
  EXPECT_THAT(Infer("DepthToSpace", {"bool[1,2,2,0]"}, "block_size = " + most), overflows);
  EXPECT_THAT(Infer("Fill", {"int32[4611686018427387904]", "bool[]"}), HasSubstr("over the limit"));
  EXPECT_THAT(Infer("Range", {"int64[]{-" + most + "}", "int64[]{" + most + "}", "int64[]{1}"}),
              HasSubstr("fits in int64"));
  EXPECT_THAT(Evaluate("Fill", {"int32[2]{1000000}", "bool[]{true}"}), HasSubstr("over the limit"));
}

TEST(ArrayShapeTest, RejectsWhatTensorFlowsRegistryWould) {
  EXPECT_THAT(Infer("Reshape", {"bool[2]", "float32[1]{2}"}), HasSubstr("must hold integers"));
  EXPECT_THAT(Infer("Gather", {"bool[2]", "string[1]"}), HasSubstr("indices must be int16"));
  EXPECT_THAT(Infer("GatherNd", {"bool[2]", "int32[1]"}, R"(bad_indices_policy = "CLAMP")"),
              HasSubstr("not 'CLAMP'"));
  EXPECT_THAT(Infer("Pack", {}, "T = bool"), HasSubstr("nothing to pack"));
  EXPECT_THAT(Infer("ConcatV2", {"int32[]{0}"}, "T = bool"), HasSubstr("nothing to concatenate"));
  EXPECT_THAT(Infer("TopKV2", {"int8[40000]", "int32[]{1}"}, "index_type = int16"),
              HasSubstr("can't index"));
  EXPECT_THAT(Evaluate("Shape", {"bool[]{true}"}, "out_type = string"),
              HasSubstr("int32 or int64"));
}

TEST(ArrayKernelTest, TopKRanksNanFirst) {
  EXPECT_EQ(Evaluate("TopKV2", {"float32[5]{1, -nan, inf, nan, -inf}", "int32[]{4}"}),
            "int32[4]{1, 3, 2, 0}");
}

TEST(ArrayKernelTest, RangeSpansAWholeIntegerType) {
  EXPECT_EQ(
      Evaluate("Range", {"int32[]{2147483647}", "int32[]{-2147483648}", "int32[]{-2147483648}"}),
      "int32[2]{2147483647, -1}");
}

TEST(ArrayShapeTest, RangeTakesADenormalForZeroAsKernelsDo) {
  EXPECT_EQ(Infer("Range", {"float32[]{0}", "float32[]{1e-40}", "float32[]{1}"}), "[0]");
}

TEST(ArrayKernelTest, SpaceToBatchMovesStrings) {
  const std::string space = R"(string[1,3]{"a", "b", "c"})";
  const std::string batch = R"(string[2,2]{"", "b", "a", "c"})";
  EXPECT_EQ(Evaluate("SpaceToBatchND", {space, "int32[1]{2}", "int32[1,2]{1, 0}"}), batch);
  EXPECT_EQ(Evaluate("BatchToSpaceND", {batch, "int32[1]{2}", "int32[1,2]{1, 0}"}), space);
}

}  // namespace
}  // namespace planish
