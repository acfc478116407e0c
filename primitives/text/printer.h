// Writes the text form of primitives. docs/jit.md has the grammar.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "primitives/program.h"

namespace planish::prim {

// With the defaults, parsing the text gives the same program.
struct PrintOptions {
  // A larger constant shows only its type.
  int64_t max_elements = INT64_MAX;
  // If set, comments name the nodes that instructions come from, in place of their ids.
  std::function<std::string(int source)> describe_source;
};

std::string PrintProgram(const Program& program, const PrintOptions& options = {});

}  // namespace planish::prim
