#include "offline/export.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/names.h"
#include "graph/variable_values.h"
#include "offline/initializers.h"
#include "offline/tensorflow_quirks.h"
#include "ops/lower.h"
#include "ops/resource_table.h"
#include "ops/state/variable.h"
#include "ops/table/model_files.h"
#include "passes/analysis/variable_uses.h"
#include "passes/pipeline.h"
#include "runtime/exec/kernel_evaluator.h"
#include "runtime/setup.h"

namespace planish {
namespace {

std::string WithPort(absl::string_view tensor) {
  const TensorName name = TensorName::Parse(tensor);
  return absl::StrCat(name.node, ":", name.port);
}

// Decides what pruning keeps, so that one graph serves all signatures and setup runs.
class Boundary {
 public:
  Boundary(Model& model, const Selection& selection) : model_(model) {
    if (model.signatures.empty()) prune_ = PruneForExport(model.module, selection);
    for (const std::string& feed : selection.feeds) cuts_.insert(WithPort(feed));
    if (model.signatures.empty() && model.assets.empty()) return;
    for (Node* node : model.module.main.Operations())
      nodes_.emplace(names_.Claim(node->name()), node);
  }

  absl::StatusOr<Prune> Finish() && {
    RETURN_IF_ERROR(AddInputs());
    for (Asset& asset : model_.assets) RETURN_IF_ERROR(KeepFeedable(asset.tensor));
    for (auto& [key, signature] : model_.signatures) {
      for (Endpoint& output : signature.outputs) {
        const auto wrapper = wrappers_.find(WithPort(output.tensor));
        if (wrapper != wrappers_.end()) output.tensor = wrapper->second;
        prune_.selection.fetches.push_back(output.tensor);
      }
    }
    std::vector<std::string>& targets = prune_.selection.targets;
    for (const auto& [key, signature] : model_.signatures) {
      targets.insert(targets.end(), signature.targets.begin(), signature.targets.end());
    }
    for (const SetupRun& run : model_.setup) {
      targets.insert(targets.end(), run.targets.begin(), run.targets.end());
    }
    return std::move(prune_);
  }

 private:
  // An inner tensor keeps its default, since a caller or another signature may leave it out.
  absl::Status AddInputs() {
    absl::flat_hash_map<const Value*, std::set<std::string>> feeders;
    for (const auto& [key, signature] : model_.signatures) {
      for (const Endpoint& input : signature.inputs) {
        ASSIGN_OR_RETURN(const Value* value, Find(input.tensor));
        feeders[value].insert(key);
      }
    }
    if (feeders.empty()) return absl::OkStatus();
    const NodeMap<bool> lacks_feed =
        FindNodesThatLackAFeed([&](const Value* value) { return feeders.contains(value); });
    std::set<std::string> feeds;
    for (auto& [key, signature] : model_.signatures) {
      for (Endpoint& input : signature.inputs) {
        ASSIGN_OR_RETURN(const Value* value, Find(input.tensor));
        const Node& node = *value->node();
        const std::string tensor = WithPort(input.tensor);
        const bool has_default = !lacks_feed[&node] && value->dtype() != DType::kUnknown;
        const bool is_cut = feeders[value].size() == model_.signatures.size() &&
                            (cuts_.contains(tensor) || !has_default);
        if (node.Has(kFeedable) ? node.num_inputs() == 0 : is_cut) {
          feeds.insert(tensor);
        } else {
          RETURN_IF_ERROR(KeepFeedable(input.tensor));
        }
      }
    }
    prune_.selection.feeds.insert(prune_.selection.feeds.end(), feeds.begin(), feeds.end());
    return absl::OkStatus();
  }

  // Those that need a placeholder which is not an input.
  NodeMap<bool> FindNodesThatLackAFeed(absl::FunctionRef<bool(const Value*)> is_input) const {
    NodeMap<bool> lacks_feed(model_.module.main);
    for (const Node& node : model_.module.main) {
      bool& lacks = lacks_feed[&node];
      lacks = node.Has(kFeedable) && node.num_inputs() == 0 && !is_input(node.output());
      for (const Value* input : node.inputs())
        lacks |= lacks_feed[input->node()] && !is_input(input);
      for (const Node* source : node.control_inputs()) lacks |= lacks_feed[source];
    }
    return lacks_feed;
  }

  // Makes `tensor` name a placeholder, whose default is what it named before.
  absl::Status KeepFeedable(std::string& tensor) {
    std::string& wrapper = wrappers_[WithPort(tensor)];
    if (wrapper.empty()) {
      ASSIGN_OR_RETURN(Value * value, Find(tensor));
      ASSIGN_OR_RETURN(const Node* placeholder,
                       value->node()->Has(kFeedable) ? value->node() : Wrap(value));
      prune_.selection.targets.push_back(placeholder->name());
      prune_.feedable_defaults.insert(placeholder->name());
      wrapper = WithPort(placeholder->name());
    }
    tensor = wrapper;
    return absl::OkStatus();
  }

  // The wrapper has no shape, since an inner tensor may be fed any. It takes over the node's name,
  // unless other outputs or the node's state go by that.
  absl::StatusOr<Node*> Wrap(Value* value) {
    Node& node = *value->node();
    std::string name = node.name();
    if (node.num_outputs() == 1 && !node.Has(kStateful)) {
      node.set_name(names_.Claim(name + "/default"));
    } else {
      name = names_.Claim(name + "/feed");
    }
    ASSIGN_OR_RETURN(Node * wrapper, GraphBuilder(*model_.module.ops, model_.module.main)
                                         .Add("PlaceholderWithDefault", name, {value},
                                              {{"shape", Shape::Unranked()}}));
    value->ReplaceAllUsesWith(wrapper->output());
    wrapper->SetInput(0, value);
    return wrapper;
  }

