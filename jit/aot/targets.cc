#include "jit/aot/targets.h"

namespace planish::jit {

std::vector<NamedTarget> NamedTargets() {
#if defined(__x86_64__)
  const bool has_v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_v4 = has_v3 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512cd");
  const bool is_arm = false;
#else
  const bool has_v3 = false;
  const bool has_v4 = false;
  const bool is_arm = true;
#endif
  constexpr char kX86[] = "x86_64-unknown-linux-gnu";
  constexpr int64_t kKiB = 1 << 10;
  return {
      {"x86-64-v4", {kX86, "x86-64-v4", "", 64, 32, 32 * kKiB, 1024 * kKiB}, has_v4},
      {"x86-64-v3", {kX86, "x86-64-v3", "", 32, 16, 32 * kKiB, 512 * kKiB}, has_v3},
      {"armv8-a",
       {"aarch64-unknown-linux-gnu", "generic", "+neon", 16, 32, 64 * kKiB, 1024 * kKiB},
       is_arm},
  };
}

}  // namespace planish::jit
