// --limit and --allow-folder.

#include <filesystem>

#include "tests/api/cli/command.h"
#include "tests/support/graph_def_text.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

constexpr char kDigits[] = "examples/digits/model.pb";
const Words kRunDigits = {"run", kDigits, "--inputs", "examples/digits/inputs.npz"};
const Words kRunModule = {"run", SampleModel("module"), "--inputs",
                          SampleModel("answers/module.inputs.npz")};

std::string ConstText(const std::string& name, const std::string& dtype, const std::string& rest) {
  return NodeText(name, "Const", {},
                  AttrText("dtype", "type: " + dtype) +
                      AttrText("value", "tensor { dtype: " + dtype + " " + rest + " }"));
}

// y = f0(x), where each function calls the next twice. `last` has the body of the last.
std::string DoublingCalls(int depth, const std::string& last) {
  const auto function = [](int level, const std::string& body) {
    return absl::StrCat("function { signature { name: 'f", level,
                        "' input_arg { name: 'x' type: DT_FLOAT } "
                        "output_arg { name: 'y' type: DT_FLOAT } } ",
                        body, "}\n");
  };
  std::string text = NodeText("y", "f0", {"x"}) + "library { ";
  for (int level = 0; level < depth; ++level) {
    const std::string next = absl::StrCat("f", level + 1);
    text += function(level, BodyText("a", next, {"x"}) + BodyText("b", next, {"a:y:0"}) +
                                "ret { key: 'y' value: 'b:y:0' }");
  }
  return text + function(depth, last) + "}";
}

class Limits : public CommandTest {
 protected:
  void ExpectRefusal(const Words& command, const std::string& limit) const {
    Succeed(command);
    EXPECT_THAT(Fail(command + Words{"--limit", limit}), HasSubstr("over the limit " + limit));
  }
};

TEST_F(Limits, ARefusalNamesTheLimit) {
  for (const char* limit :
       {"file_bytes=100", "nodes=10", "rank=3", "tensor_bytes=100", "total_bytes=20000"}) {
    ExpectRefusal(kRunDigits, limit);
  }
  ExpectRefusal(kRunModule, "nesting=4");
  ExpectRefusal(kRunModule + Words{"--opt-level", "L0"}, "call_depth=1");
  const std::string splat =
      ConstText("c", "DT_FLOAT", "tensor_shape { dim { size: 1000 } } float_val: 1");
  ExpectRefusal({"run", scratch_.Write("splat", splat)}, "implied_bytes=3000");
  const std::string generic = absl::StrCat(
      ConstText("c", "DT_FLOAT", "float_val: 1"),
      NodeText("y", "f", {"c"}, AttrText("T", "type: DT_FLOAT")),
      "library { function { signature { name: 'f' input_arg { name: 'x' type_attr: 'T' } "
      "output_arg { name: 'y' type_attr: 'T' } attr { name: 'T' type: 'type' } } ",
      BodyText("a", "Neg", {"x"}, AttrText("T", "placeholder: 'T'")),
      BodyText("b", "Neg", {"a:y:0"}, AttrText("T", "placeholder: 'T'")),
      "ret { key: 'y' value: 'b:y:0' } } }");
  ExpectRefusal({"run", scratch_.Write("generic", generic)}, "instantiated_nodes=1");
}

// Compiled code would never store it, and would take hours.
TEST_F(Limits, AnOversizedIntermediateIsRefusedCompiledOrNot) {
  const std::string types = AttrText("T", "type: DT_FLOAT");
  const std::string pair = "tensor_shape { dim { size: 2 } } ";
  const std::string model =
      scratch_.Write("model", ConstText("x", "DT_FLOAT", "float_val: 1") +
                                  ConstText("dims", "DT_INT32", pair + "int_val: 16777216") +
                                  ConstText("axes", "DT_INT32", pair + "int_val: 0 int_val: 1") +
                                  NodeText("vast", "BroadcastTo", {"x", "dims"}, types) +
                                  NodeText("y", "Sum", {"vast", "axes"}, types));
  for (const char* jit : {"OFF", "ON_2"}) {
    EXPECT_THAT(Fail({"run", model, "--opt-level", "L0", "--jit", jit}),
                testing::AllOf(HasSubstr("'vast'"), HasSubstr("over the limit tensor_bytes")));
  }
}

