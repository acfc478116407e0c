#include "core/host/cpu.h"

#include <sched.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/host/cgroup.h"

namespace planish {

bool CpuRuns(Isa isa) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  switch (isa) {
    case Isa::kX86V3:
      return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    case Isa::kX86V3Vnni:
      return CpuRuns(Isa::kX86V3) && __builtin_cpu_supports("avxvnni");
    case Isa::kX86V4:
      return CpuRuns(Isa::kX86V3) && __builtin_cpu_supports("avx512vl") &&
             __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512cd");
    case Isa::kX86V4Vnni:
      return CpuRuns(Isa::kX86V4) && __builtin_cpu_supports("avx512vnni");
    default:
      return false;
  }
#else
  switch (isa) {
    case Isa::kArmV8DotProd:
      return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
    case Isa::kArmV8I8mm:
      return CpuRuns(Isa::kArmV8DotProd) && (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0;
    default:
      return isa == Isa::kArmV8;
  }
#endif
}

CpuResources HostCpuResources() {
  CpuResources cpu;
  if (CpuRuns(Isa::kX86V4) || CpuRuns(Isa::kArmV8)) cpu.vector_registers = 32;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx")) cpu.vector_bytes = CpuRuns(Isa::kX86V4) ? 64 : 32;
  // AMD's last cache serves a few cores nearby, rather than all of them over a mesh.
  if (__builtin_cpu_is("amd")) cpu.l3_bytes_per_cycle = 24;
  cpu.has_integer_dots = CpuRuns(CpuRuns(Isa::kX86V4) ? Isa::kX86V4Vnni : Isa::kX86V3Vnni);
  // Intel's has half the rate of float32.
  cpu.has_bfloat16_dot = __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
#else
  cpu.has_integer_dots = CpuRuns(Isa::kArmV8DotProd);
#endif
  if (const int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0) cpu.l1_bytes = bytes;
  if (const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) cpu.l2_bytes = bytes;
  return cpu;
}

std::vector<std::string> CpuIdentity() {
  static constexpr std::array kLastingFacts = {"vendor_id",  "cpu family",      "model",
                                               "model name", "cache size",      "flags",
                                               "Features",   "CPU implementer", "CPU part"};
  std::vector<std::string> facts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const absl::string_view name = *absl::StrSplit(line, ':').begin();
    if (std::ranges::count(kLastingFacts, absl::StripAsciiWhitespace(name)) > 0) {
      facts.push_back(line);
    }
  }
  return facts;
}

int AvailableThreads() {
  cpu_set_t allowed;
  const int64_t threads = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                              ? CPU_COUNT(&allowed)
                              : static_cast<int64_t>(std::thread::hardware_concurrency());
  return static_cast<int>(std::clamp<int64_t>(threads, 1, HostCgroupLimits().cpus));
}

}  // namespace planish
