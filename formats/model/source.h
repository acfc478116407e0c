// What a reader learns beyond the Model, for reports and for writing the model again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/shape.h"

namespace planish {

struct Container;

enum class ModelFormat {
  kGraphDef,
  kMetaGraphDef,
  kSavedModel,
  kOptimizedFunction,
  kContainer,
  kOnnx
};

// Where a graph was optimized. The numbers are TensorFlow's.
enum class OptimizationSource : int {
  kUnspecified = 0,
  // Ahead of time, perhaps elsewhere, so with no assumption about the host.
  kAot = 1,
  // In the environment that was to run it.
  kJit = 2,
};

// What an OptimizedFunctionGraph says beyond its graph.
struct FunctionFacts {
  std::string name;
  OptimizationSource source = OptimizationSource::kUnspecified;
  std::optional<double> optimize_ms;
  // A call goes by position, so these give the signature's keys an order.
  std::vector<std::string> arguments;
  std::vector<std::string> results;
  // What the function calls each node that must run, by the node's name.
  std::map<std::string, std::string> control_results;
};

// What the writer inferred of the main graph's nodes, by name. A feed can make it wrong, so it is
// only for describing the graph.
using OutputShapes = absl::flat_hash_map<std::string, std::vector<Shape>>;

struct ModelSource {
  ModelFormat format = ModelFormat::kGraphDef;
  // Whether a front end made some of the graph, from ONNX or StableHLO.
  bool is_translated = false;
  // The prefix of the checkpoint, if there is one.
  std::string checkpoint;
  // What a writer passes on without understanding it, in binary: the GraphDef's own fields, and
  // the MetaGraphDef without its graph.
  std::string unmodelled_graph_fields;
  std::string unmodelled_meta_graph;
  std::optional<FunctionFacts> function;
  // The whole MetaGraphDef, in binary, on request.
  std::string meta_graph;
  // Only a SavedModel's are kept.
  OutputShapes output_shapes;
  // A .planish file's contents. Its code may run only if it was loaded as compiled.
  std::shared_ptr<const Container> container;
  bool is_compiled = false;
};

}  // namespace planish
