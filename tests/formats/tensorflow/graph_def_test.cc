#include "formats/tensorflow/graph_def/graph_def.h"

#include <complex>
#include <limits>
#include <string>

#include "core/file.h"
#include "graph/builder.h"
#include "graph/text/attr_syntax.h"
#include "graph/text/parser.h"
#include "graph/text/printer.h"
#include "ops/structure/register.h"
#include "tests/support/graph_def_text.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::Not;

// A fixed set, so that the other ops in these tests stay unknown.
const OpRegistry& Ops() {
  static const OpTable* const table = [] {
    auto* ops = new OpTable;
    for (const OpGroup add_to : kStructureOps) add_to(*ops);
    ops->Add({.signature = "AddN(inputs: N * T) -> (sum: T)"});
    ops->Add({.signature = "LeakyRelu(features: T) -> (activations: T) {alpha: float = 0.2}"});
    ops->Add({.signature = "Unique(x: T) -> (y: T, idx: out_idx) {out_idx: type = int32}"});
    ops->Add({.signature = "Unpack(value: T) -> (output: num * T)"});
    return ops;
  }();
  return table->registry();
}

std::string DataPath(const std::string& name) { return "tests/formats/data/" + name; }

absl::StatusOr<Module> Import(const std::string& text) { return ParseGraphDef(text, Ops()); }

std::string ExportText(const Module& module) {
  return SerializeGraphDef(module, Encoding::kText).value();
}

const Node& Find(const Graph& graph, const std::string& name) {
  for (const Node& node : graph) {
    if (node.name() == name) return node;
  }
  ADD_FAILURE() << "no node " << name;
  return *graph.return_node();
}

const Graph& BodyCalledBy(const Module& module, const Node& call) {
  return module.functions.at(call.attrs().Get<FunctionRef>("f").name).body;
}

// Export and import give the same module, and exporting that gives the same bytes.
void ExpectRoundTrips(const Module& module) {
  for (const Encoding encoding : {Encoding::kBinary, Encoding::kText}) {
    ASSERT_OK_AND_ASSIGN(const std::string bytes, SerializeGraphDef(module, encoding));
    ASSERT_OK_AND_ASSIGN(const Module again, Import(bytes));
    EXPECT_EQ(PrintModule(again), PrintModule(module));
    EXPECT_EQ(SerializeGraphDef(again, encoding).value(), bytes);
  }
}

std::string ConstText(const std::string& dtype, int64_t size, const std::string& fields,
                      const std::string& name = "c") {
  return NodeText(name, "Const", {},
                  AttrText("dtype", "type: " + dtype) +
                      AttrText("value", absl::StrCat("tensor { dtype: ", dtype,
                                                     " tensor_shape { dim { size: ", size, " } } ",
                                                     fields, " }")));
}

// The constant in the IR's text form, or the error.
std::string Decoded(const std::string& dtype, int64_t size, const std::string& fields) {
  const absl::StatusOr<Module> module = Import(ConstText(dtype, size, fields));
  if (!module.ok()) return std::string(module.status().message());
  return PrintTensor(*Find(module->main, "c").output()->constant());
}

template <typename T>
void ExpectConstants(const Module& module, const std::string& dtype, const T& first,
                     const T& second) {
  const Tensor& splat = *Find(module.main, dtype + "_splat").output()->constant();
  const Tensor& pair = *Find(module.main, dtype + "_pair").output()->constant();
  ASSERT_EQ(splat.type().ToString(), dtype + "[2]");
  ASSERT_EQ(pair.type().ToString(), dtype + "[2]");
  EXPECT_TRUE(splat.data<T>()[0] == first && splat.data<T>()[1] == first) << dtype;
  EXPECT_TRUE(pair.data<T>()[0] == first && pair.data<T>()[1] == second) << dtype;
}

