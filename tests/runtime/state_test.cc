// Variables in sessions and in exports.

#include <atomic>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "graph/text/parser.h"
#include "graph/verifier.h"
#include "jit/compiler.h"
#include "offline/export.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using testing::ElementsAre;
using testing::Pair;

Tensor Floats(std::initializer_list<float> values) { return Tensor::Vector<float>(values); }

EntryPoint Entry(const char* input, const char* output) {
  return {.inputs = {{"in", input}}, .outputs = {{"out", output}}};
}

// "predict" gives x * weight + total, as Keras would write it. "accumulate" adds x to the total.
Model Accumulator() {
  return {.module = ParseModule(R"(graph() {
            %x = Placeholder() {dtype = float32, shape = shape[2]}
            %weight = VarHandleOp() {dtype = float32, shape = shape[2]}
            %total = VariableV2() {dtype = float32, shape = shape[2]}
            %scaled = StatefulPartitionedCall(%x, %weight) {Tout = [float32], f = @scale}
            %done = NoOp() after(%scaled)
            %same = Identity(%scaled) after(%done)
            %y = AddV2(%same, %total)
            %accumulated = AssignAdd(%total, %x)
            %train = AssignAddVariableOp(%weight, %x)
            %stored = Placeholder() {dtype = float32}
            %restore_weight = AssignVariableOp(%weight, %stored)
            %restore_total = Assign(%total, %stored)
            return
          }
          func @scale(%a: float32[*], %handle: resource[*]) {
            %read = ReadVariableOp(%handle) {dtype = float32}
            %product = Mul(%a, %read)
            %done = NoOp() after(%read)
            %result = Identity(%product) after(%done)
            return %result after(%read)
          })",
                                BuiltinOps())
                        .value(),
          .signatures = {{"predict", Entry("x:0", "y:0")},
                         {"accumulate", Entry("x:0", "accumulated:0")}},
          .setup = {{{{"stored", Floats({2, 3})}}, {"restore_weight", "restore_total"}}}};
}

std::unique_ptr<Session> Load(Model model, OptimizerOptions options = OptimizerOptions::Best()) {
  return Session::Load(std::move(model), {std::move(options), 1}, MakeJitCompiler()).value();
}

Tensor Fetch(Session& session, const std::string& fetch, const Tensor& x) {
  return session.Run({{"x", x}}, {fetch}).value()[0];
}

int64_t CountFrozen(const OptimizationReport& report) {
  for (const PassStatistics& pass : report.passes) {
    if (pass.counters.contains("variables frozen")) return pass.counters.at("variables frozen");
  }
  return 0;
}

std::string OpsOf(const Module& module) {
  std::multiset<std::string> ops;
  for (const Node* node : module.main.Operations()) {
    ops.insert(node->op().name() + (node->has_control_inputs() ? "^" : ""));
  }
  return absl::StrJoin(ops, " ");
}

TEST(StateTest, SignaturesShareWhatOneOfThemWritesAndTheRestIsFrozen) {
  const auto session = Load(Accumulator());
  ASSERT_OK_AND_ASSIGN(const Callable* predict, session->MakeCallable({{"x"}, {"y"}}));
  EXPECT_EQ(CountFrozen(predict->report()), 1);
  EXPECT_EQ(Fetch(*session, "y", Floats({1, 1})), Floats({4, 6}));
  EXPECT_EQ(Fetch(*session, "accumulated", Floats({10, 20})), Floats({12, 23}));
  EXPECT_EQ(Fetch(*session, "y", Floats({1, 1})), Floats({14, 26}));
}

TEST(StateTest, WhatFollowsALiveVariableIsCompiled) {
  const auto session = Load({.module = ParseModule(R"(graph() {
                               %v = VarHandleOp() {dtype = float32, shape = shape[2]}
                               %read = ReadVariableOp(%v) {dtype = float32}
                               %y = Exp(%read)
                               return
                             })",
                                                   BuiltinOps())
                                           .value()});
  ASSERT_OK_AND_ASSIGN(Callable * callable, session->MakeCallable({.fetches = {"y"}}));
  ASSERT_OK(callable->Prepare({}));
  EXPECT_EQ(callable->compiled_clusters(), 1);
  EXPECT_ERROR(callable->Run({}), "node 'read' (ReadVariableOp): variable 'v' is not initialized");
}

TEST(StateTest, AnotherWriterReachesACallableThatFrozeTheVariable) {
  const auto session = Load(Accumulator());
  ASSERT_OK_AND_ASSIGN(Callable * scale, session->MakeCallable({{"x"}, {"scaled"}}));
  for (int step = 0; step < 5; ++step) {
    ASSERT_OK_AND_ASSIGN(const auto out, scale->Run({Floats({1, 1})}));
    EXPECT_EQ(out[0], Floats({2.0f + step, 3.0f - step}));
    ASSERT_OK(session->Run({{"x", Floats({1, -1})}}, {}, {"train"}));
  }
}

