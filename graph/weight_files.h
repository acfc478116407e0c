// Keeps a module's large constants out of memory. See core/weight_file.h.
#pragma once

#include <vector>

#include "graph/module.h"

namespace planish {

// Constants that shared their elements still do.
void MoveConstantsToFiles(Module& module);

std::vector<Tensor> ConstantsInFiles(const Module& module);

// For weights that passes may have read and replaced: drops the pages of those that the module
// does not have.
void DropPagesUnlessUsed(absl::Span<const Tensor> weights, const Module& module);

}  // namespace planish