TEST(Tensors, EveryTypeAsTensorFlowWritesIt) {
  for (const char* name : {"constants.pb", "constants.pbtxt"}) {
    ASSERT_OK_AND_ASSIGN(const Module module, ReadGraphDef(DataPath(name), Ops()));
    ExpectConstants<uint16_t>(module, "float16", 0x3E00, 0xC000);
    ExpectConstants<uint16_t>(module, "bfloat16", 0x3FC0, 0xC000);
    ExpectConstants<float>(module, "float32", 1.5, -2);
    ExpectConstants<double>(module, "float64", 1.5, -2);
    ExpectConstants<std::complex<float>>(module, "complex64", {1, 2}, {0, -3});
    ExpectConstants<std::complex<double>>(module, "complex128", {1, 2}, {0, -3});
    ExpectConstants<bool>(module, "bool", true, false);
    ExpectConstants<std::string>(module, "string", "a\0\xff"s, "");
    ExpectConstants<int8_t>(module, "int8", INT8_MIN, 7);
    ExpectConstants<int16_t>(module, "int16", INT16_MIN, 7);
    ExpectConstants<int32_t>(module, "int32", INT32_MIN, 7);
    ExpectConstants<int64_t>(module, "int64", INT64_MIN, 7);
    ExpectConstants<uint8_t>(module, "uint8", UINT8_MAX, 7);
    ExpectConstants<uint16_t>(module, "uint16", UINT16_MAX, 7);
    ExpectConstants<uint32_t>(module, "uint32", UINT32_MAX, 7);
    ExpectConstants<uint64_t>(module, "uint64", UINT64_MAX, 7);
    ExpectRoundTrips(module);
  }
}

TEST(Tensors, ValueListsNeedNotFitTheShape) {
  EXPECT_EQ(Decoded("DT_INT32", 4, "int_val: [1, 2]"), "int32[4]{1, 2, 2, 2}");
  EXPECT_EQ(Decoded("DT_INT32", 2, "int_val: [1, 2, 3]"), "int32[2]{1, 2}");
  EXPECT_EQ(Decoded("DT_FLOAT", 3, ""), Decoded("DT_FLOAT", 3, "float_val: [0, 0, 0]"));
  EXPECT_EQ(Decoded("DT_STRING", 3, "string_val: ['a', 'b']"), R"(string[3]{"a", "b", "b"})");
}

TEST(Tensors, ContentWinsAndMustFit) {
  EXPECT_EQ(Decoded("DT_UINT8", 2, R"(tensor_content: '\1\2' int_val: 9)"), "uint8[2]{1, 2}");
  EXPECT_EQ(Decoded("DT_BOOL", 2, R"(tensor_content: '\0\7')"), "bool[2]{false, true}");
  EXPECT_EQ(Decoded("DT_STRING", 2, R"(tensor_content: '\1\2xyz')"), R"(string[2]{"x", "yz"})");
  EXPECT_EQ(Decoded("DT_FLOAT", 2, "tensor_content: 'abc'"),
            "node 'c' (Const): attribute 'value': tensor float32[2]: has 3 bytes of content, but "
            "needs 8");
  EXPECT_THAT(Decoded("DT_STRING", 2, R"(tensor_content: '\1\7xyz')"), HasSubstr("disagrees"));
  EXPECT_THAT(Decoded("DT_STRING", 1 << 30, "tensor_content: 'x'"), HasSubstr("disagrees"));
}

TEST(Tensors, UnreasonableShapesAreRefused) {
  EXPECT_THAT(Decoded("DT_FLOAT", int64_t{1} << 33, "float_val: 1"), HasSubstr("limit"));
  EXPECT_THAT(Decoded("DT_FLOAT", INT64_MAX, ""), HasSubstr("limit"));
  EXPECT_THAT(Decoded("DT_STRING", 1 << 22, "string_val: '" + std::string(1000, 'x') + "'"),
              HasSubstr("limit"));
  EXPECT_THAT(Decoded("DT_FLOAT", -1, ""), HasSubstr("fully known"));
  EXPECT_THAT(Decoded("DT_FLOAT", -2, ""), HasSubstr("a dimension is -2"));
}

TEST(Tensors, ASplatIsExportedAsOneValue) {
  ASSERT_OK_AND_ASSIGN(const Module module, Import(ConstText("DT_FLOAT", 100000, "float_val: 3")));
  EXPECT_LT(ExportText(module).size(), 500);
}

TEST(Tensors, SpecialFloatsKeepTheirBits) {
  Module module(Ops());
  using Limits = std::numeric_limits<float>;
  for (const float value : {-0.0F, -Limits::infinity(), -Limits::quiet_NaN(), Limits::denorm_min(),
                            Limits::max(), 0.1F}) {
    const std::string name = absl::StrCat("c", module.main.num_operations());
    ASSERT_OK(GraphBuilder(Ops(), module.main).Constant(name, Tensor::Scalar(value)));
  }
  ExpectRoundTrips(module);
}

