#include "passes/analysis/variable_uses.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/names.h"
#include "ops/state/variable.h"

namespace planish {
namespace {

bool IsResource(const Value* value) { return value->dtype() == DType::kResource; }

bool MayResize(const Node& node) {
  if (!node.Is("AssignVariableOp") || node.attrs().Bool("validate_shape")) return false;
  // An unknown op, such as a saver's RestoreV2, never runs.
  if (BehindIdentities(node.input(1))->node()->Has(kOpaque)) return false;
  const Shape& assigned = node.input(1)->shape();
  const Node& handle = *BehindIdentities(node.input(0))->node();
  return !assigned.is_static() || (handle.Is("VarHandleOp") &&
                                   !assigned.IsCompatibleWith(handle.attrs().Get<Shape>("shape")));
}

bool KeepsShapeOfVariable(const Node& node) {
  return !MayResize(node) && !node.Has(kCall | kControlFlow) &&
         std::ranges::none_of(node.outputs(), IsResource);
}

// Whether a node that takes a handle makes none of the writes that are looked for.
using IsHarmless = bool (*)(const Node&);

class WriteFinder {
 public:
  WriteFinder(const Module& module, const CallGraph& calls, const PassThroughs& pass_throughs,
              IsHarmless is_harmless)
      : pass_throughs_(pass_throughs), is_harmless_(is_harmless) {
    for (const std::string& name : calls.bottom_up()) {
      if (calls.IsRecursive(name)) continue;
      const Graph& body = module.functions.at(name).body;
      const ValueSet written = WrittenHandles(body, pass_throughs.OfFunction(name));
      std::vector<bool>& parameters = written_parameters_[name];
      for (const Node* node : body.parameters()) {
        parameters.push_back(written.contains(node->output()));
      }
    }
  }

  using ValueSet = absl::flat_hash_set<const Value*>;

  // `followed_results` tells which results the caller goes on to follow.
  ValueSet WrittenHandles(const Graph& graph, const PassThroughs::Sources& followed_results) const {
    ValueSet written;
    for (size_t i = 0; i < graph.results().size(); ++i) {
      if (followed_results[i] == PassThroughs::kComputed) written.insert(graph.results()[i]);
    }
    const std::vector<Node*> nodes = graph.Operations();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (std::ranges::any_of((*node)->inputs(), IsResource)) Visit(**node, written);
    }
    return written;
  }

 private:
  // The node's users have been visited.
  void Visit(const Node& node, ValueSet& written) const {
    if (is_harmless_(node)) return;
    const PassThroughs::Sources sources = pass_throughs_.Of(node);
    if (node.Has(kCall | kControlFlow)) {
      VisitCall(node, sources, written);
    } else if (sources.empty() || sources[0] == PassThroughs::kComputed) {
      written.insert(node.inputs().begin(), node.inputs().end());
    }
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (sources[port] != PassThroughs::kComputed && written.contains(node.output(port))) {
        written.insert(node.input(sources[port]));
      }
    }
  }

  void VisitCall(const Node& node, const PassThroughs::Sources& sources, ValueSet& written) const {
    const absl::Span<Value* const> arguments = ArgumentsOf(node);
    written.insert(node.inputs().begin(), arguments.begin());
    for (const std::string& callee : BodiesOf(node)) {
      const auto parameters = written_parameters_.find(callee);
      for (int i = 0; i < std::ssize(arguments); ++i) {
        if (parameters == written_parameters_.end() || parameters->second[i] ||
            (IsLoop(node) && sources[i] != i)) {
          written.insert(arguments[i]);
        }
      }
    }
    // A handle that only some branches return, or that changes places in a loop, is lost.
    for (const std::string& body : ProducingBodiesOf(node)) {
      const PassThroughs::Sources returned = pass_throughs_.OfFunction(body);
      for (int port = 0; port < node.num_outputs(); ++port) {
        if (returned[port] != PassThroughs::kComputed && sources[port] == PassThroughs::kComputed) {
          written.insert(arguments[returned[port]]);
        }
      }
    }
  }

  const PassThroughs& pass_throughs_;
  const IsHarmless is_harmless_;
  absl::flat_hash_map<std::string, std::vector<bool>> written_parameters_;
};

VariableSet FindWrites(const Graph& graph, const Module& module, const CallGraph& calls,
                       const PassThroughs& pass_throughs, IsHarmless is_harmless) {
  const WriteFinder::ValueSet handles =
      WriteFinder(module, calls, pass_throughs, is_harmless)
          .WrittenHandles(graph,
                          PassThroughs::Sources(graph.results().size(), PassThroughs::kComputed));
  VariableSet written;
  for (const Node& node : graph) {
    const std::optional<std::string> key = DeclaredVariable(node);
    if (key && handles.contains(node.output())) written.insert(*key);
  }
  for (const std::string& name : calls.bottom_up()) {
    for (const Node& node : module.functions.at(name).body) {
      if (const std::optional<std::string> key = DeclaredVariable(node)) written.insert(*key);
    }
  }
  return written;
}

}  // namespace

std::optional<std::string> DeclaredVariable(const Node& node) {
  if (!node.Has(kDeclaresVariable)) return std::nullopt;
  return VariableKey(node.attrs(), node.origins().front());
}

// No trait stands for these: freeze-variables must have a rewrite for each.
bool OnlyReadsVariable(const Node& node) {
  return !node.Has(kOpaque) && (node.Is("ReadVariableOp") || node.Is("ResourceGather") ||
                                node.Is("ResourceGatherNd") || node.Is("VariableShape") ||
                                node.Is("VarIsInitializedOp") || node.Is("DisableCopyOnRead"));
}

VariableSet FindWrittenVariables(const Graph& graph, const Module& module, const CallGraph& calls,
                                 const PassThroughs& pass_throughs) {
  return FindWrites(graph, module, calls, pass_throughs, OnlyReadsVariable);
}

VariableSet FindResizedVariables(const Module& module) {
  const auto assigns = [](const OpDef& op) { return op.Is("AssignVariableOp"); };
  const auto resizes = [&](const Graph* graph) {
    return graph->HasOp(assigns) && std::ranges::any_of(*graph, MayResize);
  };
  if (std::ranges::none_of(module.Graphs(), resizes)) return {};
  const CallGraph calls(module);
  return FindWrites(module.main, module, calls, PassThroughs(module, calls), KeepsShapeOfVariable);
}

}  // namespace planish