TEST(StateTest, WritesChangeNeitherEarlierResultsNorWhatWasAssigned) {
  Model model = Accumulator();
  const Tensor stored = model.setup[0].feeds[0].second;
  const auto session = Load(std::move(model));
  const Tensor first = Fetch(*session, "accumulated", Floats({1, 1}));
  EXPECT_EQ(Fetch(*session, "accumulated", Floats({1, 1})), Floats({4, 5}));
  EXPECT_EQ(first, Floats({3, 4}));
  EXPECT_EQ(stored, Floats({2, 3}));
}

TEST(StateTest, ConcurrentWritersLoseNothingAndEachSeesItsOwnWrites) {
  constexpr int kThreads = 4;
  constexpr int kSteps = 200;
  const auto session = Load(Accumulator());
  ASSERT_OK_AND_ASSIGN(Callable * scale, session->MakeCallable({{"x"}, {"scaled"}}));
  std::atomic<int> written = 0;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&] {
      for (int step = 0; step < kSteps; ++step) {
        ASSERT_OK(session->Run({{"x", Floats({1, 1})}}, {}, {"train"}));
        const int at_least = ++written;
        ASSERT_OK_AND_ASSIGN(const auto out, scale->Run({Floats({1, 1})}));
        EXPECT_GE(out[0].data<float>()[0], 2 + at_least);
        EXPECT_EQ(out[0].data<float>()[1], out[0].data<float>()[0] + 1);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(Fetch(*session, "scaled", Floats({1, 0})), Floats({2 + kThreads * kSteps, 0}));
}

TEST(StateTest, OneNodeCanReadSeveralVariables) {
  const auto session = Load({.module = ParseModule(R"(graph() {
                               %x = Placeholder() {dtype = float32}
                               %v = VarHandleOp() {dtype = float32, shape = shape[*]}
                               %set = AssignVariableOp(%v, %x)
                               %y = _ReadVariablesOp(%v, %v) after(%set) {dtypes = [float32, float32]}
                               return
                             })",
                                                   BuiltinOps())
                                           .value()});
  EXPECT_EQ(Fetch(*session, "y:1", Floats({1, 2})), Floats({1, 2}));
}

TEST(StateTest, AFedTensorIsNoVariable) {
  EXPECT_ERROR(
      Load(Accumulator())->Run({{"x", Floats({1, 1})}, {"total", Floats({1, 1})}}, {"accumulated"}),
      "it needs a reference to a variable");
}

TEST(StateTest, AFailedRestoreSaysSo) {
  Model model = Accumulator();
  model.setup[0].feeds[0].second = Floats({1, 2, 3});
  EXPECT_ERROR(Session::Load(std::move(model), {}, nullptr),
               "restoring the checkpoint: node 'restore_total' (AssignVariableOp): variable "
               "'total' has shape [2] and can't be assigned a value of shape [3]");
}

absl::StatusOr<ExportedModel> Export(Model model, const ExportRequest& request) {
  ASSIGN_OR_RETURN(ExportedModel exported,
                   ExportModel(std::move(model), request, OptimizerOptions::Best()));
  RETURN_IF_ERROR(Verify(exported.model.module));
  return exported;
}

TEST(ExportTest, NothingRemainsOfAFrozenVariable) {
  ASSERT_OK_AND_ASSIGN(const auto exported, Export(Accumulator(), {.signatures = {"predict"}}));
  EXPECT_EQ(OpsOf(exported.model.module), "AddV2 Const Mul Placeholder");
  EXPECT_THAT(exported.variables, testing::IsEmpty());
  EXPECT_EQ(exported.model.setup.size(), 0);
  EXPECT_EQ(exported.model.signatures.size(), 1);
}

TEST(ExportTest, StateThatASignatureWritesComesWithItsValue) {
  ASSERT_OK_AND_ASSIGN(const auto exported,
                       Export(Accumulator(), {.signatures = {"accumulate", "predict"}}));
  EXPECT_THAT(exported.variables, ElementsAre(Pair("total", Floats({2, 3}))));
}

TEST(ExportTest, VariablesCanBeKept) {
  ASSERT_OK_AND_ASSIGN(const auto exported, Export(Accumulator(), {.selection = {{"x"}, {"y"}},
                                                                   .keeps_variables = true}));
  EXPECT_THAT(exported.variables,
              ElementsAre(Pair("total", Floats({2, 3})), Pair("weight", Floats({2, 3}))));
}