TEST(Nodes, ComeInAnyOrderAndGetDefaultsAndShapes) {
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      Import(NodeText("z", "LeakyRelu", {"y:0", "^n"}) + NodeText("n", "NoOp") +
             NodeText("y", "Identity", {"x"}) +
             PlaceholderText("x", "DT_FLOAT", "dim { size: -1 } dim { size: 3 }")));
  EXPECT_EQ(Find(module.main, "y").output()->type().ToString(), "float32[?,3]");
  EXPECT_EQ(Find(module.main, "z").attrs().Float("alpha"), 0.2F);
  EXPECT_EQ(Find(module.main, "z").control_inputs()[0]->name(), "n");
  ExpectRoundTrips(module);
}

TEST(Nodes, ADeepChainInReverseOrderImports) {
  constexpr int kDepth = 100000;
  std::string text;
  for (int i = kDepth; i > 0; --i) {
    text += NodeText(absl::StrCat(i), "Identity", {absl::StrCat(i - 1)});
  }
  ASSERT_OK_AND_ASSIGN(const Module module, Import(text + PlaceholderText("0")));
  EXPECT_EQ(module.main.Operations().back()->name(), absl::StrCat(kDepth));
}

TEST(Nodes, PlacementAndUnknownFieldsAreDropped) {
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      Import(NodeText("n", "NoOp", {},
                      "device: '/GPU:0' from_the_future { a: [1, 2] b { c: D } } " +
                          AttrText("_class", "list { s: 'loc:@x' }") +
                          AttrText("_output_shapes", "list {}") + AttrText("_mine", "i: 1"))));
  EXPECT_EQ(PrintAttrs(Find(module.main, "n").attrs()), "{_mine = 1}");
}

TEST(Nodes, MistakesNameTheNodeAndTheCause) {
  const std::string x = PlaceholderText("x");
  EXPECT_ERROR(Import(x + x), "node 'x' (Placeholder): another node has the same name");
  EXPECT_ERROR(Import(NodeText("y", "Identity", {"x"})), "input 'x' does not exist");
  EXPECT_ERROR(Import(x + NodeText("y", "Identity", {"x:1"})), "'x:1' names an output that");
  EXPECT_ERROR(Import(NodeText("x", "Mystery") + NodeText("y", "Mystery", {"x:2147483647"})),
               "names an output that");
  EXPECT_ERROR(Import(x + NodeText("y", "Identity", {"^x", "x"})), "follows a control input");
  EXPECT_ERROR(Import(NodeText("a", "NoOp", {"^b"}) + NodeText("b", "NoOp", {"^a"})), "cycle");
  EXPECT_ERROR(Import(NodeText("a", "Mystery", {"a"})), "cycle");
  EXPECT_ERROR(Import(x + NodeText("y", "Identity", {"x", "x"})), "takes 1 inputs, not 2");
  EXPECT_ERROR(Import(x + NodeText("y", "Identity", {"x"}, AttrText("T", "type: DT_INT32"))),
               "node 'y' (Identity): input 0 ('input') must be int32, not float32");
  EXPECT_ERROR(Import(x + NodeText("y", "LeakyRelu", {"x"}, AttrText("alpha", "s: 'a'"))),
               "attribute 'alpha' must be of kind float");
  EXPECT_ERROR(Import(NodeText("x", "Placeholder")), "attribute 'dtype' is missing");
  EXPECT_ERROR(Import(NodeText("", "NoOp")), "no name");
  EXPECT_ERROR(Import(NodeText("n", "")), "no op");
}

TEST(Files, BrokenOnesAreNamedAndNothingIsLogged) {
  ASSERT_OK_AND_ASSIGN(const std::string bytes, ReadFile(DataPath("constants.pb")));
  std::string nested;
  for (int i = 0; i < 100000; ++i) nested += "a { ";
  testing::internal::CaptureStderr();
  EXPECT_ERROR(Import(""), "empty");
  EXPECT_ERROR(Import(bytes.substr(0, 30)), "truncated");
  EXPECT_ERROR(Import("node {\n  name 3 }"), "line 2, column 8");
  EXPECT_ERROR(Import(nested), "over the limit nesting=100");
  EXPECT_ERROR(ReadGraphDef(DataPath("config.pbtxt"), Ops()), "config.pbtxt: not a GraphDef");
  EXPECT_OK(Import(NodeText(R"(not_utf8_\377)", "NoOp", {}, "newer: 1")));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Files, Utf16KeepsCharactersOutsideAscii) {
  const std::u16string text = u"\uFEFFnode { name: 'é😀' op: 'NoOp' }\r\n";
  ASSERT_OK_AND_ASSIGN(const Module module,
                       Import({reinterpret_cast<const char*>(text.data()), 2 * text.size()}));
  EXPECT_EQ(module.main.Operations()[0]->name(), "é😀");
}

