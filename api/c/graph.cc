#include "api/c/graph.h"

#include <algorithm>
#include <utility>

#include "api/c/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"

namespace planish::c {
namespace {

// Messages that follow one another read as one.
absl::StatusOr<std::string> Serialize(const SharedGraph& graph) {
  std::string bytes;
  for (const Import* import : graph.imports()) {
    Module module = import->loaded.model.module.Clone();
    for (Node* node : module.main.Operations()) node->set_name(import->prefix + node->name());
    ASSIGN_OR_RETURN(const std::string part, SerializeGraphDef(module, Encoding::kBinary));
    bytes += part;
  }
  return bytes;
}

absl::StatusOr<Shape> ShapeOf(TF_Output output) {
  const Value* value = ValueOf(output);
  if (value == nullptr) return OutOfRange("the operation has no output ", output.index);
  return output.oper->import->shapes.at(value);
}

}  // namespace

absl::StatusOr<const Import*> SharedGraph::Add(LoadedModel loaded, const std::string& prefix) {
  const std::lock_guard lock(mutex_);
  const std::string start = prefix.empty() || prefix.ends_with('/') ? prefix : prefix + "/";
  for (const Node* node : loaded.model.module.main.Operations()) {
    if (by_name_.contains(start + node->name()))
      return InvalidArgument("the graph has a node '", start, node->name(), "' already");
  }
  Import& import = imports_.emplace_back(Import{std::move(loaded), start});
  import.shapes = FindKnownShapes(import.loaded);
  for (const Node* node : import.loaded.model.module.main.Operations()) {
    operations_.push_back(
        std::make_unique<TF_Operation>(TF_Operation{&import, node, start + node->name()}));
    TF_Operation* operation = operations_.back().get();
    import.operations[node] = by_name_[operation->name] = operation;
  }
  return &import;
}

std::vector<const Import*> SharedGraph::imports() const {
  const std::lock_guard lock(mutex_);
  std::vector<const Import*> list;
  list.reserve(imports_.size());
  for (const Import& import : imports_) list.push_back(&import);
  return list;
}

TF_Operation* SharedGraph::Find(absl::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto entry = by_name_.find(name);
  return entry != by_name_.end() ? entry->second : nullptr;
}

TF_Operation* SharedGraph::At(size_t position) {
  const std::lock_guard lock(mutex_);
  return position < operations_.size() ? operations_[position].get() : nullptr;
}

const Value* ValueOf(TF_Output output) {
  const bool exists = output.oper != nullptr && output.index >= 0 &&
                      output.index < output.oper->node->num_outputs();
  return exists ? output.oper->node->output(output.index) : nullptr;
}

}  // namespace planish::c

using planish::c::Report;

TF_Graph* TF_NewGraph() { return new TF_Graph; }
void TF_DeleteGraph(TF_Graph* graph) { delete graph; }

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::string bytes, planish::c::Serialize(*graph->shared));
    return planish::c::Fill(*graph_def, bytes);
  });
}

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  return graph->shared->Find(name);
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  TF_Operation* operation = graph->shared->At(*position);
  if (operation != nullptr) ++*position;
  return operation;
}

int TF_GraphGetTensorNumDims(TF_Graph* /*graph*/, TF_Output output, TF_Status* status) {
  const absl::StatusOr<planish::Shape> shape = planish::c::ShapeOf(output);
  Report(status, [&] { return shape.status(); });
  return shape.ok() && shape->has_rank() ? shape->rank() : -1;
}

void TF_GraphGetTensorShape(TF_Graph* /*graph*/, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const planish::Shape shape, planish::c::ShapeOf(output));
    const int rank = shape.has_rank() ? shape.rank() : -1;
    if (rank != num_dims) return planish::InvalidArgument("the rank is ", rank, ", not ", num_dims);
    std::ranges::copy(shape.dims(), dims);
    return absl::OkStatus();
  });
}
