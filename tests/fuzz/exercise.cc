#include "tests/fuzz/exercise.h"

#include <array>
#include <numeric>

#include "api/export/in_process.h"
#include "api/model/generated_input.h"
#include "api/model/interface.h"
#include "api/session/session.h"
#include "core/status.h"

namespace planish::fuzz {
namespace {

constexpr double kRunSeconds = 0.2;

OptimizerOptions PickOptions(absl::string_view input) {
  // Without folding, an op on constants is compiled too.
  static const std::array kChoices = {
      OptimizerOptions{.opt_level = OptLevel::kL0},
      OptimizerOptions{},
      OptimizerOptions{.opt_level = OptLevel::kL0, .global_jit_level = JitLevel::kOn2},
      OptimizerOptions::Best(),
  };
  return kChoices[std::accumulate(input.begin(), input.end(), size_t{0}) % kChoices.size()];
}

absl::Status Export(const LoadedModel& loaded) {
  ASSIGN_OR_RETURN(const OptimizedModel optimized, OptimizeModel(loaded, {}, {}));
  const absl::Status as_graph_def = SerializeAsGraphDef(optimized.loaded).status();
  // A model with state needs a format that can hold it.
  return absl::IsInvalidArgument(as_graph_def) ? PackModel(optimized.loaded).status()
                                               : as_graph_def;
}

absl::StatusOr<Tensor> InputOf(TensorType type) {
  if (!type.shape.has_rank()) type.shape = Shape({2});
  if (type.dtype != DType::kString) return GenerateInput(type, "another target");
  Dims dims(type.shape.dims().begin(), type.shape.dims().end());
  std::ranges::replace(dims, kUnknownDim, 1);
  return Tensor::Allocate(type.dtype, Shape(dims));
}

absl::Status Run(Session& session, const Selection& selection, absl::Span<const Tensor> feeds) {
  ASSIGN_OR_RETURN(Callable* const callable, session.MakeCallable(selection));
  return Cancellable(Cancellation(kRunSeconds), [&] { return callable->Run(feeds); }).status();
}

absl::Status RunSignature(Session& session, const EntryPoint& signature) {
  Selection selection;
  std::vector<Tensor> feeds;
  for (const Endpoint& input : signature.inputs) {
    selection.feeds.push_back(input.tensor);
    ASSIGN_OR_RETURN(feeds.emplace_back(), InputOf(input.type));
  }
  for (const Endpoint& output : signature.outputs) selection.fetches.push_back(output.tensor);
  return Run(session, selection, feeds);
}

// Without a checkpoint, a run would otherwise end at the first variable or table.
absl::Status Initialize(Session& session, const Graph& graph) {
  Selection selection;
  for (const Node& node : graph) {
    const std::string& op = node.op().name();
    const bool fills = op == "Assign" || op == "AssignVariableOp" ||
                       op.starts_with("LookupTableImport") || op.starts_with("InitializeTable");
    const auto is_constant = [](const Value* input) { return input->node()->Has(kConstant); };
    if (fills && std::ranges::any_of(node.inputs(), is_constant))
      selection.targets.push_back(node.name());
  }
  return selection.targets.empty() ? absl::OkStatus() : Run(session, selection, {});
}

void KeepWorst(const absl::Status& status, absl::Status& worst) {
  if (worst.ok() || absl::IsInternal(status)) worst = status;
}

}  // namespace

absl::Status Exercise(const LoadedModel& loaded, absl::string_view input) {
  absl::Status worst = Export(loaded);
  const auto session =
      StartSession(loaded.model.Clone(), loaded.source, {.session = {PickOptions(input), 1}});
  KeepWorst(session.status(), worst);
  if (!session.ok()) return worst;
  KeepWorst(Initialize(**session, loaded.model.module.main), worst);
  for (const auto& [key, signature] : SignaturesOf(loaded.model)) {
    KeepWorst(RunSignature(**session, signature), worst);
  }
  return worst;
}

}  // namespace planish::fuzz
