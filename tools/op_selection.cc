#include "tools/op_selection.h"

#include <map>
#include <vector>

#include "ops/op_families.h"

namespace planish {
namespace {

// What importers, passes and decompositions may add to any graph.
constexpr const char* kCommonOps[] = {
    "AddV2",    "BroadcastTo", "Cast",      "ConcatV2", "Const",           "Fill",
    "GatherV2", "Identity",    "MatMul",    "NoOp",     "PartitionedCall", "Placeholder",
    "Reshape",  "Shape",       "Transpose", "Unpack"};

struct GroupIndex {
  GroupIndex() {
    OpTable ops;
    for (const OpGroup add_to : AllOpGroups()) {
      const size_t needed_before = ops.needed().size();
      add_to(ops);
      for (const OpDef* op : ops.registry().List()) group_of.emplace(op->name(), needs.size());
      needs.emplace_back(ops.needed().begin() + needed_before, ops.needed().end());
    }
  }

  std::map<std::string, size_t> group_of;
  std::vector<std::vector<std::string>> needs;
};

}  // namespace

std::set<std::string> OpsOf(const Module& module) {
  std::set<std::string> ops;
  for (const Graph* graph : module.Graphs()) {
    for (const Node* node : graph->Operations()) ops.insert(node->op().name());
  }
  return ops;
}

std::set<size_t> SelectOpGroups(const std::set<std::string>& ops) {
  static const auto* const index = new GroupIndex;
  std::vector<std::string> wanted(ops.begin(), ops.end());
  wanted.insert(wanted.end(), std::begin(kCommonOps), std::end(kCommonOps));
  std::set<size_t> groups;
  while (!wanted.empty()) {
    const auto entry = index->group_of.find(wanted.back());
    wanted.pop_back();
    if (entry == index->group_of.end() || !groups.insert(entry->second).second) continue;
    const std::vector<std::string>& needs = index->needs[entry->second];
    wanted.insert(wanted.end(), needs.begin(), needs.end());
  }
  return groups;
}

}  // namespace planish
