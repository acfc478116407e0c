// A TF_Graph is the models that were imported into it. No edge leads from one to another.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "api/c/known_shapes.h"
#include "formats/load_model.h"
#include "planish/c_api.h"

namespace planish::c {

// It never changes once it is in a graph.
struct Import {
  TF_Operation* OperationOf(const Node* node) const { return operations.at(node); }

  LoadedModel loaded;
  // Empty, or with its slash.
  std::string prefix;
  absl::flat_hash_map<const Node*, TF_Operation*> operations;
  KnownShapes shapes;
};

class SharedGraph {
 public:
  // Fails, and adds nothing, if a name is taken.
  absl::StatusOr<const Import*> Add(LoadedModel loaded, const std::string& prefix);

  std::vector<const Import*> imports() const;
  // Both look-ups give null if there is no such operation.
  TF_Operation* Find(absl::string_view name) const;
  TF_Operation* At(size_t position);

 private:
  mutable std::mutex mutex_;
  std::deque<Import> imports_;
  std::vector<std::unique_ptr<TF_Operation>> operations_;
  absl::flat_hash_map<absl::string_view, TF_Operation*> by_name_;
};

// Null if there is no such output.
const Value* ValueOf(TF_Output output);

}  // namespace planish::c

struct TF_Operation {
  const planish::c::Import* import;
  const planish::Node* node;
  std::string name;
};

struct TF_Graph {
  std::shared_ptr<planish::c::SharedGraph> shared = std::make_shared<planish::c::SharedGraph>();
};