TEST(Files, AByteOrderMarkNamesTheEncoding) {
  const std::u32string text = U"\uFEFFnode { name: 'é😀' op: 'NoOp' }";
  ASSERT_OK_AND_ASSIGN(const Module wide,
                       Import({reinterpret_cast<const char*>(text.data()), 4 * text.size()}));
  EXPECT_EQ(wide.main.Operations()[0]->name(), "é😀");
  ASSERT_OK_AND_ASSIGN(const Module raw, Import("\xEF\xBB\xBF"
                                                "node { name: 'caf\xE9' op: 'NoOp' }"));
  EXPECT_EQ(raw.main.Operations()[0]->name(), "caf\xE9");
}

TEST(Files, Utf16WithoutAMarkIsToBeSavedAsUtf8) {
  for (const std::string text :
       {"node { name: 'a' op: 'NoOp' }", "# A graph\nnode {}", "\r\nnode {}"}) {
    std::string little;
    std::string big;
    for (const char letter : text) {
      little += {letter, '\0'};
      big += {'\0', letter};
    }
    EXPECT_ERROR(Import(little), "save it as UTF-8");
    EXPECT_ERROR(Import(big), "save it as UTF-8");
  }
}

TEST(Versions, AnEmptyPlaceholderShapeIsAScalarFrom22) {
  const auto shape = [](const std::string& versions) {
    const Module module = Import(PlaceholderText("x", "DT_FLOAT", "") + versions).value();
    ExpectRoundTrips(module);
    return Find(module.main, "x").output()->shape().ToString();
  };
  EXPECT_EQ(shape(""), "[*]");
  EXPECT_EQ(shape("versions { producer: 21 }"), "[*]");
  EXPECT_EQ(shape("versions { producer: 22 }"), "[]");
}

TEST(Versions, ExportKeepsAnOldProducerAndItsScalars) {
  ASSERT_OK_AND_ASSIGN(const Module module,
                       ParseModule("producer 8 graph(%x: float32[]) { return %x }", Ops()));
  ASSERT_OK_AND_ASSIGN(const Module again, Import(ExportText(module)));
  EXPECT_EQ(again.producer_version, 8);
  EXPECT_EQ(Find(again.main, "x").output()->type().ToString(), "float32[]");
}

TEST(Versions, AFileMayRuleUsOut) {
  const std::string node = NodeText("n", "NoOp");
  EXPECT_OK(Import(node + "versions { producer: 9999 min_consumer: 2129 bad_consumers: 5 }"));
  EXPECT_ERROR(Import(node + "versions { min_consumer: 2130 }"), "2130");
  EXPECT_ERROR(Import(node + "versions { bad_consumers: 2129 }"), "rules out");
}

TEST(Opaque, OutputsFollowFromUses) {
  ASSERT_OK_AND_ASSIGN(const Module module,
                       Import(NodeText("m", "Mystery", {}, AttrText("T", "type: DT_FLOAT")) +
                              NodeText("y", "Identity", {"m:2"}, AttrText("T", "type: DT_INT64")) +
                              NodeText("unused", "Mystery")));
  const Node& mystery = Find(module.main, "m");
  ASSERT_EQ(mystery.num_outputs(), 3);
  EXPECT_EQ(mystery.output(0)->dtype(), DType::kUnknown);
  EXPECT_EQ(mystery.output(2)->dtype(), DType::kInt64);
  EXPECT_EQ(Find(module.main, "unused").num_outputs(), 1);
  ExpectRoundTrips(module);
}

