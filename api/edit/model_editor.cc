#include "api/edit/model_editor.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/model/interface.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/names.h"
#include "graph/verifier.h"
#include "passes/rewrite/edits.h"

namespace planish::edit {
namespace {

std::string NodeOf(absl::string_view tensor) { return std::string(TensorName::Parse(tensor).node); }

// The nodes that the model feeds or runs by name.
std::set<std::string> PinnedNodes(const Model& model) {
  std::set<std::string> names;
  for (const auto& [key, signature] : model.signatures) {
    for (const Endpoint& input : signature.inputs) names.insert(NodeOf(input.tensor));
    names.insert(signature.targets.begin(), signature.targets.end());
  }
  for (const SetupRun& run : model.setup) {
    for (const auto& [tensor, value] : run.feeds) names.insert(NodeOf(tensor));
    for (const std::string& target : run.targets) names.insert(NodeOf(target));
  }
  for (const Asset& asset : model.assets) names.insert(NodeOf(asset.tensor));
  return names;
}

// Points the signatures' outputs at the graph's results.
void UpdateSignatures(Model& model) {
  const Value* const* result = model.module.main.results().data();
  for (auto& [key, signature] : model.signatures) {
    for (Endpoint& output : signature.outputs) {
      const Value& value = **result++;
      const std::string& name = value.node()->name();
      if (TensorName::Parse(output.tensor) != TensorName{name, value.index()})
        output.tensor = absl::StrCat(name, ":", value.index());
      if (!output.type.shape.IsCompatibleWith(value.shape())) output.type.shape = value.shape();
    }
  }
}

// A bare graph's outputs are fetched by name, so one that was replaced passes its name on.
absl::Status NameResults(Module& module, const std::set<std::string>& pinned) {
  Graph& graph = module.main;
  NameUniquer names;
  absl::flat_hash_map<std::string, Node*> nodes;
  for (Node* node : graph.Operations()) nodes[names.Claim(node->name())] = node;
  std::vector<std::pair<std::string, Value*>> replaced;
  for (size_t i = 0; i < graph.results().size(); ++i) {
    Value* value = graph.results()[i];
    const std::string& name = graph.result_names()[i];
    if (TensorName::Parse(name) != TensorName{value->node()->name(), value->index()})
      replaced.emplace_back(name, value);
  }
  for (auto& [name, value] : replaced) {
    const auto holder = nodes.find(name);
    if (holder == nodes.end() || pinned.contains(name) || holder->second->Has(kFeedable)) {
      name = names.Claim(NodeOf(name));
    } else {
      holder->second->set_name(names.Claim(name + "/replaced"));
    }
    RETURN_IF_ERROR(GraphBuilder(*module.ops, graph).Add("Identity", name, {value}).status());
  }
  return absl::OkStatus();
}

// A base of its own, so that the model exists before the editor that refers to it.
struct ModelCopy {
  std::shared_ptr<const OpRegistry> ops;
  LoadedModel loaded;
};

// The model's outputs are the main graph's results meanwhile, so that edits redirect them as they
// do any use. Names are unique in a main graph, and so stand for its nodes here.
class ModelEditor final : private ModelCopy, public Editor {
 public:
  explicit ModelEditor(ModelCopy copy) : ModelCopy(std::move(copy)), Editor(loaded.model.module) {}

