#include "passes/pipeline.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "graph/inference.h"
#include "passes/control/inline_functions.h"
#include "passes/control/merge_functions.h"
#include "passes/pass_choice.h"
#include "passes/pass_manager.h"
#include "passes/prepare/lower_inplace_updates.h"
#include "passes/prepare/lower_references.h"
#include "passes/prepare/raise_loops.h"
#include "passes/prepare/restore_names.h"

namespace planish {
namespace {

absl::StatusOr<PassList> PassesFor(const PipelineContext& context, Purpose purpose,
                                   FreezeVariables freeze = {}) {
  return ChoosePasses(BuiltinPasses(context.options, purpose, std::move(freeze)), context.options,
                      context.custom_passes, purpose);
}

absl::Status Simplify(PassManager& manager, absl::Span<const Pass> passes,
                      const OptimizerOptions& options) {
  return options.pass_order.empty() ? manager.RunToFixedPoint(passes)
                                    : manager.Run(passes).status();
}

absl::Status RunPortablePasses(PassManager& manager, const Module& module,
                               const PipelineContext& context, Prune prune, FrozenValues frozen,
                               Purpose purpose) {
  const bool is_for_session = purpose == Purpose::kSession;
  FreezeVariables freeze{.values = std::move(frozen), .shapes_reads = is_for_session};
  // Before pruning, since another run may be the one that assigns.
  if (is_for_session) freeze.resized = FindResizedVariables(module);
  ASSIGN_OR_RETURN(const PassList passes, PassesFor(context, purpose, std::move(freeze)));
  const Pass necessary[] = {
      {kPrunePass, true, std::move(prune), Rounding::kExact},
      // Before loops are raised, since a function can't take a reference.
      {kLowerReferencesPass, true, LowerReferences(module), Rounding::kExact},
      // An export keeps its loop frames, which even the oldest TensorFlow runs.
      {kRaiseLoopsPass, is_for_session, RaiseLoops, Rounding::kExact},
      // Before any pass that merges or forwards values, and so changes which share their memory.
      {kLowerInplaceUpdatesPass, module.HasOp(UpdatesInPlace), LowerInplaceUpdates{!is_for_session},
       Rounding::kExact},
  };
  RETURN_IF_ERROR(manager.Run(necessary).status());
  RETURN_IF_ERROR(manager.Run(passes.opening).status());
  return Simplify(manager, passes.simplifying, context.options);
}

absl::Status BindShapes(Graph& graph, absl::Span<const Shape> shapes) {
  if (shapes.size() != graph.parameters().size()) {
    return InvalidArgument("got ", shapes.size(), " shapes for ", graph.parameters().size(),
                           " parameters");
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    Value* parameter = graph.parameters()[i]->output();
    if (!shapes[i].IsCompatibleWith(parameter->shape())) {
      return InvalidArgument("'", parameter->node()->name(), "' has shape ",
                             parameter->shape().ToString(), " and can't be bound to ",
                             shapes[i].ToString());
    }
    parameter->set_type({parameter->dtype(), shapes[i]});
  }
  UpdateShapes(graph);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OptimizationReport> OptimizeForSession(Module& module, const Selection& selection,
                                                      const PipelineContext& context,
                                                      FrozenValues frozen) {
  PassManager manager(module, context);
  RETURN_IF_ERROR(RunPortablePasses(manager, module, context, {.selection = selection},
                                    std::move(frozen), Purpose::kSession));
  return std::move(manager).Finish();
}

absl::StatusOr<OptimizationReport> OptimizeForExport(Module& module, const Selection& selection,
                                                     const PipelineContext& context) {
  return PruneAndOptimizeForExport(module, PruneForExport(module, selection), nullptr, context);
}

Prune PruneForExport(const Module& module, const Selection& selection) {
  Prune prune{.selection = selection, .keeps_defaults_feedable = selection.feeds.empty()};
  if (selection.fetches.empty() && selection.targets.empty()) {
    SelectUnusedNodes(module.main, prune.selection);
  }
  return prune;
}

absl::StatusOr<OptimizationReport> PruneAndOptimizeForExport(Module& module, Prune prune,
                                                             FrozenValues frozen,
                                                             const PipelineContext& context) {
  PassManager manager(module, context);
  RETURN_IF_ERROR(RunPortablePasses(manager, module, context, std::move(prune), std::move(frozen),
                                    Purpose::kExport));
  RETURN_IF_ERROR(
      manager.Run({{kRestoreNamesPass, true, RestoreNames, Rounding::kExact}}).status());
  return std::move(manager).Finish();
}

absl::StatusOr<OptimizationReport> Specialize(Module& module,
                                              absl::Span<const Shape> parameter_shapes,
                                              const PipelineContext& context) {
  ASSIGN_OR_RETURN(PassList passes, PassesFor(context, Purpose::kSession));
  PassManager manager(module, context);
  RETURN_IF_ERROR(BindShapes(module.main, parameter_shapes));
  // Inlining has had its budget, and merging would undo the copies that specializing makes. A
  // custom pass, which an order may have put here, has had its one run.
  std::erase_if(passes.simplifying, [&](const Pass& pass) {
    return pass.name == kInlineFunctionsPass || pass.name == kMergeFunctionsPass ||
           (context.custom_passes != nullptr &&
            std::ranges::count(*context.custom_passes, pass.name, &Pass::name) > 0);
  });
  std::ranges::move(passes.specializing, std::back_inserter(passes.simplifying));
  RETURN_IF_ERROR(Simplify(manager, passes.simplifying, context.options));
  RETURN_IF_ERROR(manager.Run(passes.lowering).status());
  return std::move(manager).Finish();
}

}  // namespace planish
