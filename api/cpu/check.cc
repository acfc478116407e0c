#include "api/cpu/check.h"

#include "core/host/cpu.h"

namespace planish {

const char* WhyCpuIsTooOld() {
#ifdef PLANISH_NEEDS_X86_64_V3
  static const bool is_new_enough = CpuRuns(Isa::kX86V3);
  if (!is_new_enough) {
    return "this build of Planish needs a CPU with AVX2 and FMA (x86-64-v3); "
           "for this CPU, build it with --config=baseline";
  }
#endif
  return nullptr;
}

}  // namespace planish
