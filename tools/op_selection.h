// Chooses the ops that a build for given models keeps.
#pragma once

#include <set>
#include <string>

#include "graph/module.h"

namespace planish {

// The names of its ops, in every graph.
std::set<std::string> OpsOf(const Module& module);

// The positions in AllOpGroups of the groups that running these ops takes. An unknown op takes
// none.
std::set<size_t> SelectOpGroups(const std::set<std::string>& ops);

}  // namespace planish
