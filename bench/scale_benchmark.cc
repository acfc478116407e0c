// Loads, optimizes, exports and clusters very large graphs, each in a process of its own.
//
// Usage: scale_benchmark FOLDER [NODES...]. The graphs stay in the folder, for the next run.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <iostream>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "frontends/load_model.h"
#include "graph/builder.h"
#include "offline/export.h"
#include "ops/builtin_ops.h"
#include "ops/lower.h"
#include "passes/pass_list.h"
#include "passes/pass_manager.h"
#include "runtime/exec/kernel_evaluator.h"

namespace planish {
namespace {

class Maker {
 public:
  explicit Maker(Graph& graph) : graph_(graph) {}

  Value* Add(absl::string_view op, absl::Span<Value* const> inputs, AttrMap attrs = {}) {
    const std::string name =
        absl::StrCat("block_", graph_.id_limit() / 64, "/", op, "_", graph_.id_limit());
    return GraphBuilder(BuiltinOps(), graph_)
        .Add(op, name, inputs, std::move(attrs))
        .value()
        ->output();
  }
  Value* Number(float number) { return Add("Const", {}, {{"value", Tensor::Scalar(number)}}); }
  Value* Call(const std::string& function, Value* x) {
    return Add("PartitionedCall", {x},
               {{"f", FunctionRef{function}}, {"Tout", Attr::List{DType::kFloat32}}});
  }
  int size() const { return graph_.num_operations(); }

