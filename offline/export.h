// Turns a model into the optimized one that a writer saves.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options.h"
#include "core/tensor.h"
#include "graph/model.h"
#include "graph/selection.h"
#include "passes/pass.h"

namespace planish {

struct ExportRequest {
  // The signatures to keep. If there are none, `selection` says what to keep, by the rules of
  // OptimizeForExport. Otherwise its feeds are those of their inputs that must always be fed.
  std::vector<std::string> signatures;
  Selection selection;
  // Freezes nothing: for weights that would not fit in a protocol buffer.
  bool keeps_variables = false;
  // Leaves one setup target, as a SavedModel has, in place of those that the model names.
  bool joins_initializers = false;
};

struct ExportedModel {
  // With a first setup run that restores the variables, so that a session can run it.
  absl::StatusOr<Model> ToModel() &&;

  // Its names are unique, and its signatures and assets use them. Its setup runs have no feeds:
  // they fill tables and the like, after `variables` have been restored.
  Model model;
  // What to restore, by the name of a VarHandleOp, VariableV2 or Variable in the main graph. The
  // graph has no nodes that save or restore them.
  std::map<std::string, Tensor> variables;
  OptimizationReport report;
};

// What the setup runs with feeds give the variables, as ExportedModel::variables has them.
absl::StatusOr<std::map<std::string, Tensor>> RestoredVariables(Model model);

// A setup run with feeds is taken to restore a checkpoint, and is made now. One without feeds is
// an initializer, and goes into the result with the assets that it needs.
absl::StatusOr<ExportedModel> ExportModel(Model model, const ExportRequest& request,
                                          const OptimizerOptions& options,
                                          const PipelineExtensions& extensions = {});

}  // namespace planish
