// Runs model.pbtxt, which uses an op that this program brings.

#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "examples/custom_op/soft_shrink.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "graph/text/attr_syntax.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"

namespace {

absl::Status Run(const std::string& path) {
  planish::OpTable ops;
  planish::AddBuiltinOps(ops);
  ops.Add(example::SoftShrinkOp());
  RETURN_IF_ERROR(ops.status());

  ASSIGN_OR_RETURN(planish::Module module, planish::ReadGraphDef(path, ops.registry()));
  planish::Session session(std::move(module), {}, planish::MakeJitCompiler());
  const planish::Tensor x = planish::Tensor::Vector<float>({2, 3, 4, 1});
  ASSIGN_OR_RETURN(const std::vector<planish::Tensor> outputs, session.Run({{"x", x}}, {"y"}));
  std::cout << "y = " << planish::PrintTensor(outputs[0]) << "\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: custom_op MODEL\n";
    return 2;
  }
  const absl::Status status = Run(argv[1]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
