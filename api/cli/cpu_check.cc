// Stops the program on a CPU that is too old for it.

#include <cstdio>
#include <cstdlib>

#include "api/cpu/check.h"

namespace {

// Runs before every other initializer, since those may already use the newer instructions.
[[gnu::constructor(101)]] void CheckCpu() {
  if (const char* reason = planish::WhyCpuIsTooOld()) {
    std::fprintf(stderr, "planish: %s\n", reason);
    std::_Exit(1);
  }
}

}  // namespace
