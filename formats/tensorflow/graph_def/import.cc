#include "formats/tensorflow/graph_def/import.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/conventions.h"
#include "formats/tensorflow/graph_def/graph_importer.h"
#include "formats/tensorflow/graph_def/unmodelled.h"
#include "graph/call_graph.h"
#include "graph/verifier.h"

namespace planish {
namespace {

absl::Status CheckVersions(const proto::VersionDef& versions) {
  if (versions.min_consumer() > kGraphDefVersion) {
    return Unimplemented("it needs a reader of GraphDef version ", versions.min_consumer(),
                         " or later, and this one is of version ", kGraphDefVersion);
  }
  if (std::ranges::count(versions.bad_consumers(), kGraphDefVersion) > 0) {
    return Unimplemented("it rules out readers of GraphDef version ", kGraphDefVersion);
  }
  return absl::OkStatus();
}

absl::StatusOr<Function> ImportFunction(const FunctionInstance& instance, ImportContext& context) {
  const AttrDecoder decoder(context.tensors, context.functions, instance.binding);
  Function function;
  ASSIGN_OR_RETURN(function.attrs, decoder.Decode(*instance.definition->mutable_attr()));
  KeepUnmodelledFields(*instance.definition, function.attrs);
  ASSIGN_OR_RETURN(function.body, ImportBody(instance, context));
  return function;
}

// The nodes with effects that neither the results nor a later such node need.
std::vector<Node*> StrayEffects(const Graph& body, const CallGraph& calls) {
  NodeMap<bool> is_needed(body);
  const auto need = [&](const Node* source) { is_needed[source] = true; };
  body.return_node()->ForEachPredecessor(need);
  std::vector<Node*> nodes = body.Operations();
  std::ranges::reverse(nodes);
  std::vector<Node*> strays;
  for (Node* node : nodes) {
    if (!is_needed[node]) {
      if (!calls.HasEffects(*node)) continue;
      strays.push_back(node);
    }
    node->ForEachPredecessor(need);
  }
  std::ranges::reverse(strays);
  return strays;
}

// A direct call runs every stateful node of its function, where other calls run only what the
// results need. The IR knows just the second kind, so the first gets more control results.
void KeepEffectsOfDirectCalls(Module& module, FunctionLibrary& library) {
  std::map<std::string, std::vector<Node*>> direct_calls;
  absl::flat_hash_set<std::string> called_otherwise;
  for (Graph* graph : module.Graphs()) {
    for (Node& node : *graph) {
      if (node.Has(kCall) && node.attrs().HasFlag(kDirectCallAttr)) {
        direct_calls[node.attrs().Get<FunctionRef>("f").name].push_back(&node);
      } else {
        ForEachCallee(node, [&](const std::string& name) { called_otherwise.insert(name); });
      }
    }
  }
  if (direct_calls.empty()) return;

  // A function that is called both ways is split in two. Its copy is made only after every call
  // has its final callee, since the copy may contain such calls.
  const CallGraph calls(module);
  std::map<std::string, std::string> copies;
  std::map<std::string, std::vector<Node*>> strays;
  for (const auto& [name, nodes] : direct_calls) {
    strays[name] = StrayEffects(module.functions.at(name).body, calls);
  }
  for (const auto& [name, nodes] : direct_calls) {
    if (strays[name].empty() || !called_otherwise.contains(name)) continue;
    copies[name] = library.ClaimName(name);
    for (Node* node : nodes) node->mutable_attrs().Set("f", FunctionRef{copies[name]});
  }
  for (const auto& [name, nodes] : strays) {
    Function& function = module.functions.at(name);
    const auto copy = copies.find(name);
    Graph as_written = copy != copies.end() ? function.body.Clone() : Graph();
    for (Node* node : nodes) function.body.AddControlResult(node);
    if (copy == copies.end()) continue;
    module.functions[copy->second] = {function.attrs,
                                      std::exchange(function.body, std::move(as_written))};
  }
}

}  // namespace

absl::StatusOr<Module> ImportModule(proto::GraphDef& graph_def, const OpRegistry& ops,
                                    Functions functions, PackedNodes packed) {
  // Most other messages parse too, as nothing but unknown fields.
  if (graph_def.node().empty() && packed.main.empty())
    return InvalidArgument("not a GraphDef, or one without nodes");
  RETURN_IF_ERROR(CheckVersions(graph_def.versions()));
  Module module(ops);
  module.producer_version = graph_def.versions().producer();
  const std::vector<SharedBytes> blobs = std::move(packed.blobs);
  ImportContext context{ops, module.producer_version, std::move(packed), TensorDecoder(blobs)};
  RETURN_IF_ERROR(context.functions.Load(*graph_def.mutable_library(), context.tensors));
  if (functions == Functions::kAll) {
    RETURN_IF_ERROR(context.functions.InstantiateAll(graph_def.library()));
  }
  ASSIGN_OR_RETURN(module.main, ImportMainGraph(graph_def, context));
  while (const FunctionInstance* instance = context.functions.NextInstance()) {
    absl::StatusOr<Function> function = ImportFunction(*instance, context);
    RETURN_IF_ERROR(WithContext(function.status(), "function '",
                                instance->definition->signature().name(), "'"));
    module.functions.emplace(instance->name, *std::move(function));
  }
  KeepEffectsOfDirectCalls(module, context.functions);
  RETURN_IF_ERROR(VerifyLinks(module));
  return module;
}

OutputShapes ReadOutputShapes(const proto::GraphDef& graph_def) {
  OutputShapes shapes;
  for (const proto::NodeDef& node : graph_def.node()) {
    for (const proto::AttrEntry& attr : node.attr()) {
      if (attr.key() != "_output_shapes") continue;
      for (const proto::TensorShapeProto& shape : attr.value().list().shape())
        shapes[node.name()].push_back(DecodeShape(shape).value_or(Shape::Unranked()));
    }
  }
  return shapes;
}

}  // namespace planish
