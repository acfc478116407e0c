// An output that is made of blocks of the first input.
#pragma once

#include <utility>
#include <vector>

#include "core/strided_view.h"
#include "ops/op.h"

namespace planish::array {

// A view of the input, and the view of the output that it fills.
using BlockMove = std::pair<StridedView, StridedView>;

inline prim::Array LowerMoves(const LoweringContext& op, absl::Span<const BlockMove> moves) {
  std::vector<prim::Array> parts;
  std::vector<StridedView> placements;
  for (const auto& [from, to] : moves) {
    parts.push_back(op.builder().View(op.input(0), from));
    placements.push_back(to);
  }
  return op.builder().Assembled(op.output_shape().dims(), parts, placements);
}

}  // namespace planish::array