TEST(Opaque, EveryKindOfAttributePassesThrough) {
  std::string attrs;
  for (const char* value :
       {"s: 'a'", "i: -1", "f: 0.5", "b: false", "type: DT_FLOAT_REF", "shape { dim { size: -1 } }",
        "list {}", "list { s: 'a' }", "list { i: 1 }", "list { f: 1 }", "list { b: true }",
        "list { type: DT_INT4 }", "list { shape {} }", "list { tensor { dtype: DT_BOOL } }",
        "list { i: 1 s: 'mixed' }", "func { name: 'MatMul' attr { key: 'k' value { i: 41 } } }"}) {
    attrs += AttrText(absl::StrCat("a", attrs.size()), value);
  }
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      Import(NodeText("m", "Mystery", {}, attrs) +
             ConstText("DT_VARIANT", 1, "variant_val { type_name: 'tensorflow::TensorList' }")));
  EXPECT_TRUE(Find(module.main, "c").Has(kOpaque));
  EXPECT_EQ(Find(module.main, "c").output()->dtype(), DType::kVariant);
  for (const char* kept : {"mixed", "i: 41", "DT_FLOAT_REF", "DT_INT4", "tensorflow::TensorList"}) {
    EXPECT_THAT(ExportText(module), HasSubstr(kept));
  }
  ExpectRoundTrips(module);
}

TEST(Opaque, ALoopKeepsItsBackEdge) {
  ASSERT_OK_AND_ASSIGN(const Module module, ReadGraphDef(DataPath("loop.pb"), Ops()));
  EXPECT_EQ(Find(module.main, "while/Merge").input(1)->node()->name(), "while/NextIteration");
  ExpectRoundTrips(module);
}

TEST(Export, NamesBecomeLegalAndUniqueWithoutDisplacingOthers) {
  Module module(Ops());
  for (const char* name : {"a", "a", "a_1", "_b c", "", "d>e"}) {
    ASSERT_OK(GraphBuilder(Ops(), module.main).Add("NoOp", name, {}));
  }
  ASSERT_OK_AND_ASSIGN(const Module again, Import(ExportText(module)));
  std::vector<std::string> names;
  for (const Node* node : again.main.Operations()) names.push_back(node->name());
  EXPECT_THAT(names, testing::ElementsAre("a", "a_2", "a_1", "n_b_c", "n", "d>e"));
}

TEST(Export, AttributesAtTheirDefaultAreLeftOut) {
  ASSERT_OK_AND_ASSIGN(const Module module, ParseModule(R"(graph() {
    %x = Placeholder() {dtype = float32}
    %y = LeakyRelu(%x) {alpha = 0.5}
    %z = PartitionedCall(%y) {Tout = [float32], f = @f}
    return
  }
  func @f(%a: float32[*]) {
    %b = Unique(%a) {out_idx = int32}
    return %b
  })",
                                                        Ops()));
  EXPECT_THAT(ExportText(module),
              testing::AllOf(HasSubstr("alpha"), Not(HasSubstr("out_idx")), Not(HasSubstr("shape")),
                             Not(HasSubstr("executor_type"))));
}

constexpr char kFloatToFloat[] =
    "input_arg { name: 'a' type: DT_FLOAT } output_arg { name: 'r' type: DT_FLOAT } ";

// `result` is the source of the output 'r'.
std::string FunctionText(const std::string& name, const std::string& signature,
                         const std::string& body, const std::string& result) {
  return absl::StrCat("function { signature { name: '", name, "' ", signature, " } ", body,
                      " ret { key: 'r' value: '", result, "' } }\n");
}

absl::StatusOr<Module> ImportWith(const std::string& functions, const std::string& nodes = "") {
  return Import(PlaceholderText("x") + nodes + "library { " + functions + " }");
}

std::string CallAttrs(const std::string& function) {
  return AttrText("f", "func { " + function + " }") + AttrText("Tout", "list { type: DT_FLOAT }");
}

TEST(Functions, OutputsGoByName) {
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      ImportWith(FunctionText(
          "f", kFloatToFloat,
          BodyText("sum", "AddN", {"parts:output", "parts:output:2"}) +
              BodyText("parts", "Unpack", {"a"}, AttrText("num", "i: 3")) +
              BodyText("u", "Unique", {"a:0", "^a"}) + BodyText("m", "Mystery", {"u:idx:0"}) +
              BodyText("n", "Mystery", {"m:second:1", "m:first:0"}) +
              "control_ret { key: 'k' value: 'n' } " + AttrText("_noinline", "b: true"),
          "sum:sum:0")));
  const Function& function = module.functions.at("f");
  const Node& sum = Find(function.body, "sum");
  ASSERT_EQ(sum.num_inputs(), 4);
  EXPECT_EQ(sum.input(1)->index(), 1);
  EXPECT_EQ(sum.input(3)->index(), 2);
  EXPECT_EQ(Find(function.body, "m").input(0)->index(), 1);
  EXPECT_EQ(function.body.results()[0], sum.output());
  EXPECT_EQ(function.body.control_results()[0]->name(), "n");
  EXPECT_TRUE(function.attrs.HasFlag("_noinline"));
  EXPECT_THAT(ExportText(module), HasSubstr("m:second:1"));
  EXPECT_THAT(ExportText(module), HasSubstr("is_stateful: true"));
  ExpectRoundTrips(module);
}

