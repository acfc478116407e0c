// Finds the nodes that run the same functions, so that a pass can change their signatures together.
#pragma once

#include <vector>

#include "graph/call_graph.h"

namespace planish {

// Calls, conditionals or loops with one list of functions, which nothing else mentions.
struct BodyUsers {
  struct User {
    Graph* graph;
    Node* node;
  };

  std::vector<User> users;
  // In the order of BodiesOf, but each once.
  std::vector<Graph*> bodies;
};

// Callers come before the functions that they call. Leaves out recursive functions, and those whose
// signature means something to a runtime.
std::vector<BodyUsers> FindBodyUsers(Module& module, const CallGraph& calls);

// Puts a node like `node` before it, with these inputs. Its output i
// is like the old `ports[i]`, whose uses it takes, or a loop's new variable if that is kNewPort.
// Erases `node`.
inline constexpr int kNewPort = -1;
absl::StatusOr<Node*> ChangeSignature(Graph& graph, Node& node, absl::Span<Value* const> inputs,
                                      absl::Span<const int> ports);

}  // namespace planish
