// A model from whatever TensorFlow wrote it to. docs/formats.md has the rules.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/planish/container.h"
#include "formats/tensorflow/function/optimized_function.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "graph/model.h"

namespace planish {

enum class ModelFormat { kGraphDef, kMetaGraphDef, kSavedModel, kOptimizedFunction, kContainer };

struct LoadOptions {
  // Which graph of a SavedModel. By default its only one, or else the one tagged "serve", or else
  // the one without tags.
  std::optional<std::vector<std::string>> tags;
  // Anything that FindCheckpoint takes. Without it: a SavedModel's own, or the one beside a .meta.
  std::string checkpoint;
  // Nodes to run before any other, after the model's own initializers.
  std::vector<std::string> initializers;
  // For looking at a model, not for running it: keeps every function, and restores nothing.
  bool as_written = false;
  // The caller asks for a .planish file, and trusts its machine code.
  bool compiled = false;
  // Where the model may read, besides its own folder.
  std::vector<std::string> allowed_folders;
  bool keeps_meta_graph = false;
  // Maps a .planish file, which must then not change while the model is in use.
  bool mapped = false;
};

// What a Model does not say about the files that it came from.
struct ModelSource {
  ModelFormat format = ModelFormat::kGraphDef;
  // The prefix of the checkpoint, if there is one.
  std::string checkpoint;
  // What a writer passes on without understanding it, in binary: the GraphDef's own fields, and
  // the MetaGraphDef without its graph.
  std::string unmodelled_graph_fields;
  std::string unmodelled_meta_graph;
  // Of an OptimizedFunctionGraph.
  std::optional<FunctionFacts> function;
  // The whole MetaGraphDef, in binary, on request.
  std::string meta_graph;
  // Of a SavedModel.
  OutputShapes output_shapes;
  // Of a .planish file, whose code may run only if it was loaded as compiled.
  std::shared_ptr<const Container> container;
  bool is_compiled = false;
};

struct LoadedModel {
  Model model;
  ModelSource source;
};

// The format is recognised by content. The weights are read now: the setup run that restores them
// opens no file.
absl::StatusOr<LoadedModel> LoadModel(const std::string& path, const OpRegistry& ops,
                                      const LoadOptions& options = {});
// A model without a folder, so with no checkpoint or assets but those that its bytes hold.
absl::StatusOr<LoadedModel> ParseModel(std::string bytes, const OpRegistry& ops,
                                       const LoadOptions& options = {});

}  // namespace planish
