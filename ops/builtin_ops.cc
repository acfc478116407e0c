#include "ops/builtin_ops.h"

#include "ops/op_families.h"

namespace planish {
namespace {

// The linker drops the groups that this does not mention.
#ifdef PLANISH_OP_GROUPS
template <size_t... kPositions>
constexpr std::array kGroupsAt = {AllOpGroups()[kPositions]...};
constexpr std::array kGroups = kGroupsAt<PLANISH_OP_GROUPS>;
#else
constexpr std::array kGroups = AllOpGroups();
#endif

}  // namespace

void AddBuiltinOps(OpTable& ops) {
  for (const OpGroup add_to : kGroups) add_to(ops);
#if defined(PLANISH_OP_GROUPS) || defined(PLANISH_LEAN)
  ops.MarkPartial();
#endif
}

const OpTable& BuiltinOpTable() {
  static const OpTable* const table = [] {
    auto* ops = new OpTable;
    AddBuiltinOps(*ops);
    return ops;
  }();
  return *table;
}

}  // namespace planish
