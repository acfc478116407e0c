// Which variables a graph may change.
#pragma once

#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "graph/module.h"
#include "passes/analysis/pass_throughs.h"

namespace planish {

// A set of variables, each under its VariableKey.
using VariableSet = absl::flat_hash_set<std::string>;

// Nothing unless the node declares a variable, of either kind, that outlives a run.
std::optional<std::string> DeclaredVariable(const Node& node);

// Whether the node does nothing with a variable but read it.
bool OnlyReadsVariable(const Node& node);

// The resource variables that `graph`, which calls the module's functions, may write. A handle that
// goes where it can't be followed counts as written, and so does one that a function makes.
VariableSet FindWrittenVariables(const Graph& graph, const Module& module, const CallGraph& calls,
                                 const PassThroughs& pass_throughs);

// The resource variables that any node of the module may give another shape than they declare.
VariableSet FindResizedVariables(const Module& module);

}  // namespace planish
