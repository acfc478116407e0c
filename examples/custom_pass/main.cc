// Optimizes a GraphDef with the built-in passes and one that this program brings.

#include <iostream>
#include <string>
#include <utility>

#include "core/status.h"
#include "examples/custom_pass/cap_activations.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "offline/export.h"
#include "ops/builtin_ops.h"

namespace {

absl::Status Optimize(const std::string& input, const std::string& output) {
  ASSIGN_OR_RETURN(planish::Module module, planish::ReadGraphDef(input, planish::BuiltinOps()));
  ASSIGN_OR_RETURN(const planish::ExportedModel exported,
                   planish::ExportModel({std::move(module)}, {}, planish::OptimizerOptions::Best(),
                                        {.passes = {example::CapActivationsPass()}}));
  for (const planish::PassStatistics& pass : exported.report.passes) {
    std::cout << pass.name << " removed " << pass.nodes_removed << " nodes\n";
  }
  return planish::WriteGraphDef(exported.model.module, output);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: custom_pass MODEL OUTPUT\n";
    return 2;
  }
  const absl::Status status = Optimize(argv[1], argv[2]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
