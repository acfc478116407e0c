// The trait rule of an op that fails only for want of a kernel.
#pragma once

#include <algorithm>

#include "graph/node.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"

namespace planish {

// A node is kInfallible if all its inputs and outputs have one of these types. A 16-bit float
// counts as float32.
template <typename... Types>
TraitRule InfallibleFor(TypeList<Types...> /*types*/) {
  return [](const Node& node) -> Traits {
    const auto is_listed = [](const Value* value) {
      return ((WidenedFloat(value->dtype()) == kDTypeOf<Types>) || ...);
    };
    const bool all_are = std::ranges::all_of(node.inputs(), is_listed) &&
                         std::ranges::all_of(node.outputs(), is_listed);
    return all_are ? kInfallible : Traits{0};
  };
}

}  // namespace planish
