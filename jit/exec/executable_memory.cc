#include "jit/exec/executable_memory.h"

#include <sys/mman.h>

namespace planish::jit {

bool CanMakeMemoryExecutable() {
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  const bool is_allowed = mprotect(page, 1, PROT_READ | PROT_EXEC) == 0;
  munmap(page, 1);
  return is_allowed;
}

}  // namespace planish::jit
