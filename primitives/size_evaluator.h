// Follows shape arithmetic through a program, whichever ops it came from.
#pragma once

#include <optional>
#include <vector>

#include "primitives/program.h"

namespace planish::prim {

// For one program, which may grow between calls.
class SizeEvaluator {
 public:
  // The elements of a small array of int32, int64 or bool, if they follow from constants and sizes
  // alone. It assumes that a free size fits the type in which it is computed.
  const std::optional<SymDims>& Evaluate(const Program& program, Id id);

 private:
  // By instruction.
  std::vector<std::optional<SymDims>> known_;
};

}  // namespace planish::prim
