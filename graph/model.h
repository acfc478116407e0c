// A module with what its files say about using it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/tensor.h"
#include "graph/model_files.h"
#include "graph/module.h"

namespace planish {

// One tensor of a signature. A sparse or ragged one has an endpoint for each of its parts.
struct Endpoint {
  // What the signature calls it.
  std::string key;
  // What the graph calls it: "node:port".
  std::string tensor;
  TensorType type;
  // What to feed if the caller gives nothing. Few inputs have one.
  Tensor default_value;
};

// A SavedModel's signature. Endpoints are in order of key.
struct EntryPoint {
  std::vector<Endpoint> inputs;
  std::vector<Endpoint> outputs;
  std::string method_name;
  // Nodes without outputs that a call runs too, for their effects.
  std::vector<std::string> targets;
};

// A run that a session makes once, before any other: it restores variables or fills tables.
struct SetupRun {
  std::vector<std::pair<std::string, Tensor>> feeds;
  std::vector<std::string> targets;
};

// A file that comes with the model.
struct Asset {
  // The string tensor that takes its path.
  std::string tensor;
  std::string path;
};

// A bare graph has only a module.
struct Model {
  // Constants share their bytes with the original's.
  Model Clone() const {
    return {module.Clone(), tags, signatures, setup, assets, files, ahead_of_time_ms};
  }

  Module module;
  std::vector<std::string> tags;
  std::map<std::string, EntryPoint> signatures;
  std::vector<SetupRun> setup;
  std::vector<Asset> assets;
  ModelFiles files;
  // If `planish optimize` has simplified the graph already: how long that took.
  std::optional<double> ahead_of_time_ms;
};

}  // namespace planish