TEST(ExportTest, OneSignatureMayFeedWhatAnotherComputes) {
  Model model = Accumulator();
  model.signatures["shift"] = Entry("scaled:0", "y:0");
  ASSERT_OK_AND_ASSIGN(auto exported,
                       Export(std::move(model), {.signatures = {"predict", "shift"}}));
  const auto session = Load(std::move(exported.model));
  for (const auto& [key, expected] :
       {std::pair{"predict", Floats({4, 6})}, {"shift", Floats({3, 4})}}) {
    const EntryPoint& signature = session->model().signatures.at(key);
    ASSERT_OK_AND_ASSIGN(const auto out,
                         session->Run({{signature.inputs[0].tensor, Floats({1, 1})}},
                                      {signature.outputs[0].tensor}));
    EXPECT_EQ(out[0], expected);
  }
}

TEST(ExportTest, AnInnerInputKeepsItsDefaultItsNameAndAnyShape) {
  Model model = Accumulator();
  model.signatures["predict"].inputs.push_back({"product", "same:0"});
  ASSERT_OK_AND_ASSIGN(auto exported, Export(std::move(model), {.signatures = {"predict"}}));
  const auto session = Load(std::move(exported.model));
  EXPECT_EQ(Fetch(*session, "y", Floats({1, 1})), Floats({4, 6}));
  EXPECT_EQ(session->Run({{"same", Floats({10})}}, {"y"}).value()[0], Floats({12, 13}));
}

TEST(ExportTest, AnInnerInputIsCutIfNoInputLeadsToItOrOnRequest) {
  Model model = Accumulator();
  model.signatures["shift"] = Entry("same:0", "y:0");
  model.signatures["predict"].inputs.push_back({"product", "same:0"});
  for (const ExportRequest& request :
       {ExportRequest{{"shift"}}, ExportRequest{{"predict"}, {.feeds = {"same"}}}}) {
    ASSERT_OK_AND_ASSIGN(const auto exported, Export(model.Clone(), request));
    EXPECT_THAT(OpsOf(exported.model.module), testing::MatchesRegex("AddV2 Const( Placeholder)+"));
  }
}

TEST(ExportTest, AnAssignmentChecksItsShapeWithoutANewerAttribute) {
  Model model = Accumulator();
  model.signatures = {{"set", Entry("stored:0", "restore_total:0")}};
  ASSERT_OK_AND_ASSIGN(auto exported, Export(std::move(model), {.signatures = {"set"}}));
  for (const Node& node : exported.model.module.main)
    EXPECT_FALSE(node.attrs().HasFlag("validate_shape")) << node.Describe();
  const auto session = Load(std::move(exported).ToModel().value());
  EXPECT_EQ(session->Run({{"stored", Floats({5, 6})}}, {"restore_total"}).value()[0],
            Floats({5, 6}));
  EXPECT_FALSE(session->Run({{"stored", Floats({5})}}, {"restore_total"}).ok());
}

// The graph lists the steps last first, and the signature shares its look-up with both
// initializers.
TEST(ExportTest, OneInitOpKeepsTheOrderOfTheSetupRuns) {
  Model model{
      .module = ParseModule(R"(graph() {
                %table = MutableHashTableV2() {key_dtype = int64, value_dtype = float32}
                %key = Const() {value = int64[1]{7}}
                %missing = Const() {value = float32[]{-1}}
                %y = LookupTableFindV2(%table, %key, %missing)
                %square = Mul(%y, %y)
                %last = LookupTableInsertV2(%table, %key, %square)
                %twice = AddV2(%y, %y)
                %init = LookupTableInsertV2(%table, %key, %twice)
                %stored = Placeholder() {dtype = float32}
                %restore = LookupTableImportV2(%table, %key, %stored)
                return
              })",
                            BuiltinOps())
                    .value(),
      .signatures = {{"get", {.outputs = {{"out", "y:0"}}}}},
      .setup = {
          {{{"stored", Floats({3})}}, {"restore"}}, {.targets = {"init"}}, {.targets = {"last"}}}};
  ASSERT_OK_AND_ASSIGN(
      auto exported, Export(std::move(model), {.signatures = {"get"}, .joins_initializers = true}));
  ASSERT_EQ(exported.model.setup.size(), 1);
  EXPECT_EQ(exported.model.setup[0].targets.size(), 1);
  const auto session = Load(std::move(exported.model));
  for (int run = 0; run < 2; ++run) EXPECT_EQ(session->Run({}, {"y"}).value()[0], Floats({36}));
}

