// Names that TensorFlow accepts: legal, and unique where they must be.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/names.h"

namespace planish {

// [A-Za-z0-9.][A-Za-z0-9_./-]*, or several of those joined by '>'.
std::string LegalNodeName(std::string name);
inline bool IsLegalName(const std::string& name) { return LegalNodeName(name) == name; }

struct ExportNames {
  enum class Scope { kMainGraph, kFunction };

  // A name that is legal already stays with the first node that has it.
  ExportNames(const Graph& graph, Scope scope);

  NameUniquer uniquer;
  // They belong to the graph or to the uniquer.
  NodeMap<absl::string_view> nodes;
  // Only a function has results to name.
  std::vector<std::string> results;
};

}  // namespace planish
