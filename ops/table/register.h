// Ops on lookup tables.
#pragma once

#include "ops/op.h"

namespace planish {
namespace table {

void RegisterAccessOps(OpTable& ops);
void RegisterCreationOps(OpTable& ops);
void RegisterReadFile(OpTable& ops);
void RegisterTextFileOps(OpTable& ops);

}  // namespace table

inline constexpr OpGroup kTableOps[] = {
    table::RegisterAccessOps,
    table::RegisterCreationOps,
    table::RegisterReadFile,
    table::RegisterTextFileOps,
};

}  // namespace planish