TEST(Functions, OneInstanceForEachBinding) {
  const std::string signature = R"(
      input_arg { name: 'a' type_attr: 'T' } output_arg { name: 'r' type_attr: 'T' }
      attr { name: 'T' type: 'type' } attr { name: 'slope' type: 'float' default_value { f: 3 } })";
  const std::string forwarded =
      AttrText("T", "placeholder: 'T'") + AttrText("slope", "placeholder: 'slope'");
  const std::string is_float = AttrText("T", "type: DT_FLOAT");
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      ImportWith(
          FunctionText("inner", signature,
                       BodyText("y", "LeakyRelu", {"a"}, AttrText("alpha", "placeholder: 'slope'")),
                       "y:activations:0") +
              FunctionText(
                  "outer", signature,
                  BodyText("y", "PartitionedCall", {"a"}, CallAttrs("name: 'inner' " + forwarded)),
                  "y:output:0") +
              FunctionText("uncalled", signature, "", "a"),
          NodeText("p", "inner", {"x"}, is_float) +
              NodeText("q", "inner", {"x"}, is_float + AttrText("slope", "f: 3")) +
              NodeText("s", "outer", {"x"}, is_float + AttrText("slope", "f: 5"))));
  EXPECT_EQ(module.functions.size(), 3);
  const Graph& by_default = BodyCalledBy(module, Find(module.main, "p"));
  EXPECT_EQ(&by_default, &BodyCalledBy(module, Find(module.main, "q")));
  EXPECT_EQ(Find(by_default, "y").attrs().Float("alpha"), 3);
  const Graph& outer = BodyCalledBy(module, Find(module.main, "s"));
  EXPECT_EQ(Find(BodyCalledBy(module, Find(outer, "y")), "y").attrs().Float("alpha"), 5);
  EXPECT_THAT(ExportText(module), Not(HasSubstr("is_stateful")));
  ExpectRoundTrips(module);
}

TEST(Functions, InstancesShareTheirWeights) {
  const std::string value = AttrText("value", "tensor { dtype: DT_FLOAT tensor_content: 'abcd' }");
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      ImportWith(FunctionText("f", kFloatToFloat + "attr { name: 'k' type: 'int' }"s,
                              BodyText("c", "Const", {}, value), "c:output:0"),
                 NodeText("p", "f", {"x"}, AttrText("k", "i: 1")) +
                     NodeText("q", "f", {"x"}, AttrText("k", "i: 2"))));
  const Tensor& first = *BodyCalledBy(module, Find(module.main, "p")).results()[0]->constant();
  const Tensor& second = *BodyCalledBy(module, Find(module.main, "q")).results()[0]->constant();
  EXPECT_EQ(second.bytes(), "abcd");
  EXPECT_EQ(first.raw(), second.raw());
}

TEST(Functions, ListArgumentsAreFlattened) {
  const std::string signature = R"(
      input_arg { name: 'a' type: DT_FLOAT number_attr: 'N' }
      input_arg { name: 'b' type_list_attr: 'L' } output_arg { name: 'r' type_list_attr: 'L' }
      attr { name: 'N' type: 'int' } attr { name: 'L' type: 'list(type)' })";
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      ImportWith(FunctionText("f", signature, "", "b"),
                 PlaceholderText("i", "DT_INT32") +
                     NodeText("p", "f", {"x", "x", "x", "i"},
                              AttrText("N", "i: 2") +
                                  AttrText("L", "list { type: [DT_FLOAT, DT_INT32] }"))));
  const Graph& body = BodyCalledBy(module, Find(module.main, "p"));
  ASSERT_EQ(body.parameters().size(), 4);
  EXPECT_EQ(body.results()[1], body.parameters()[3]->output());
  EXPECT_EQ(Find(module.main, "p").output(1)->dtype(), DType::kInt32);
  ExpectRoundTrips(module);
}

