// Ops that read and write protocol buffers.
#pragma once

#include "ops/op.h"

namespace planish {
namespace parse {

void RegisterExampleOps(OpTable& ops);
void RegisterTensorOps(OpTable& ops);

}  // namespace parse

inline constexpr OpGroup kParseOps[] = {
    parse::RegisterExampleOps,
    parse::RegisterTensorOps,
};

}  // namespace planish
