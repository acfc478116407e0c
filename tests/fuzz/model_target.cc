// Each of TensorFlow's model formats, binary and text: import, optimize, export and run.

#include "core/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "ops/builtin_ops.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/target.h"
#include "tests/ops/graph_cases.h"

namespace planish::fuzz {
namespace {

absl::Status Run(absl::string_view input) {
  // A model whose checkpoint is missing loads only as written.
  absl::StatusOr<LoadedModel> loaded = ParseModel(std::string(input), BuiltinOps());
  if (!loaded.ok()) loaded = ParseModel(std::string(input), BuiltinOps(), {.as_written = true});
  RETURN_IF_ERROR(loaded.status());
  return Exercise(*loaded, input);
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = SampleFiles({".pb", ".pbtxt", ".meta", ".tflite"});
  for (const GraphCase& graph_case : GraphCases()) {
    const absl::StatusOr<Module> module = graph_case.Load(BuiltinOps());
    if (!module.ok()) continue;
    for (const Encoding encoding : {Encoding::kBinary, Encoding::kText}) {
      seeds.push_back(SerializeGraphDef(*module, encoding).value_or(""));
    }
  }
  return seeds;
}

}  // namespace

Target ModelTarget() { return {"model", Run, Seeds}; }

}  // namespace planish::fuzz
