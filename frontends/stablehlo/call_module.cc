#include "frontends/stablehlo/call_module.h"

#include <algorithm>
#include <utility>

#include "frontends/stablehlo/importer.h"
#include "graph/builder.h"
#include "runtime/runnable.h"

namespace planish::stablehlo {
namespace {

// A program for several platforms is told by its first argument which one it runs on.
std::optional<int64_t> PlatformIndex(const Node& node) {
  const auto platforms = node.attrs().ListOf<std::string>("platforms");
  if (platforms.size() <= 1) return std::nullopt;
  const auto cpu = std::ranges::find(platforms, "CPU");
  return cpu != platforms.end() ? cpu - platforms.begin() : 0;
}

void Translate(const Node& node, Emitter& emitter) {
  if (!node.attrs().ListOf<std::string>("dim_args_spec").empty()) Refuse("dim_args_spec");
  const mlir::Program program = Check(mlir::ParseProgram(node.attrs().String("module")));
  emitter.set_source(node.name());
  Exprs arguments;
  if (const std::optional<int64_t> index = PlatformIndex(node))
    arguments.push_back(emitter.Int(*index));
  for (const Value* input : node.inputs()) arguments.push_back(emitter.Parameter({input->dtype()}));
  Exprs results = ImportMain(program, arguments, emitter);
  Require(std::ssize(results) == node.num_outputs(), "its program has ", results.size(),
          " results");
  for (int i = 0; i < node.num_outputs(); ++i)
    results[i] = Cast(results[i], node.output(i)->dtype());
  emitter.Finish(results);
}

absl::Status Replace(Node& node, Graph& graph, Module& module) {
  Graph body;
  Emitter emitter(module, body);
  if (absl::Status status = Attempt([&] { Translate(node, emitter); }); !status.ok()) {
    if (!absl::IsUnimplemented(status)) return WithContext(status, node.Describe());
    emitter.EraseFunctions();
    node.mutable_attrs().Set(kUntranslatedAttr, std::string(status.message()));
    return absl::OkStatus();
  }
  const AttrMap attrs = {{"f", emitter.Define(std::move(body), "stablehlo")},
                         {"Tout", *node.attrs().Find("Tout")}};
  ASSIGN_OR_RETURN(Node * call,
                   GraphBuilder(*module.ops, graph, &node)
                       .Add("StatefulPartitionedCall", node.name(), node.inputs(), attrs));
  call->AddControlInputs(node.control_inputs());
  node.ReplaceAllUsesWith(call);
  graph.Erase(&node);
  return absl::OkStatus();
}

}  // namespace

absl::Status TranslateCalls(Module& module) {
  for (Graph* graph : module.Graphs()) {
    if (!graph->HasOp(WrapsProgram)) continue;
    for (Node* node : graph->Operations()) {
      if (WrapsProgram(node->op())) RETURN_IF_ERROR(Replace(*node, *graph, module));
    }
  }
  return absl::OkStatus();
}

}  // namespace planish::stablehlo