  absl::StatusOr<Value*> Find(const std::string& tensor) const {
    const TensorName name = TensorName::Parse(tensor);
    const auto node = nodes_.find(name.node);
    if (node == nodes_.end() || name.port >= node->second->num_outputs()) {
      return InvalidArgument("the graph has no tensor '", tensor, "' to feed");
    }
    return node->second->output(name.port);
  }

  Model& model_;
  Prune prune_;
  std::set<std::string> cuts_;
  NameUniquer names_;
  // By the names that they came with.
  absl::flat_hash_map<absl::string_view, Node*> nodes_;
  // The new names of tensors that stay feedable.
  absl::flat_hash_map<std::string, std::string> wrappers_;
};

absl::Status KeepSignatures(const std::vector<std::string>& keys, Model& model) {
  for (const std::string& key : keys) {
    if (!model.signatures.contains(key)) return NotFound("the model has no signature '", key, "'");
  }
  std::erase_if(model.signatures,
                [&](const auto& entry) { return std::ranges::count(keys, entry.first) == 0; });
  return absl::OkStatus();
}

// Leaves only initializers among the setup runs.
absl::Status Restore(Model& model, ResourceTable& resources) {
  AllowModelFiles(model.files, resources);
  ThreadPool this_thread(1);
  for (SetupRun& run : std::exchange(model.setup, {})) {
    if (!run.feeds.empty()) {
      RETURN_IF_ERROR(MakeSetupRun(model, run, {this_thread, &resources}));
      ASSIGN_OR_RETURN(const bool has_more_to_do, ReduceToInitializer(run, model.module));
      if (!has_more_to_do) continue;
    }
    model.setup.push_back({.targets = std::move(run.targets)});
  }
  return absl::OkStatus();
}

std::optional<Tensor> ValueOf(const std::string& key, const ResourceTable& resources) {
  const auto variable = std::dynamic_pointer_cast<Variable>(resources.Find(key));
  if (variable == nullptr || !variable->is_initialized()) return std::nullopt;
  return *variable->Read();
}

// A variable that only a function declares gets a node in the main graph too.
std::map<std::string, Tensor> RemainingVariables(Module& module, const ResourceTable& resources) {
  std::map<std::string, Tensor> variables;
  if (!module.HasOp([](const OpDef& op) { return op.Has(kStateful); })) return variables;
  NameUniquer names;
  for (const Node& node : module.main) names.Claim(node.name());
  VariableSet seen;
  for (const Graph* graph : module.Graphs()) {
    for (const Node* node : graph->Operations()) {
      const std::optional<std::string> key = DeclaredVariable(*node);
      if (!key || !seen.insert(*key).second) continue;
      std::optional<Tensor> value = ValueOf(*key, resources);
      if (!value) continue;
      if (graph != &module.main) {
        NodeSpec spec = node->spec();
        spec.name = names.Claim(spec.name);
        node = module.main.Insert(std::move(spec), {});
      }
      variables.emplace(node->name(), *std::move(value));
    }
  }
  return variables;
}

}  // namespace

absl::StatusOr<Model> ExportedModel::ToModel() && {
  // As in a model that is loaded, where what nothing uses looks like an output.
  model.module.main.ClearResults();
  std::vector<std::pair<Node*, Tensor>> values;
  for (Node* node : model.module.main.Operations()) {
    const auto variable = variables.find(node->name());
    if (variable != variables.end()) values.emplace_back(node, variable->second);
  }
  SetupRun run;
  RETURN_IF_ERROR(AddAssignments(std::move(values), model.module, run));
  if (!run.targets.empty()) model.setup.insert(model.setup.begin(), std::move(run));
  return std::move(model);
}

absl::StatusOr<std::map<std::string, Tensor>> RestoredVariables(Model model) {
  ResourceTable resources;
  RETURN_IF_ERROR(Restore(model, resources));
  return RemainingVariables(model.module, resources);
}

absl::StatusOr<ExportedModel> ExportModel(Model model, const ExportRequest& request,
                                          const OptimizerOptions& options,
                                          const PipelineExtensions& extensions) {
  RETURN_IF_ERROR(KeepSignatures(request.signatures, model));
  ResourceTable resources;
  RETURN_IF_ERROR(Restore(model, resources));
  if (model.signatures.empty() && model.setup.empty()) model.assets.clear();
  if (request.joins_initializers) RETURN_IF_ERROR(JoinInitializers(model));

  ASSIGN_OR_RETURN(Prune prune, Boundary(model, request.selection).Finish());
  RETURN_IF_ERROR(model.module.main.SortTopologically());
  const auto frozen = [&](const std::string& key) {
    return request.keeps_variables ? std::nullopt : ValueOf(key, resources);
  };
  ASSIGN_OR_RETURN(OptimizationReport report,
                   PruneAndOptimizeForExport(
                       model.module, std::move(prune), frozen,
                       extensions.ContextFor(options, KernelEvaluator(), LoweringOracle())));
  RETURN_IF_ERROR(AdaptToTensorFlow(model.module));
  std::map<std::string, Tensor> variables = RemainingVariables(model.module, resources);
  return ExportedModel{std::move(model), std::move(variables), std::move(report)};
}

}  // namespace planish
