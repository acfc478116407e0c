#include "api/export/exporting.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "api/export/key_names.h"
#include "api/model/endpoints.h"
#include "api/model/interface.h"
#include "core/status.h"
#include "graph/names.h"
#include "graph/needed_nodes.h"
#include "ops/resource_table.h"
#include "passes/prepare/drop_asserts.h"

namespace planish {
namespace {

// Adds those of the candidates that the signature's outputs still need.
void AddNeededInputs(const std::vector<Endpoint>& candidates, bool only_placeholders,
                     const Module& module, EntryPoint& signature) {
  absl::flat_hash_set<absl::string_view> needed;
  for (const Node* node : NeededNodes(module, {SelectionOf(signature)})) {
    if (node->Has(kFeedable) || !only_placeholders) needed.insert(node->name());
  }
  for (const Endpoint& input : candidates) {
    const TensorName name = TensorName::Parse(input.tensor);
    const auto is_same = [&](const Endpoint& each) {
      return TensorName::Parse(each.tensor) == name;
    };
    if (needed.contains(name.node) && std::ranges::none_of(signature.inputs, is_same))
      signature.inputs.push_back(input);
  }
}

// The signature that the chosen feeds and fetches make of an interface.
absl::StatusOr<EntryPoint> MakeSignature(const Choice& choice, const Module& module,
                                         const Interface& interface) {
  EntryPoint signature{.method_name = "tensorflow/serving/predict", .targets = interface.targets};
  ASSIGN_OR_RETURN(signature.outputs, interface.Fetches(choice, module.main));
  for (const std::string& name : choice.feeds) {
    ASSIGN_OR_RETURN(signature.inputs.emplace_back(), interface.FindInput(name, module.main));
  }
  AddNeededInputs(interface.inputs, /*only_placeholders=*/!choice.feeds.empty(), module, signature);
  std::vector<Endpoint> placeholders;
  for (const Value* input : RequiredInputs(module.main)) placeholders.push_back(EndpointOf(*input));
  AddNeededInputs(placeholders, /*only_placeholders=*/true, module, signature);
  std::ranges::sort(signature.inputs, {}, &Endpoint::key);
  std::ranges::sort(signature.outputs, {}, &Endpoint::key);
  return signature;
}

std::string StateKey(const Node& node) {
  return ResourceKey("state", node.attrs(), node.origins().front());
}

// The keys of the variables and tables among these nodes.
absl::flat_hash_set<std::string> StateOf(const std::vector<const Node*>& nodes) {
  absl::flat_hash_set<std::string> keys;
  for (const Node* node : nodes) {
    if (node->Has(kStateful) && (node->num_inputs() == 0 || node->Has(kDeclaresTable)))
      keys.insert(StateKey(*node));
  }
  return keys;
}

// A function can have neither initializers nor assets, and those of other signatures can go.
void DropUnneededSetup(const EntryPoint& signature, Model& model) {
  const std::vector<const Node*> needed = NeededNodes(model.module, {SelectionOf(signature)});
  const absl::flat_hash_set<std::string> state = StateOf(needed);
  const auto is_read = [&](const std::string& key) { return state.contains(key); };
  std::erase_if(model.setup, [&](const SetupRun& run) {
    return run.feeds.empty() &&
           std::ranges::none_of(StateOf(NeededNodes(model.module, {{.targets = run.targets}})),
                                is_read);
  });
  std::erase_if(model.assets, [&](const Asset& asset) {
    return std::ranges::count(needed, TensorName::Parse(asset.tensor).node, &Node::name) == 0;
  });
}

// A feed or fetch may be a key of a signature other than the default, if only one has them all.
Choice WithImpliedSignature(Choice choice, const Model& model) {
  if (!choice.signatures.empty()) return choice;
  const auto resolve = [&](const std::vector<std::string>& names, const auto& endpoints) {
    return std::ranges::all_of(names, [&](const std::string& name) {
      return std::ranges::count(endpoints, name, &Endpoint::key) > 0 ||
             std::ranges::count(model.module.main, TensorName::Parse(name).node, &Node::name) > 0;
    });
  };
  for (const auto& [key, signature] : model.signatures) {
    if (resolve(choice.feeds, signature.inputs) && resolve(choice.fetches, signature.outputs))
      choice.signatures.push_back(key);
  }
  if (choice.signatures.size() > 1) choice.signatures.clear();
  return choice;
}

// A mutable table that the setup fills and an output reads. Without the setup it would be empty,
// and unlike other tables it would not say so.
const Node* FindFilledTable(const Model& exported) {
  Selection setup;
  for (const SetupRun& run : exported.setup)
    setup.targets.insert(setup.targets.end(), run.targets.begin(), run.targets.end());
  if (setup.targets.empty()) return nullptr;
  Selection outputs;
  for (const Node* node : exported.module.main.control_results()) {
    if (std::ranges::count(setup.targets, node->name()) == 0)
      outputs.targets.push_back(node->name());
  }
  const absl::flat_hash_set<std::string> filled = StateOf(NeededNodes(exported.module, {setup}));
  for (const Node* node : NeededNodes(exported.module, {outputs})) {
    const bool is_mutable_table = node->Has(kDeclaresTable) && !node->Is("HashTable");
    if (is_mutable_table && filled.contains(StateKey(*node))) return node;
  }
  return nullptr;
}

}  // namespace

bool KeepsAll(const Choice& choice, const Settings& settings) {
  const OptimizerOptions& options = settings.session.optimizer;
  return choice.signatures.empty() && choice.feeds.empty() && choice.fetches.empty() &&
         settings.pins.empty() && settings.shapes.empty() && settings.plugins.passes.empty() &&
         std::ranges::count(options.enabled_passes, kDropAssertsPass) == 0 &&
         std::ranges::count(options.pass_order, kDropAssertsPass) == 0;
}

absl::StatusOr<ExportRequest> MakeRequest(const Choice& choice, ModelFormat format, Model& model) {
  for (const std::string& key : choice.signatures)
    RETURN_IF_ERROR(CheckHasSignature(model.signatures, key));
  const bool is_cut = !choice.feeds.empty() || !choice.fetches.empty();
  if (is_cut && choice.signatures.size() > 1) {
    return InvalidArgument(choice.words.feed, " and ", choice.words.fetch,
                           " go with one signature at most");
  }
  ExportRequest request{.signatures = choice.signatures,
                        .joins_initializers = format == ModelFormat::kSavedModel};
  const bool is_function = format == ModelFormat::kOptimizedFunction;
  if (is_function && choice.signatures.size() > 1)
    return InvalidArgument("a function is one signature; choose it with ", choice.words.signature);
  if (!is_cut && !is_function && !model.signatures.empty()) {
    if (!request.signatures.empty()) return request;
    for (const auto& [key, signature] : model.signatures) request.signatures.push_back(key);
    return request;
  }
  ASSIGN_OR_RETURN(const Interface interface,
                   ChooseInterface(WithImpliedSignature(choice, model), model));
  if (format == ModelFormat::kGraphDef && interface.signature.empty()) {
    request.selection = {choice.feeds, choice.fetches};
    // Otherwise every unused node would be kept, the saver among them.
    if (!model.setup.empty() && choice.fetches.empty()) {
      ASSIGN_OR_RETURN(const auto outputs, interface.Fetches(choice, model.module.main));
      for (const Endpoint& output : outputs) request.selection.fetches.push_back(output.tensor);
    }
    return request;
  }
  request.signatures = {interface.signature.empty() ? kDefaultSignature : interface.signature};
  EntryPoint& signature = model.signatures[request.signatures[0]];
  ASSIGN_OR_RETURN(signature, MakeSignature(choice, model.module, interface));
  for (const Endpoint& input : signature.inputs) {
    if (is_function || std::ranges::count(choice.feeds, input.key) > 0)
      request.selection.feeds.push_back(input.tensor);
  }
  if (is_function) DropUnneededSetup(signature, model);
  return request;
}

absl::StatusOr<ExportedModel> ExportWithin(const Settings& settings, Model model,
                                           ExportRequest& request,
                                           const PipelineExtensions& watchers) {
  const OptimizerOptions& options = settings.session.optimizer;
  const PipelineExtensions extensions = settings.plugins.AddedTo(watchers);
  // Only a model with a setup run has variables to freeze.
  std::optional<Model> original;
  if (!model.setup.empty()) original = model.Clone();
  ASSIGN_OR_RETURN(ExportedModel exported,
                   ExportModel(std::move(model), request, options, extensions));
  if (!original || exported.model.module.ConstantBytes() <= settings.max_frozen_bytes)
    return exported;
  request.keeps_variables = true;
  return ExportModel(*std::move(original), request, options, extensions);
}

absl::Status FitToFormat(ExportedModel& exported, const ExportRequest& request,
                         const Choice& choice, ModelFormat format, const ModelSource& source) {
  if (format == ModelFormat::kSavedModel) return absl::OkStatus();
  const char* kind = format == ModelFormat::kGraphDef ? "a GraphDef" : "a function";
  const auto refuse = [&](const auto&... cause) {
    return InvalidArgument(cause..., "; write a SavedModel with ", choice.words.saved_model);
  };
  if (!exported.variables.empty()) {
    if (request.keeps_variables) return refuse("its weights are too large for ", kind);
    return refuse("variable '", exported.variables.begin()->first,
                  "' can't become a constant, and ", kind, " holds no state");
  }
  Model& model = exported.model;
  if (format == ModelFormat::kOptimizedFunction) {
    if (model.setup.empty() && model.assets.empty()) return absl::OkStatus();
    return refuse("it needs an initializer, and a function holds no state");
  }
  // Whoever runs a bare graph names its initializers, as they must for the export.
  const bool is_bare = source.format == ModelFormat::kGraphDef && source.checkpoint.empty();
  if (const Node* table = is_bare ? nullptr : FindFilledTable(model)) {
    return refuse("table '", table->origins().front().node_name(),
                  "' would be empty, since a GraphDef holds no state");
  }
  return NameTensorsAfterKeys(choice, model);
}

}  // namespace planish
