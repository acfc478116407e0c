// What a program's own arithmetic says about the size of its values.
#pragma once

#include "primitives/program.h"

namespace planish::prim {

// Whether no element of the value can be NaN or infinite, or come near overflowing a float32.
bool IsAlwaysModerate(const Program& program, Id id);

}  // namespace planish::prim
