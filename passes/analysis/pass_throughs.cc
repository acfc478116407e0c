#include "passes/analysis/pass_throughs.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/control_flow.h"

namespace planish {

std::vector<std::string> ProducingBodiesOf(const Node& node) {
  std::vector<std::string> bodies = BodiesOf(node);
  if (IsLoop(node)) bodies.erase(bodies.begin());
  return bodies;
}

bool SharesBuffer(const Node& node) { return node.Has(kView) && !node.Has(kCopiesInTensorFlow); }

PassThroughs::PassThroughs(const Module& module, const CallGraph& calls) : module_(module) {
  for (const std::string& name : calls.bottom_up()) {
    if (calls.IsRecursive(name)) continue;
    Sources sources = Summarize(module.functions.at(name).body);
    functions_.emplace(name, std::move(sources));
  }
}

PassThroughs::Sources PassThroughs::Of(const Node& node) const {
  Sources sources(node.num_outputs(), kComputed);
  if (node.Has(kOpaque)) return sources;
  if (node.Has(kIdentity) && SharesBuffer(node)) {
    std::iota(sources.begin(), sources.end(), 0);
  } else if (node.Is("Switch") || node.Is("Enter")) {
    std::ranges::fill(sources, 0);
  } else if (node.Has(kCall | kControlFlow)) {
    const std::vector<std::string> bodies = ProducingBodiesOf(node);
    if (!bodies.empty()) sources = OfFunction(bodies.front());
    for (const std::string& body : bodies) {
      const Sources others = OfFunction(body);
      for (int port = 0; port < node.num_outputs(); ++port) {
        if (sources[port] != (IsLoop(node) ? port : others[port])) sources[port] = kComputed;
      }
    }
    const int selectors = node.num_inputs() - static_cast<int>(ArgumentsOf(node).size());
    for (int& source : sources) source += source != kComputed ? selectors : 0;
  }
  return sources;
}

PassThroughs::Sources PassThroughs::OfFunction(const std::string& name) const {
  const auto entry = functions_.find(name);
  if (entry != functions_.end()) return entry->second;
  return Sources(module_.functions.at(name).body.results().size(), kComputed);
}

PassThroughs::Sources PassThroughs::Summarize(const Graph& body) const {
  absl::flat_hash_map<const Value*, int> parameters;
  for (int i = 0; i < std::ssize(body.parameters()); ++i) {
    parameters[body.parameters()[i]->output()] = i;
  }
  const auto parameter_of = [&](const Value* value) {
    const auto entry = parameters.find(value);
    return entry != parameters.end() ? entry->second : kComputed;
  };
  for (const Node* node : body.Operations()) {
    // A result that may be dead is not simply the argument.
    if (node->Is("Switch")) continue;
    const Sources sources = Of(*node);
    for (int port = 0; port < node->num_outputs(); ++port) {
      if (sources[port] == kComputed) continue;
      const int parameter = parameter_of(node->input(sources[port]));
      parameters[node->output(port)] = parameter;
    }
  }
  Sources results;
  for (const Value* result : body.results()) results.push_back(parameter_of(result));
  return results;
}

}  // namespace planish
