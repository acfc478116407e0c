// Gives the system what malloc has kept of freed memory.
#pragma once

#include <malloc.h>

namespace planish {

// It takes up to milliseconds, so it is for the end of work that has freed many megabytes.
inline void ReturnFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace planish