TEST_F(Limits, APassAtItsBudgetStopsAndTheAnswerStands) {
  for (const char* limit :
       {"inlined_nodes=1", "folding_steps=1", "cluster_nodes=1", "compile_seconds=0"}) {
    ExpectAnswer({SampleModel("keras_export"), "--limit", limit}, "keras_export");
  }
  const std::string twice = absl::StrCat(
      PlaceholderText("x"), NodeText("once", "f", {"x"}), NodeText("twice", "f", {"once"}),
      "library { function { signature { name: 'f' input_arg { name: 'x' type: DT_FLOAT } "
      "output_arg { name: 'y' type: DT_FLOAT } } ",
      BodyText("a", "Exp", {"x"}, AttrText("T", "type: DT_FLOAT")),
      "ret { key: 'y' value: 'a:y:0' } } }");
  EXPECT_THAT(Remarks({"optimize", scratch_.Write("twice", twice), "-o", scratch_.Path("out.pb"),
                       "--explain", "--limit", "inlined_nodes=0"}),
              HasSubstr("inlined_nodes"));
  EXPECT_THAT(Remarks(kRunDigits + Words{"--explain", "--limit", "folding_steps=1"}),
              HasSubstr("folding_steps=1"));
  const Words bench = {"bench", kDigits, "--json", "--seconds", "0.001", "--limit"};
  EXPECT_THAT(Succeed(bench + Words{"compile_seconds=0"}), HasSubstr(R"("compiled_clusters": 0,)"));
  EXPECT_THAT(Succeed(bench + Words{"cluster_nodes=2"}),
              Not(testing::ContainsRegex(R"("compiled_clusters": [01],)")));
}

TEST_F(Limits, CallsThatMultiplyAreNotAllFoldedCopiedOrPlanned) {
  const std::string empty = DoublingCalls(60, "ret { key: 'y' value: 'x' }");
  const std::string model = scratch_.Write("model", ConstText("x", "DT_FLOAT", "") + empty);
  EXPECT_THAT(Fail({"run", model, "--timeout", "0.01", "--limit", "inlined_nodes=100", "--limit",
                    "folding_steps=10000000", "--disable-pass", "trim-bodies"}),
              HasSubstr("deadline"));
}

TEST_F(Limits, FunctionsPastThePlanningBudgetGiveTheSameAnswer) {
  const std::string add_one =
      BodyText("one", "OnesLike", {"x"}, AttrText("T", "type: DT_FLOAT")) +
      BodyText("sum", "Add", {"x", "one:y:0"}, AttrText("T", "type: DT_FLOAT")) +
      "ret { key: 'y' value: 'sum:z:0' }";
  const std::string model =
      scratch_.Write("model", ConstText("x", "DT_FLOAT", "") + DoublingCalls(15, add_one));
  EXPECT_THAT(Outputs({model, "--opt-level", "L0"}),
              ElementsAre(Pair("y", Tensor::Scalar(32768.0F))));
}

TEST_F(Limits, TakeSizesAndAnyLetterCaseAndExplainMistakes) {
  Succeed(kRunDigits + Words{"--limit", "File-Bytes=10MiB"});
  EXPECT_THAT(Fail(kRunDigits + Words{"--limit", "node=5"}, 2), HasSubstr("nodes"));
  EXPECT_THAT(Fail(kRunDigits + Words{"--limit", "rank=255"}, 2), HasSubstr("254"));
}

TEST_F(Limits, AModelReadsOutsideItsFolderOnlyWhereAllowed) {
  const auto reader = [&](const std::string& path) {
    return scratch_.Write("model/graph.pbtxt",
                          ConstText("path", "DT_STRING", "string_val: '" + path + "'") +
                              NodeText("text", "ReadFile", {"path"}));
  };
  const auto is_hello = ElementsAre(Pair("text", Tensor::Scalar<std::string>("hello")));
  EXPECT_THAT(Outputs({reader(scratch_.Write("model/inside", "hello"))}), is_hello);

  const std::string outside = scratch_.Write("elsewhere/file", "hello");
  std::filesystem::create_symlink(outside, scratch_.Path("model/link"));
  for (const std::string& path :
       {outside, scratch_.Path("model/link"), scratch_.Path("model/../elsewhere/file")}) {
    EXPECT_THAT(Fail({"run", reader(path)}), AllOf(HasSubstr("outside"), HasSubstr("allow")));
    EXPECT_THAT(Outputs({reader(path), "--allow-folder", scratch_.Path("elsewhere")}), is_hello);
  }
}

TEST_F(Limits, AShardMayLeadElsewhereOnlyWhereAllowed) {
  const std::string model = scratch_.CopyFolder(SampleModel("module"), "model");
  const std::string shard = model + "/variables/variables.data-00000-of-00001";
  const std::string moved = scratch_.Write("elsewhere/data", ReadFile(shard).value());
  std::filesystem::remove(shard);
  std::filesystem::create_symlink(moved, shard);
  EXPECT_THAT(Fail({"run", model}), AllOf(HasSubstr(shard), HasSubstr("outside")));
  ExpectAnswer({model, "--allow-folder", scratch_.Path("elsewhere")}, "module");
}

TEST_F(Limits, AssetsThatLinkInACircleAreNotCopied) {
  const std::string model = scratch_.CopyFolder(SampleModel("tables"), "model");
  std::filesystem::create_directory_symlink(".", model + "/assets/again");
  EXPECT_THAT(Fail({"optimize", model, "-o", scratch_.Path("out")}),
              HasSubstr("assets/again: links lead to this folder"));
  EXPECT_FALSE(std::filesystem::exists(scratch_.Path("out")));
}

}  // namespace
}  // namespace planish
