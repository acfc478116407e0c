// Makes random edits, valid and not, through the public API. Whatever is committed must pass the
// verifier, which reading its text form runs, and must save, optimize and run without a crash.
//
// PLANISH_RANDOM_GRAPHS sets how many seeds are tried.

#include <cstdlib>
#include <iostream>
#include <random>

#include "gmock/gmock.h"
#include "tests/api/cpp/support.h"
#include "tests/support/scratch_folder.h"

namespace planish::v1 {
namespace {

// It has a call, a loop, a TensorFlow 1 conditional, an effect and an op that we don't know.
constexpr char kModel[] = R"(graph(%x: float32[2,2]) {
  %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
  %product = MatMul(%x, %w)
  %zero = Const() {value = int32[]{0}}
  %halves = Split(%zero, %product) {num_split = 2}
  %yes = Const() {value = bool[]{true}}
  %check = Assert(%yes, %x)
  %call = PartitionedCall(%halves:1) after(%check) {Tout = [float32], f = @twice}
  %switch = Switch(%call, %yes)
  %left = Neg(%switch)
  %right = Relu(%switch:1)
  %merge = Merge(%left, %right)
  %loop = While(%zero, %merge) {cond = @goes_on, body = @step}
  %y = AddV2(%loop:1, %halves)
  %foreign = opaque Foreign(%product) : unknown[*]
  return %y
}
func @twice(%v: float32[*]) { %z = AddV2(%v, %v) return %z }
func @goes_on(%i: int32[*], %v: float32[*]) {
  %limit = Const() {value = int32[]{2}}
  %less = Less(%i, %limit)
  return %less
}
func @step(%i: int32[*], %v: float32[*]) {
  %one = Const() {value = int32[]{1}}
  %next = AddV2(%i, %one)
  %tanh = Tanh(%v)
  return %next, %tanh
})";

struct Tally {
  int accepted = 0;
  int refused = 0;
  int committed = 0;
  int ran = 0;
};

class RandomEditor {
 public:
  RandomEditor(uint32_t seed, Tally& tally) : random_(seed), tally_(tally) {}

  // The handles of earlier graphs stay among those that it draws.
  void Edit(const Graph& main, int count) {
    std::vector<Graph> graphs = {main, main};
    for (const auto& [name, body] : main.functions()) graphs.push_back(body);
    for (int i = 0; i < count; ++i) {
      Graph graph = Pick(graphs);
      Look(graph);
      const size_t nodes = graph.nodes().size();
      const Status status = EditOnce(graph);
      ++(status.ok() ? tally_.accepted : tally_.refused);
      ASSERT_NE(status.code(), Code::kInternal) << status.message();
      if (!status.ok()) ASSERT_EQ(graph.nodes().size(), nodes) << status.message();
    }
  }

  Rule AnyRule() {
    const std::string op = Pick<std::string>({"AddV2", "MatMul", "Less", "Split"});
    return {"random", [op](const Expr& a, const Expr& b) { return Op(op, {a, b}); },
            [this](const Value& a, const Value& b, const Value& root) {
              current_ = {a, b, a, b, root};
              return AnyExpr(2);
            }};
  }

