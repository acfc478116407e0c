#include "formats/tensorflow/graph_def/export_names.h"

#include "absl/strings/ascii.h"

namespace planish {
namespace {

bool CanStartName(char c) { return absl::ascii_isalnum(c) || c == '.'; }

// [a-z][a-z0-9_]*
std::string LegalArgumentName(std::string name) {
  if (!absl::ascii_isalpha(name[0])) name.insert(0, "arg");
  for (char& c : name) c = absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
  return name;
}

}  // namespace

std::string LegalNodeName(std::string name) {
  if (!CanStartName(name[0])) name.insert(0, "n");
  for (size_t i = 0; i < name.size(); ++i) {
    const bool is_legal = CanStartName(name[i]) || name[i] == '_' || name[i] == '/' ||
                          name[i] == '-' || (name[i] == '>' && CanStartName(name[i + 1]));
    if (!is_legal) name[i] = '_';
  }
  return name;
}

ExportNames::ExportNames(const Graph& graph, Scope scope)
    : uniquer(graph.num_operations()), nodes(graph) {
  const auto legal_name = [&](const Node& node) {
    const bool is_argument = scope == Scope::kFunction && graph.IsBoundary(node);
    return is_argument ? LegalArgumentName(node.name()) : LegalNodeName(node.name());
  };
  // Names are made up only after all that can stay are taken, so that none displaces a user's.
  std::vector<const Node*> renamed;
  for (const Node& node : graph) {
    if (&node == graph.return_node()) continue;
    if (legal_name(node) == node.name() && uniquer.TryBorrow(node.name())) {
      nodes[&node] = node.name();
    } else {
      renamed.push_back(&node);
    }
  }
  for (const Node* node : renamed) nodes[node] = uniquer.Claim(legal_name(*node));
  if (scope == Scope::kMainGraph) return;

  NameUniquer arguments;
  for (const Node* parameter : graph.parameters()) arguments.Claim(nodes[parameter]);
  for (const std::string& name : graph.result_names()) {
    results.push_back(arguments.Claim(LegalArgumentName(name)));
  }
}

}  // namespace planish
