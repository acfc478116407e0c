#include "formats/report/drawing.h"

#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "graph/origin_path.h"

namespace planish {
namespace {

class Draftsman {
 public:
  Draftsman(const Module& module, std::vector<Drawing::Box>& boxes)
      : module_(module), boxes_(boxes) {}

  void Run() {
    AddGraph(module_.main, "", nullptr);
    for (const auto& [name, function] : module_.functions) {
      if (!clustered_.contains(&function.body)) AddGraph(function.body, name, nullptr);
    }
    // Afterwards, for the sake of back edges.
    for (const auto& [node, position] : positions_) {
      for (const Value* input : node->inputs()) {
        while (aliases_.contains(input)) input = aliases_.at(input);
        boxes_[position].inputs.push_back(positions_.at(input->node()));
      }
      for (const Node* source : node->control_inputs()) {
        if (positions_.contains(source)) {
          boxes_[position].control_inputs.push_back(positions_.at(source));
        }
      }
    }
  }

 private:
  void AddGraph(const Graph& graph, const std::string& function, const Node* cluster) {
    for (const Node& node : graph) {
      if (&node == graph.return_node() || (cluster != nullptr && graph.IsBoundary(node))) continue;
      if (node.Is("_Cluster")) {
        AddCluster(node, function);
        continue;
      }
      positions_[&node] = static_cast<int>(boxes_.size());
      const auto append_type = [](std::string* out, const Value* output) {
        *out += output->type().ToString();
      };
      boxes_.push_back({PathOf(node), graph.IsBoundary(node) ? "Input" : node.op().name(),
                        absl::StrJoin(node.outputs(), ", ", append_type), function,
                        cluster != nullptr ? cluster->name() : ""});
    }
  }

  void AddCluster(const Node& cluster, const std::string& function) {
    const Graph& body = module_.FindFunction(cluster.attrs().Get<FunctionRef>("f").name)->body;
    clustered_.insert(&body);
    for (int i = 0; i < cluster.num_inputs(); ++i) {
      aliases_[body.parameters()[i]->output()] = cluster.input(i);
    }
    for (int i = 0; i < cluster.num_outputs(); ++i) aliases_[cluster.output(i)] = body.results()[i];
    AddGraph(body, function, &cluster);
  }

  const Module& module_;
  std::vector<Drawing::Box>& boxes_;
  absl::flat_hash_map<const Node*, int> positions_;
  absl::flat_hash_map<const Value*, const Value*> aliases_;
  absl::flat_hash_set<const Graph*> clustered_;
};

// Graphviz would read a backslash as a command, and an ampersand as the start of an entity.
std::string Escaped(const std::string& text) {
  return absl::StrReplaceAll(
      text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}, {"\n", " "}, {{"\0", 1}, " "}});
}

}  // namespace

Drawing::Drawing(const Module& module) { Draftsman(module, boxes).Run(); }

std::string Drawing::ToDot() const {
  std::map<std::string, std::string> frames;
  std::string edges;
  for (size_t i = 0; i < boxes.size(); ++i) {
    const Box& box = boxes[i];
    absl::StrAppend(&frames[box.cluster.empty() ? box.function : box.cluster], "  n", i,
                    " [label=\"", Escaped(box.name), "\\n", Escaped(box.op), " ", box.types,
                    "\"];\n");
    for (const int source : box.inputs) absl::StrAppend(&edges, "  n", source, " -> n", i, ";\n");
    for (const int source : box.control_inputs) {
      absl::StrAppend(&edges, "  n", source, " -> n", i, " [style=dashed];\n");
    }
  }
  std::string text = "digraph planish {\n  node [shape=box, fontname=\"sans-serif\"];\n";
  int count = 0;
  for (const auto& [title, nodes] : frames) {
    text += title.empty() ? nodes
                          : absl::StrCat("  subgraph cluster_", count++, " {\n  label=\"",
                                         Escaped(title), "\";\n", nodes, "  }\n");
  }
  return text + edges + "}\n";
}

}  // namespace planish
