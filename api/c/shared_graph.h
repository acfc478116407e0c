// What a TF_Graph and its sessions share: one model that only grows.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "api/c/known_shapes.h"
#include "frontends/load_model.h"
#include "planish/c_api.h"

namespace planish::c {
class SharedGraph;
}  // namespace planish::c

// Only its users change once it is in a graph.
struct TF_Operation {
  planish::c::SharedGraph* graph;
  planish::Node* node;
  // Among its graph's operations.
  size_t position;
};

namespace planish::c {

// Null if there is no such output.
Value* ValueOf(TF_Output output);

// An output of the imported graph, whose readers are to read one that is there already.
struct InputMapping {
  std::string node;
  int index;
  TF_Output replacement;
};

// Thread-safe. A change that fails leaves it as it was.
class SharedGraph {
 public:
  // `prefix` is empty, or ends in a slash.
  absl::Status Import(LoadedModel loaded, const std::string& prefix = "",
                      absl::Span<const InputMapping> mappings = {});
  absl::StatusOr<TF_Operation*> Add(NodeSpec spec, absl::Span<const TF_Output> inputs,
                                    absl::Span<TF_Operation* const> control_inputs);

  struct Snapshot {
    Model model;
    size_t operations;
  };
  Snapshot TakeSnapshot() const;

  // Both look-ups give null if there is no such operation.
  TF_Operation* Find(absl::string_view name) const;
  TF_Operation* At(size_t position);
  TF_Operation* OperationOf(const Node* node) const;
  absl::Status CheckOwns(const TF_Operation* operation) const;
  absl::StatusOr<Value*> OwnValue(TF_Output output) const;

  std::vector<TF_Input> ConsumersOf(const Value& value) const;
  std::vector<TF_Operation*> ControlUsersOf(const Node& node) const;
  Shape ShapeOf(const Value& value) const;
  absl::Status RefineShape(const Value& value, const Shape& shape);

 private:
  absl::Status CheckNameIsFree(const std::string& name) const;
  Module& ModuleToGrow();
  TF_Operation* Register(Node* node, absl::Span<const Shape> declared);

  mutable std::mutex mutex_;
  // An empty graph has none, so that making one runs nothing that an old CPU lacks.
  std::optional<Model> model_;
  std::deque<TF_Operation> operations_;
  absl::flat_hash_map<absl::string_view, TF_Operation*> by_name_;
  absl::flat_hash_map<const Node*, TF_Operation*> by_node_;
  KnownShapes shapes_;
};

}  // namespace planish::c

struct TF_Graph {
  std::shared_ptr<planish::c::SharedGraph> shared = std::make_shared<planish::c::SharedGraph>();
};
