#include "formats/tensorflow/saved_model/restore.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "formats/tensorflow/saved_model/checkpoint_reads.h"
#include "formats/tensorflow/saved_model/object_graph.h"
#include "graph/builder.h"
#include "graph/names.h"
#include "graph/needed_nodes.h"
#include "graph/variable_values.h"

namespace planish {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;

NodeSet NodesFor(const Model& model, const std::vector<Selection>& selections) {
  const std::vector<const Node*> nodes = NeededNodes(model.module, selections);
  return {nodes.begin(), nodes.end()};
}

Node* FindNode(const Graph& graph, absl::string_view tensor) {
  const absl::string_view name = TensorName::Parse(tensor).node;
  for (Node* node : graph.Operations()) {
    if (node->name() == name) return node;
  }
  return nullptr;
}

// A bare graph does not say which node restores it, but tf.train.Saver's names are fixed.
proto::SaverDef FindSaver(const proto::MetaGraphDef& graph, const Graph& main) {
  proto::SaverDef saver = graph.saver_def();
  if (saver.restore_op_name().empty() && FindNode(main, "save/restore_all") != nullptr &&
      FindNode(main, "save/Const") != nullptr) {
    saver.set_restore_op_name("save/restore_all");
    saver.set_filename_tensor_name("save/Const:0");
  }
  return saver;
}

// A TensorFlow 2 checkpoint may be mostly an optimizer's state, which no signature reads. Idles
// the nodes of the restore function that fill only resources which are not `needed`.
absl::Status SkipUnneededResources(const Node& call, const NodeSet& needed, Module& module) {
  Graph& body = module.functions.at(call.attrs().Get<FunctionRef>("f").name).body;
  NodeMap<bool> is_unneeded(body);
  for (int i = 0; i < call.num_inputs(); ++i) {
    is_unneeded[body.parameters()[i]] = !needed.contains(call.input(i)->node());
  }
  for (Node* node : body.Operations()) {
    int resources = 0;
    int unneeded = 0;
    for (const Value* input : node->inputs()) {
      if (input->dtype() != DType::kResource) continue;
      ++resources;
      unneeded += is_unneeded[input->node()];
    }
    const auto is_read = [](const Value* output) { return !output->uses().empty(); };
    if (resources == 0 || unneeded < resources || std::ranges::any_of(node->outputs(), is_read)) {
      continue;
    }
    ASSIGN_OR_RETURN(Node * idle,
                     GraphBuilder(*module.ops, body, node).Add("NoOp", node->name(), {}));
    idle->AddControlInputs(node->control_inputs());
    node->ReplaceControlUsesWith(idle);
    body.Erase(node);
  }
  body.EraseUnreachable();
  return absl::OkStatus();
}

std::vector<StoredVariable> FindVariablesByName(const Graph& main, const Checkpoint& checkpoint) {
  std::vector<StoredVariable> variables;
  for (Node* node : main.Operations()) {
    if (node->Has(kDeclaresVariable) && checkpoint.Contains(node->name())) {
      variables.push_back({node, node->name()});
    }
  }
  return variables;
}

absl::Status AssignFromCheckpoint(const std::vector<StoredVariable>& variables,
                                  const Checkpoint& checkpoint, Module& module, SetupRun& run) {
  std::vector<std::pair<Node*, Tensor>> values;
  for (const auto& [variable, key] : variables) {
    ASSIGN_OR_RETURN(Tensor value, checkpoint.Read(key));
    TensorType declared{variable->attrs().Type("dtype"), variable->attrs().Get<Shape>("shape")};
    // The oldest op could not tell a scalar from an unknown shape.
    if (variable->Is("Variable") && declared.shape.is_scalar()) declared.shape = Shape::Unranked();
    if (value.dtype() != declared.dtype || !value.shape().IsCompatibleWith(declared.shape)) {
      return InvalidArgument("variable '", variable->name(), "' is ", declared.ToString(),
                             ", but checkpoint ", checkpoint.prefix(), " has ",
                             value.type().ToString());
    }
    values.emplace_back(variable, std::move(value));
  }
  return AddAssignments(std::move(values), module, run);
}

absl::Status UseSaver(const proto::MetaGraphDef& graph, const proto::SaverDef& saver,
                      const Checkpoint& checkpoint, Model& model, SetupRun& run) {
  const Node* restore = FindNode(model.module.main, saver.restore_op_name());
  if (restore == nullptr) {
    return NotFound("the graph lacks its restore op, '", saver.restore_op_name(), "'");
  }
  run.feeds.emplace_back(saver.filename_tensor_name(), Tensor::Scalar(checkpoint.prefix()));
  run.targets.push_back(restore->name());
  const Selection restoring{.targets = run.targets};
  if (graph.has_object_graph_def()) {
    const NodeSet needed = NodesFor(model, SelectionsOf(model));
    const NodeSet restored = NodesFor(model, {restoring});
    // Keras 3 can export a restore op that fills copies of the variables that its signatures read.
    const auto is_missed = [&](const Node* node) {
      return node->Has(kDeclaresVariable) && needed.contains(node) && !restored.contains(node);
    };
    if (std::ranges::any_of(needed, is_missed)) {
      ASSIGN_OR_RETURN(
          std::vector<StoredVariable> variables,
          FindCapturedVariables(model.module.main, graph.object_graph_def(), checkpoint));
      std::erase_if(variables, [&](const StoredVariable& each) { return !is_missed(each.node); });
      RETURN_IF_ERROR(AssignFromCheckpoint(variables, checkpoint, model.module, run));
    }
    if (restore->Has(kCall)) RETURN_IF_ERROR(SkipUnneededResources(*restore, needed, model.module));
  }
  return ReplaceCheckpointReads(NodesFor(model, {restoring}), checkpoint, model.module);
}

}  // namespace

absl::Status AddRestoreRun(const proto::MetaGraphDef& graph, const Checkpoint& checkpoint,
                           Model& model) {
  SetupRun run;
  const proto::SaverDef saver = FindSaver(graph, model.module.main);
  if (!saver.restore_op_name().empty()) {
    RETURN_IF_ERROR(UseSaver(graph, saver, checkpoint, model, run));
  } else {
    const std::vector<StoredVariable> variables =
        FindVariablesByName(model.module.main, checkpoint);
    if (variables.empty() &&
        model.module.main.HasOp([](const OpDef& op) { return op.Has(kDeclaresVariable); })) {
      return NotFound("checkpoint ", checkpoint.prefix(), " has none of the graph's variables");
    }
    RETURN_IF_ERROR(AssignFromCheckpoint(variables, checkpoint, model.module, run));
  }
  if (!run.targets.empty()) model.setup.insert(model.setup.begin(), std::move(run));
  return absl::OkStatus();
}

bool NeedsCheckpoint(const Model& model) {
  std::vector<Selection> setup;
  setup.reserve(model.setup.size());
  for (const SetupRun& run : model.setup) setup.push_back({.targets = run.targets});
  const NodeSet initialized = NodesFor(model, setup);
  return std::ranges::any_of(NodesFor(model, SelectionsOf(model)), [&](const Node* node) {
    return node->Has(kDeclaresVariable) && !initialized.contains(node);
  });
}

}  // namespace planish