 private:
  size_t Below(size_t count) { return random_() % count; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  void Look(const Graph& graph) {
    current_ = graph.inputs();
    nodes_ = graph.nodes();
    for (const Node& node : nodes_) {
      for (const Value& output : node.outputs()) current_.push_back(output);
    }
    if (!current_.empty()) earlier_.push_back(Pick(current_));
  }

  Value AnyValue() {
    const bool is_old = !earlier_.empty() && (current_.empty() || Below(12) == 0);
    Value value = Pick(is_old ? earlier_ : current_);
    EXPECT_EQ(value.node().op().empty(), !value.status().ok());
    for (const Node& user : value.users()) EXPECT_THAT(user.inputs(), testing::Contains(value));
    return value;
  }

  Node AnyNode() { return nodes_.empty() || Below(2) == 0 ? AnyValue().node() : Pick(nodes_); }

  Expr AnyConstant() {
    return Pick<Expr>({0, 1, -1, 0.5, Floats({1, 2}), Floats({1, 2, 3}),
                       Tensor({2}, std::vector{2, 2}), Tensor({3}, std::vector{1.0F}),
                       Tensor({}, std::vector<std::string>{"text"})});
  }

  Expr AnyExpr(int depth) {
    if (depth == 0 || Below(4) == 0) return Below(4) == 0 ? AnyConstant() : AnyValue();
    const Expr a = AnyExpr(depth - 1);
    const Expr b = AnyExpr(depth - 1);
    return Pick<Expr>({a + b, a * b, -a, a * a, Op("Tanh", {a}), Op("Identity", {a}),
                       Op("MatMul", {a, b}), Op("Reshape", {a, b}), Op("Sum", {a, 0}),
                       Op("ConcatV2", {a, b, 0}), Op("Cast", {a}, {{"DstT", DType::kInt32}}),
                       Op("Split", {0, a}, {{"num_split", 2}}).output(static_cast<int>(Below(3))),
                       AnyOp({a, b})});
  }

  // Most of these are wrong.
  Expr AnyOp(std::vector<Expr> inputs) {
    inputs.erase(inputs.begin() + static_cast<int>(Below(3)), inputs.end());
    const auto op = Pick<std::string>(
        {"", "Const", "Placeholder", "NoOp", "Assert", "AddN", "Merge", "Switch", "NextIteration",
         "Exit", "While", "IdentityN", "PartitionedCall", "RandomUniform", "Unpack", "_Cluster"});
    return Op(op, inputs,
              Pick<Attrs>({{},
                           {},
                           {{"dtype", DType::kFloat32}},
                           {{"N", -1}},
                           {{"num", 2}},
                           {{"T", DType::kUnknown}},
                           {{"f", "twice"}},
                           {{"value", Floats({1})}}}));
  }

  Status EditOnce(Graph& graph) {
    const size_t kind = Below(5);
    const Node node = AnyNode();
    const Value value = AnyValue();
    const Expr expr = AnyExpr(2);
    if (kind == 0)
      return graph.Add(expr, Pick<std::string>({"", "a", "b", "y", "Tanh", "^"})).status();
    if (kind == 1) return graph.SetInput(node, static_cast<int>(Below(4)) - 1, expr);
    if (kind == 2) return graph.Erase(node);
    return graph.Replace(value, expr).status();
  }

  std::mt19937 random_;
  Tally& tally_;
  std::vector<Node> nodes_;
  std::vector<Value> current_;
  std::vector<Value> earlier_;
};

void Check(const Result<Model>& edited, Tally& tally) {
  ASSERT_NE(edited.status().code(), Code::kInternal) << ErrorOf(edited);
  if (!edited.ok()) return;
  ++tally.committed;
  const std::string text = Must(edited->ToText());
  ASSERT_EQ(ErrorOf(Model::FromText(text)), "") << text;
  EXPECT_NE(edited->ToGraphDef().status().code(), Code::kInternal) << text;
  // An edit may have made the loop endless.
  const auto session =
      Session::Create(*edited, {.jit = JitLevel::kOff, .threads = 1, .timeout_seconds = 0.2});
  if (!session.ok()) return;
  const auto outputs = session->Run({{"x", Tensor({2, 2}, std::vector<float>{1, 2, 3, 4})}}, {"y"});
  EXPECT_NE(outputs.status().code(), Code::kInternal) << ErrorOf(outputs) << "\n" << text;
  tally.ran += outputs.ok() ? 1 : 0;
}

uint32_t Seeds() {
  const char* given = std::getenv("PLANISH_RANDOM_GRAPHS");
  return given != nullptr ? std::stoul(given) : 300;
}

TEST(RandomEdits, CommitOnlyVerifiedGraphs) {
  const Model models[] = {Must(Model::FromText(kModel)), Must(Model::Load(SampleModel("module")))};
  Tally tally;
  for (uint32_t seed = 0; seed < Seeds() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomEditor editor(seed, tally);
    const Model& model = models[seed % 8 == 7 ? 1 : 0];
    const Graph graph = Must(model.Edit());
    for (int round = 0; round < 3; ++round) {
      editor.Edit(graph, 5);
      Check(graph.Commit(), tally);
    }
    const auto edit = [&](const Graph& main) {
      editor.Edit(main, 4);
      return Status();
    };
    for (const Pass& pass : {Pass{"edit", {}, edit}, Pass{"rewrite", {editor.AnyRule()}}})
      Check(model.Optimize({}, {.timeout_seconds = 1, .custom_passes = {pass}}), tally);
  }
  std::cout << tally.accepted << " edits accepted, " << tally.refused << " refused; "
            << tally.committed << " models committed, " << tally.ran << " ran\n";
  // Each outcome is common, or the test would show little.
  for (const int count : {tally.accepted, tally.refused, tally.committed, tally.ran})
    EXPECT_GT(count, Seeds());
}

}  // namespace
}  // namespace planish::v1