TEST(Functions, ADirectCallStaysOneAndMayRecurse) {
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      ImportWith(FunctionText("f", kFloatToFloat, BodyText("y", "f", {"a"}), "y:r:0"),
                 NodeText("p", "f", {"x"}, AttrText("_noinline", "b: true"))));
  const Node& call = Find(module.main, "p");
  EXPECT_TRUE(call.Is("PartitionedCall"));
  EXPECT_TRUE(call.attrs().HasFlag("_direct_call"));
  EXPECT_TRUE(call.attrs().HasFlag("_noinline"));
  EXPECT_THAT(ExportText(module), Not(HasSubstr("PartitionedCall")));
  ExpectRoundTrips(module);
}

TEST(Functions, OnlyADirectCallRunsStrayEffects) {
  const std::string function =
      FunctionText("f", kFloatToFloat,
                   BodyText("effect", "Mystery", {"a"}) + BodyText("pure", "Identity", {"a"}), "a");
  const std::string direct = NodeText("direct", "f", {"x"});
  const std::string other = NodeText("other", "PartitionedCall", {"x"}, CallAttrs("name: 'f'"));
  ASSERT_OK_AND_ASSIGN(const Module alone, ImportWith(function, direct));
  ASSERT_EQ(alone.functions.at("f").body.control_results().size(), 1);
  EXPECT_EQ(alone.functions.at("f").body.control_results()[0]->name(), "effect");
  ASSERT_OK_AND_ASSIGN(const Module both, ImportWith(function, direct + other));
  EXPECT_EQ(BodyCalledBy(both, Find(both.main, "direct")).control_results().size(), 1);
  EXPECT_EQ(BodyCalledBy(both, Find(both.main, "other")).control_results().size(), 0);
}

TEST(Functions, EndlessInstantiationStops) {
  // Each instance calls one whose attribute is that instance's own.
  const std::string signature = kFloatToFloat + "attr { name: 'g' type: 'func' }"s;
  std::string body =
      BodyText("y", "f", {"a"},
               AttrText("g", "func { name: 'f' " + AttrText("g", "placeholder: 'g'") + "}"));
  for (int i = 0; i < 100; ++i) body += BodyText(absl::StrCat(i), "NoOp");
  EXPECT_ERROR(ImportWith(FunctionText("f", signature, body, "y:r:0"),
                          NodeText("p", "f", {"x"}, AttrText("g", "i: 0"))),
               "over the limit");
}

TEST(Functions, MistakesNameTheFunctionAndTheCause) {
  const auto with_body = [](const std::string& body, const std::string& result) {
    return ImportWith(FunctionText("f", kFloatToFloat, body, result));
  };
  const std::string y = BodyText("y", "Unique", {"a"});
  EXPECT_ERROR(with_body(y, "y:0"), "function 'f': result 'r': input 'y:0' must be spelled");
  EXPECT_ERROR(with_body(y, "y:output:0"), "names an output that does not exist");
  EXPECT_ERROR(with_body(y, "y:y:1"), "names an output that does not exist");
  EXPECT_ERROR(with_body(y, "y:idx:0"), "must be float32, not int32");
  EXPECT_ERROR(with_body(y, "z:y:0"), "does not exist");
  EXPECT_ERROR(with_body("control_ret { key: 'k' value: 'z' }", "a"), "control output 'z'");
  EXPECT_ERROR(with_body(BodyText("y", "NoOp", {}, AttrText("k", "placeholder: 'T'")), "a"),
               "placeholder 'T' has no value");

  const std::string f = FunctionText("f", kFloatToFloat, "", "a");
  EXPECT_OK(ImportWith(f + f));
  EXPECT_ERROR(ImportWith(f + FunctionText("f", kFloatToFloat, y, "a")), "defined twice");
  EXPECT_ERROR(ImportWith(f, NodeText("p", "PartitionedCall", {"x"}, CallAttrs("name: 'g'"))),
               "node 'p' (PartitionedCall): function 'g' is missing");
  EXPECT_ERROR(ImportWith(f, NodeText("p", "PartitionedCall", {"x", "x"}, CallAttrs("name: 'f'"))),
               "don't match");
  EXPECT_ERROR(ImportWith(FunctionText("f", kFloatToFloat + "attr { name: 'k' }"s, "", "a"),
                          NodeText("p", "f", {"x"})),
               "function 'f' needs attribute 'k'");
}

}  // namespace
}  // namespace planish
