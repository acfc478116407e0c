// ONNX models and StableHLO programs: translate, optimize, export and run.

#include "core/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "frontends/onnx/read_model.h"
#include "frontends/stablehlo/call_module.h"
#include "frontends/stablehlo/importer.h"
#include "ops/builtin_ops.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/target.h"

namespace planish::fuzz {
namespace {

absl::Status RunOnnx(absl::string_view input) {
  ASSIGN_OR_RETURN(const LoadedModel loaded,
                   ReadOnnxModel(ModelInput(std::string(input)), BuiltinOps(), {}));
  return Exercise(loaded, input);
}

absl::Status RunStableHlo(absl::string_view input) {
  ASSIGN_OR_RETURN(const mlir::Program program, mlir::ParseProgram(input));
  if (!program.contains("main")) return InvalidArgument("it has no main function");
  LoadedModel loaded{{.module = Module(BuiltinOps())}};
  Module& module = loaded.model.module;
  emit::Emitter emitter(module, module.main);
  RETURN_IF_ERROR(emit::Attempt([&] {
    emit::Exprs arguments;
    for (const mlir::Definition& each : program.at("main").arguments)
      arguments.push_back(emitter.Apply(
          "Placeholder", {}, {{"dtype", each.type.dtype}, {"shape", each.type.shape}})[0]);
    emit::Exprs results = stablehlo::ImportMain(program, arguments, emitter);
    for (emit::Expr& result : results) result = emitter.Identity(result);
    emitter.Finish(results);
  }));
  module.main.ClearResults();
  return Exercise(loaded, input);
}

std::vector<std::string> StableHloSeeds() {
  std::vector<std::string> programs;
  for (const std::string& bytes : SampleFiles({".jax"})) {
    const Module module = ParseGraphDef(bytes, BuiltinOps()).value();
    for (const Node& node : module.main) {
      if (stablehlo::WrapsProgram(node.op())) programs.push_back(node.attrs().String("module"));
    }
  }
  return programs;
}

}  // namespace

Target OnnxTarget() {
  return {"onnx", RunOnnx, [] { return SampleFiles({".onnx"}); }};
}

Target StableHloTarget() { return {"stablehlo", RunStableHlo, StableHloSeeds}; }

}  // namespace planish::fuzz
