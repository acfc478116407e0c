// A module that is open for a user to walk and edit, through handles.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "api/edit/graph_editor.h"
#include "frontends/load_model.h"

namespace planish::edit {

// Edits the module in place, for a pass. ModelEditor adds what a whole model needs.
class Editor : public Scope {
 public:
  explicit Editor(Module& module) : module_(module) {}
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  virtual ~Editor() = default;

  Module& module() const { return module_; }
  bool has_changed() const;
  // Settles each graph.
  absl::Status Settle();

  virtual absl::StatusOr<LoadedModel> Commit();

 protected:
  friend class GraphRef;

  GraphEditor& EditorOf(Graph& graph);

  // The passes that follow rely on the shapes that those before have proved.
  virtual bool keeps_shapes() const { return true; }
  virtual ValueList InputsOf(Graph& graph);
  // Nodes to keep though no result needs them.
  virtual NodeList KeptNodesOf(Graph& /*graph*/) { return {}; }
  virtual absl::StatusOr<Value*> Add(Graph& graph, const Expr& expr, const std::string& name) {
    return EditorOf(graph).Add(expr, name);
  }
  virtual absl::Status Erase(Graph& graph, Node& node) { return EditorOf(graph).Erase(node); }

 private:
  Module& module_;
  absl::node_hash_map<const Graph*, GraphEditor> editors_;
};

// The main graph of an editor's module, or a function's body. The public header graph.h says what
// each method means.
class GraphRef {
 public:
  explicit GraphRef(std::shared_ptr<Editor> editor)
      : editor_(std::move(editor)), graph_(&editor_->module().main) {}

  absl::Status status() const { return editor_->CheckOpen(); }

  absl::StatusOr<std::vector<NodeRef>> nodes() const;
  absl::StatusOr<std::vector<ValueRef>> inputs() const;
  absl::StatusOr<std::vector<ValueRef>> outputs() const;
  absl::StatusOr<std::map<std::string, GraphRef>> functions() const;
  absl::StatusOr<NodeRef> FindNode(const std::string& name) const;
  absl::StatusOr<ValueRef> FindValue(const std::string& name) const;

  absl::StatusOr<ValueRef> Add(const Expr& expr, const std::string& name) const;
  absl::StatusOr<ValueRef> Replace(const ValueRef& old, const Expr& replacement) const;
  absl::Status SetInput(const NodeRef& node, int index, const Expr& input) const;
  absl::Status Erase(const NodeRef& node) const;
  absl::StatusOr<LoadedModel> Commit() const;

 private:
  GraphRef(std::shared_ptr<Editor> editor, Graph& graph)
      : editor_(std::move(editor)), graph_(&graph) {}

  absl::StatusOr<ValueRef> RefTo(const absl::StatusOr<Value*>& value) const;

  std::shared_ptr<Editor> editor_;
  Graph* graph_;
};

}  // namespace planish::edit
