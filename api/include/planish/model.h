// A graph with its weights and signatures.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "planish/comparison.h"
#include "planish/custom_op.h"
#include "planish/graph.h"
#include "planish/options.h"
#include "planish/status.h"
#include "planish/tensor.h"

namespace planish::v1 {

struct LoadOptions {
  // Which graph of a SavedModel. By default its only one, or else the one tagged "serve", or else
  // the one without tags, which {""} asks for.
  std::vector<std::string> tags;
  // The variables' values. By default the model's own, or those beside it.
  std::string checkpoint;
  // Nodes that each session runs first, such as "init_all_tables".
  std::vector<std::string> initializers;
  std::vector<CustomOp> custom_ops;
  // Where the model may read files, besides its own folder.
  std::vector<std::string> allowed_folders;
  // Either stops the loading.
  std::optional<double> timeout_seconds;
  const std::atomic<bool>* cancel = nullptr;
  // Maps a .planish file, so that processes share it. It must not change while the model is in use.
  bool mmap = false;
};

struct SaveOptions {
  // Replaces even what the output would not keep, such as the original or a user's own files.
  bool overwrite = false;
};

struct TensorInfo {
  // In the graph.
  std::string name;
  DType dtype = DType::kUnknown;
  // Nothing if even the rank is unknown.
  std::optional<Shape> shape;
};

struct Signature {
  std::map<std::string, TensorInfo> inputs;
  std::map<std::string, TensorInfo> outputs;
};

// What to keep of a model. By default, all.
struct Part {
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  std::vector<std::string> signatures;
};

// It never changes, copies share it, and many threads may use it at once.
class Model {
 public:
  // Whatever the command line takes. It never runs machine code from the file.
  static Result<Model> Load(const std::string& path, const LoadOptions& options = {});
  static Result<Model> Parse(std::string_view bytes, const LoadOptions& options = {});
  // What `planish compile` wrote, with its code. Trust the file as you would a shared library.
  static Result<Model> LoadCompiled(const std::string& path, const LoadOptions& options = {});
  // The text form, which holds the graphs but no signatures, variables' values or assets.
  static Result<Model> FromText(std::string_view text, const LoadOptions& options = {});
  // Feeds the default signature of `second` from that of `first`. `connections` gives, for an input
  // key of the second, an output key of the first. By default equal keys connect, or else the only
  // output and the only input.
  static Result<Model> Join(const Model& first, const Model& second,
                            const std::map<std::string, std::string>& connections = {});

  // A bare graph's likely inputs and outputs make its "serving_default".
  const std::map<std::string, Signature>& signatures() const;
  // With those of its functions.
  int64_t node_count() const;
  Result<std::string> ToText() const;

  // The main graph of a copy that shares the weights.
  Result<Graph> Edit() const;
  // The values that a session starts with, by the variable's node. They are not copied.
  Result<std::map<std::string, Tensor>> Variables() const;
  // A model in which these variables start with copies of these values.
  Result<Model> WithVariables(const std::map<std::string, Tensor>& values) const;

  // A session optimizes by itself; this is for saving the result. `report` gets JSON.
  Result<Model> Optimize(const Part& part = {}, const Options& options = {},
                         std::string* report = nullptr) const;
  // A GraphDef if the path ends in .pb or .pbtxt, a SavedModel if in /, and otherwise as it was
  // loaded. It appears whole or not at all.
  Status Save(const std::string& path, const SaveOptions& options = {}) const;
  Result<std::string> ToGraphDef() const;

  // Runs this model and a baseline on the same inputs, and compares their time and their outputs.
  Result<Comparison> Compare(const Model& against, const CompareOptions& options = {}) const;

 private:
  friend class Graph;
  friend class GraphBuilder;
  friend class Session;
  struct Impl;

  explicit Model(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

}  // namespace planish::v1
