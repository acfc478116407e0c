#include "passes/analysis/body_users.h"

#include <algorithm>
#include <map>

#include "core/status.h"
#include "graph/builder.h"
#include "graph/control_flow.h"
#include "graph/inference.h"

namespace planish {
namespace {

bool HasFixedSignature(const Function& function) {
  return function.attrs.Find("api_implements") != nullptr ||
         function.attrs.Find("_implements") != nullptr;
}

// Keeps the entries for `ports` of an attribute that has a shape for each output.
void SelectShapes(absl::string_view name, const Node& node, absl::Span<const int> ports,
                  AttrMap& attrs) {
  const Attr* attr = attrs.Find(name);
  const Attr::List* old = attr != nullptr ? attr->try_as<Attr::List>() : nullptr;
  if (old == nullptr || old->empty()) return;
  Attr::List shapes;
  for (const int port : ports) {
    const bool is_known = port != kNewPort && std::ssize(*old) == node.num_outputs();
    shapes.push_back(is_known ? (*old)[port] : Shape::Unranked());
  }
  attrs.Set(name, std::move(shapes));
}

}  // namespace

std::vector<BodyUsers> FindBodyUsers(Module& module, const CallGraph& calls) {
  if (module.functions.empty()) return {};
  std::vector<Graph*> graphs = {&module.main};
  for (auto name = calls.bottom_up().rbegin(); name != calls.bottom_up().rend(); ++name) {
    graphs.push_back(&module.functions.at(*name).body);
  }
  std::vector<BodyUsers> groups;
  std::map<std::pair<bool, std::vector<std::string>>, size_t> group_of;
  absl::flat_hash_map<std::string, int64_t> mentions;
  for (Graph* graph : graphs) {
    for (Node& node : *graph) {
      ForEachCallee(node, [&](const std::string& name) { ++mentions[name]; });
      if (!node.Has(kCall | kControlFlow) || node.Is("_Cluster")) continue;
      const auto [entry, is_new] =
          group_of.try_emplace({IsLoop(node), BodiesOf(node)}, groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].users.push_back({graph, &node});
    }
  }
  for (const auto& [key, index] : group_of) {
    const auto& [is_loop, names] = key;
    BodyUsers& group = groups[index];
    for (const std::string& name : names) {
      Function& function = module.functions.at(name);
      const int64_t roles = std::ranges::count(names, name);
      if (mentions[name] != roles * std::ssize(group.users) || (is_loop && roles > 1) ||
          calls.IsRecursive(name) || HasFixedSignature(function)) {
        group.bodies.clear();
        break;
      }
      if (std::ranges::count(group.bodies, &function.body) == 0)
        group.bodies.push_back(&function.body);
    }
  }
  std::erase_if(groups, [](const BodyUsers& group) { return group.bodies.empty(); });
  return groups;
}

absl::StatusOr<Node*> ChangeSignature(Graph& graph, Node& node, absl::Span<Value* const> inputs,
                                      absl::Span<const int> ports) {
  AttrMap attrs = node.attrs();
  for (const char* name : {"T", "Tin", "_read_only_resource_inputs", "_num_original_outputs"}) {
    attrs.Erase(name);
  }
  if (!IsLoop(node)) {
    Attr::List dtypes;
    for (const int port : ports) dtypes.emplace_back(node.output(port)->dtype());
    attrs.Set("Tout", std::move(dtypes));
  }
  SelectShapes("output_shapes", node, ports, attrs);
  SelectShapes(kProvenShapesAttr, node, ports, attrs);
  absl::StatusOr<NodeSpec> spec =
      MakeNodeSpec(node.op(), node.name(), std::move(attrs), DTypesOf(inputs));
  if (!spec.ok()) return WithContext(spec.status(), "rewriting ", node.Describe());
  spec->origins = node.origins();
  Node* changed = graph.Insert(*std::move(spec), inputs, &node);
  UpdateShapes(*changed);
  changed->AddControlInputs(node.control_inputs());
  for (int i = 0; i < std::ssize(ports); ++i) {
    if (ports[i] != kNewPort) node.output(ports[i])->ReplaceAllUsesWith(changed->output(i));
  }
  node.ReplaceControlUsesWith(changed);
  graph.Erase(&node);
  return changed;
}

}  // namespace planish