TEST(ExportTest, AnInitializerKeepsItsAssetAndItsVariable) {
  Model model{.module = ParseModule(R"(graph() {
                %file = Const() {value = string[]{"where it was saved"}}
                %path = VarHandleOp() {dtype = string, shape = shape[]}
                %init = AssignVariableOp(%path, %file)
                %y = ReadVariableOp(%path) {dtype = string}
                return
              })",
                                    BuiltinOps())
                            .value(),
              .signatures = {{"get", {.outputs = {{"out", "y:0"}}}}},
              .setup = {{.targets = {"init"}}},
              .assets = {{"file:0", "old/words"}}};
  ASSERT_OK_AND_ASSIGN(auto exported, Export(std::move(model), {.signatures = {"get"}}));
  exported.model.assets.at(0).path = "new/words";
  ASSERT_OK_AND_ASSIGN(const auto out, Load(std::move(exported.model))->Run({}, {"y"}));
  EXPECT_EQ(out[0], Tensor::Scalar(std::string("new/words")));
}

TEST(ExportTest, ATableFromTheCheckpointIsFilledByAnInitializer) {
  Model model{.module = ParseModule(R"(graph() {
                %table = MutableHashTableV2() {key_dtype = int64, value_dtype = float32}
                %v = VarHandleOp() {dtype = float32, shape = shape[2]}
                %stored = Placeholder() {dtype = float32}
                %restore = StatefulPartitionedCall(%stored, %table, %v) {Tout = [], f = @restore}
                %keys = Placeholder() {dtype = int64, shape = shape[2]}
                %missing = Const() {value = float32[]{-1}}
                %found = LookupTableFindV2(%table, %keys, %missing)
                %read = ReadVariableOp(%v) {dtype = float32}
                %y = Mul(%found, %read)
                return
              }
              func @restore(%values: float32[*], %table: resource[*], %v: resource[*]) {
                %keys = Const() {value = int64[2]{7, 8}}
                %fill = LookupTableImportV2(%table, %keys, %values)
                %set = AssignVariableOp(%v, %values)
                return after(%fill, %set)
              })",
                                    BuiltinOps())
                            .value(),
              .signatures = {{"find", Entry("keys:0", "y:0")}},
              .setup = {{{{"stored", Floats({2, 3})}}, {"restore"}}}};
  ASSERT_OK_AND_ASSIGN(auto exported, Export(std::move(model), {.signatures = {"find"}}));
  EXPECT_THAT(OpsOf(exported.model.module), testing::Not(testing::HasSubstr("Var")));
  const auto session = Load(std::move(exported.model));
  ASSERT_OK_AND_ASSIGN(const auto out,
                       session->Run({{"keys", Tensor::Vector<int64_t>({8, 9})}}, {"y"}));
  EXPECT_EQ(out[0], Floats({6, -3}));
}

TEST(ExportTest, ADenseTablesBucketsShowTensorFlowNoRank) {
  Model model{.module = ParseModule(R"(graph() {
                %empty = Const() {value = int64[]{0}}
                %deleted = Const() {value = int64[]{-1}}
                %table = MutableDenseHashTableV2(%empty, %deleted) {value_dtype = float32}
                %buckets = Const() {value = int64[4,1]{0, 5, 0, -1}}
                %stored = Placeholder() {dtype = float32}
                %restore = LookupTableImportV2(%table, %buckets, %stored)
                %keys = Placeholder() {dtype = int64, shape = shape[2]}
                %missing = Const() {value = float32[]{-1}}
                %y = LookupTableFindV2(%table, %keys, %missing)
                return
              })",
                                    BuiltinOps())
                            .value(),
              .signatures = {{"find", Entry("keys:0", "y:0")}},
              .setup = {{{{"stored", Floats({0, 2, 0, 3}).Reshaped({4, 1})}}, {"restore"}}}};
  ASSERT_OK_AND_ASSIGN(auto exported, Export(std::move(model), {.signatures = {"find"}}));
  std::vector<Shape> shapes;
  for (const Node& node : exported.model.module.main) {
    if (node.Is("LookupTableImportV2")) shapes = {node.input(1)->shape(), node.input(2)->shape()};
  }
  EXPECT_EQ(shapes, std::vector(2, Shape::Unranked()));
  const auto session = Load(std::move(exported.model));
  ASSERT_OK_AND_ASSIGN(const auto out,
                       session->Run({{"keys", Tensor::Vector<int64_t>({5, 9})}}, {"y"}));
  EXPECT_EQ(out[0], Floats({2, -1}));
}

TEST(ExportTest, AnUnknownSignatureIsNamed) {
  EXPECT_ERROR(Export(Accumulator(), {.signatures = {"serve"}}), "no signature 'serve'");
}

}  // namespace
}  // namespace planish