 private:
  Graph& graph_;
};

Value* Chain(Module& module, Value* x, int nodes) {
  for (Maker maker(module.main); maker.size() < nodes;) {
    x = maker.Add("Identity", {maker.Add("Tanh", {x})});
    x = maker.Add("AddV2", {x, maker.Number(static_cast<float>(maker.size()))});
  }
  return x;
}

Value* FanOut(Module& module, Value* x, int nodes) {
  Maker maker(module.main);
  std::vector<Value*> terms;
  while (maker.size() < nodes)
    terms.push_back(maker.Add("Mul", {x, maker.Number(static_cast<float>(maker.size()))}));
  return maker.Add("AddN", terms);
}

// Half of its edges are short, and the rest reach anywhere.
Value* RandomDag(Module& module, Value* x, int nodes) {
  constexpr std::array kOps = {"Tanh", "Neg", "Abs", "Identity", "Mul", "AddV2", "Maximum", "Sub"};
  std::mt19937 random(1);
  Maker maker(module.main);
  std::vector<Value*> values = {x};
  const auto pick = [&] {
    const size_t reach = random() % 2 == 0 ? values.size() : std::min<size_t>(values.size(), 64);
    return values[values.size() - 1 - random() % reach];
  };
  while (maker.size() < nodes) {
    const size_t op = random() % (kOps.size() + 1);
    if (op == kOps.size()) {
      values.push_back(maker.Number(static_cast<float>(random() % 1000)));
    } else {
      values.push_back(maker.Add(kOps[op], op < 4 ? ValueList{pick()} : ValueList{pick(), pick()}));
    }
  }
  std::erase_if(values, [](const Value* value) {
    return !value->uses().empty() || value->shape().is_scalar();
  });
  return maker.Add("AddN", values);
}

// Towers of functions, ten deep, with ten nodes on each floor.
Value* NestedCalls(Module& module, Value* x, int nodes) {
  constexpr int kDepth = 10;
  for (int count = 0; count < nodes / 10; ++count) {
    Graph& body = module.functions[absl::StrCat("f", count)].body;
    Maker maker(body);
    Value* y = body.AddParameter("x", {DType::kFloat32});
    y = count % kDepth == 0 ? maker.Add("Sin", {y}) : maker.Call(absl::StrCat("f", count - 1), y);
    for (int i = 0; i < 3; ++i)
      y = maker.Add("AddV2",
                    {maker.Add("Tanh", {y}), maker.Number(static_cast<float>(3 * count + i + 1))});
    body.AddResult("y", y);
    if (count % kDepth == kDepth - 1) x = Maker(module.main).Call(absl::StrCat("f", count), x);
  }
  return x;
}

using Family = Value* (*)(Module&, Value* x, int nodes);

absl::Status Generate(Family family, int nodes, const std::string& path) {
  Module module(BuiltinOps());
  Value* x =
      Maker(module.main).Add("Placeholder", {}, {{"dtype", DType::kFloat32}, {"shape", Shape{8}}});
  family(module, x, nodes)->node()->set_name("y");
  return WriteGraphDef(module, path);
}

// Prints the cells of a row.
absl::Status Measure(const std::string& path) {
  auto next = [last = std::chrono::steady_clock::now()]() mutable {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double> taken = now - std::exchange(last, now);
    std::cout << absl::StrFormat(" %.2f |", taken.count());
    return taken.count();
  };
  const OptimizerOptions options = OptimizerOptions::Best();
  ASSIGN_OR_RETURN(LoadedModel loaded, LoadModel(path, BuiltinOps()));
  double seconds = next();
  ASSIGN_OR_RETURN(ExportedModel exported, ExportModel(std::move(loaded.model),
                                                       {.selection = {.fetches = {"y"}}}, options));
  seconds += next();
  RETURN_IF_ERROR(WriteGraphDef(exported.model.module, path + ".out"));
  seconds += next();
  const KernelEvaluator evaluator;
  const LoweringOracle oracle;
  const PipelineContext context{options, evaluator, oracle};
  ASSIGN_OR_RETURN(
      const bool clustered,
      PassManager(exported.model.module, context)
          .Run({{"cluster", true, BuiltinPasses(context.options).Find("cluster")->run}}));
  seconds += next();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << absl::StrFormat(" %.2f | %d |\n", seconds, usage.ru_maxrss * 1024 / 1'000'000)
            << std::flush;
  return clustered ? absl::OkStatus() : Internal("nothing was clustered");
}

bool InChildProcess(absl::FunctionRef<absl::Status()> work) {
  std::cout.flush();
  if (fork() == 0) {
    const absl::Status status = work();
    if (!status.ok()) std::cerr << status.message() << "\n";
    std::_Exit(status.ok() ? 0 : 1);
  }
  int status = 1;
  wait(&status);
  return status == 0;
}

int Main(absl::Span<char* const> arguments) {
  std::vector<int> sizes;
  bool is_well_formed = !arguments.empty();
  for (size_t i = 1; i < arguments.size(); ++i)
    is_well_formed &= absl::SimpleAtoi(arguments[i], &sizes.emplace_back());
  if (!is_well_formed) {
    std::cerr << "Usage: scale_benchmark FOLDER [NODES...]\n";
    return 2;
  }
  if (sizes.empty()) sizes = {100'000, 1'000'000};
  BuiltinOps();
  std::cout << "| Graph | Nodes | Load, s | Optimize | Export | Cluster | In all | Peak, MB |\n"
               "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n";
  const std::pair<const char*, Family> families[] = {{"chain", Chain},
                                                     {"fan-out", FanOut},
                                                     {"random-dag", RandomDag},
                                                     {"nested-calls", NestedCalls}};
  for (const auto& [name, family] : families) {
    for (const int nodes : sizes) {
      const std::string path = absl::StrCat(arguments[0], "/", name, "-", nodes, ".pb");
      if (!std::filesystem::exists(path) &&
          !InChildProcess([&] { return Generate(family, nodes, path); }))
        return 1;
      std::cout << "| " << name << " | " << nodes << " |";
      if (!InChildProcess([&] { return Measure(path); })) return 1;
    }
  }
  return 0;
}

}  // namespace
}  // namespace planish

int main(int argc, char** argv) { return planish::Main(absl::MakeSpan(argv, argc).subspan(1)); }