  absl::Status Open() {
    Graph& graph = module().main;
    pinned_ = PinnedNodes(loaded.model);
    for (const auto& [key, signature] : SignaturesOf(loaded.model)) {
      for (const Endpoint& input : signature.inputs) inputs_.push_back(input.tensor);
      for (const Endpoint& output : signature.outputs) {
        ASSIGN_OR_RETURN(Value * value, WithContext(EditorOf(graph).FindValue(output.tensor),
                                                    "signature '", key, "'"));
        graph.AddResult(output.tensor, value);
      }
    }
    for (const Node* node : graph.Operations()) {
      if (!node->is_used()) kept_.insert(node->name());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<LoadedModel> Commit() override {
    RETURN_IF_ERROR(Settle());
    Model model = loaded.model.Clone();
    Graph& graph = model.module.main;
    for (Node* node : graph.Operations()) {
      if (IsKept(*node)) graph.AddControlResult(node);
    }
    for (Graph* each : model.module.Graphs()) each->EraseUnreachable();
    UpdateSignatures(model);
    if (model.signatures.empty()) RETURN_IF_ERROR(NameResults(model.module, pinned_));
    graph.ClearResults();
    RETURN_IF_ERROR(Verify(model.module));
    return DerivedFrom(loaded, std::move(model));
  }

 private:
  bool IsMain(const Graph& graph) const { return &graph == &module().main; }
  bool IsKept(const Node& node) const {
    return kept_.contains(node.name()) || pinned_.contains(node.name());
  }

  bool keeps_shapes() const override { return false; }

  ValueList InputsOf(Graph& graph) override {
    if (!IsMain(graph)) return Editor::InputsOf(graph);
    ValueList values;
    for (const std::string& tensor : inputs_) {
      // A bare graph's input may have been erased.
      if (const auto value = EditorOf(graph).FindValue(tensor); value.ok())
        values.push_back(*value);
    }
    return values;
  }

  NodeList KeptNodesOf(Graph& graph) override {
    NodeList nodes;
    for (Node& node : graph) {
      if (IsMain(graph) && IsKept(node)) nodes.push_back(&node);
    }
    return nodes;
  }

  absl::StatusOr<Value*> Add(Graph& graph, const Expr& expr, const std::string& name) override {
    ASSIGN_OR_RETURN(Value * value, Editor::Add(graph, expr, name));
    if (IsMain(graph) && !name.empty()) kept_.insert(name);
    return value;
  }

  absl::Status Erase(Graph& graph, Node& node) override {
    if (!IsMain(graph)) return Editor::Erase(graph, node);
    const std::string name = node.name();
    if (pinned_.contains(name))
      return InvalidArgument("a signature, an asset or the model's setup names it");
    const bool is_end = DropIfLikelyOutput(node) || kept_.contains(name);
    const NodeList sources = PredecessorsOf(node);
    RETURN_IF_ERROR(Editor::Erase(graph, node));
    kept_.erase(name);
    // Taking off a model's last layer leaves the rest.
    for (const Node* source : sources) {
      if (is_end && !source->is_used() && !source->Has(kConstant)) kept_.insert(source->name());
    }
    return absl::OkStatus();
  }

  // Nothing promises a bare graph's outputs, so one that no node reads may go.
  bool DropIfLikelyOutput(const Node& node) {
    Graph& graph = module().main;
    const auto is_result = [&](const Use& use) { return use.user == graph.return_node(); };
    const auto is_unread = [&](const Value* value) {
      return std::ranges::all_of(value->uses(), is_result);
    };
    if (!loaded.model.signatures.empty() || !node.is_used() ||
        !std::ranges::all_of(node.outputs(), is_unread)) {
      return false;
    }
    std::vector<bool> stays;
    for (const Value* result : graph.results()) stays.push_back(result->node() != &node);
    graph.KeepResults(stays);
    return graph.results().size() < stays.size();
  }

  std::vector<std::string> inputs_;
  std::set<std::string> pinned_;
  // Nodes that stay though nothing uses them: those that came so, and those that the user named.
  absl::flat_hash_set<std::string> kept_;
};

}  // namespace

absl::StatusOr<GraphRef> EditModel(const LoadedModel& loaded,
                                   std::shared_ptr<const OpRegistry> ops) {
  const auto editor = std::make_shared<ModelEditor>(
      ModelCopy{std::move(ops), {loaded.model.Clone(), loaded.source}});
  editor->module().main.ClearResults();
  RETURN_IF_ERROR(editor->Open());
  return GraphRef(editor);
}

LoadedModel DerivedFrom(const LoadedModel& original, Model model) {
  model.ahead_of_time_ms.reset();
  LoadedModel derived{std::move(model), original.source};
  derived.source.is_compiled = false;
  derived.source.output_shapes.clear();
  return derived;
}

}  // namespace planish::edit
