#include "api/cpu/check.h"

namespace planish {

const char* WhyCpuIsTooOld() {
#ifdef PLANISH_NEEDS_X86_64_V3
  static const bool is_new_enough = [] {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  }();
  if (!is_new_enough) {
    return "this build of Planish needs a CPU with AVX2 and FMA (x86-64-v3); "
           "for this CPU, build it with --config=baseline";
  }
#endif
  return nullptr;
}

}  // namespace planish
