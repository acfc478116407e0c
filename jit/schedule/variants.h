// Schedules a nest with free sizes, for all of their values.
//
// A tile must fit its loop, so such a nest gets several variants: one with large tiles, and others
// for loops that turn out shorter. The first whose least extents are met is the one to run. The
// last has none above 1.
#pragma once

#include "jit/schedule/schedule.h"

namespace planish::jit {

// The variants of each nest follow one another.
ScheduledProgram ChooseVariants(NestProgram program, const Target& target);

}  // namespace planish::jit
