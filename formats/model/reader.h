// What the reader of a model format is given, and what it gives.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/model/model_input.h"
#include "formats/model/source.h"
#include "graph/model.h"

namespace planish {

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

struct LoadedModel {
  Model model;
  ModelSource source;
};

struct ModelReader {
  // Whether an input that starts so has the format.
  bool (*sniff)(absl::string_view start);
  // Errors name the file that they are about.
  absl::StatusOr<LoadedModel> (*import)(ModelInput input, const OpRegistry& ops,
                                        const LoadOptions& options);
};

using TagSet = std::set<std::string>;

// The position of the graph that the options ask for.
absl::StatusOr<int> ChooseGraph(const std::vector<TagSet>& graphs, const LoadOptions& options);

// Appends the setup runs that the options ask for.
void AddInitializers(const LoadOptions& options, Model& model);

}  // namespace planish
