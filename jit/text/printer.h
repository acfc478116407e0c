// Writes the text form of loop nests and their schedules. docs/jit.md has the grammar.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "jit/ir/loop_nest.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// With the defaults, parsing the text gives the same program, but that cycles are rounded.
struct PrintOptions {
  // A larger constant shows only its type.
  int64_t max_elements = INT64_MAX;
  // Whether schedules show their estimates.
  bool cycles = true;
  // If set, the comment before each nest has this, in place of the id of its node.
  std::function<std::string(int nest)> describe_nest;
};

std::string PrintNests(const NestProgram& program, const PrintOptions& options = {});
std::string PrintNests(const ScheduledProgram& program, const PrintOptions& options = {});

}  // namespace planish::jit
