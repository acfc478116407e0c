// The CPU that this process runs on, and how much of it the process may use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace planish {

// The instruction sets that we build or generate code for.
enum class Isa { kX86V3, kX86V3Vnni, kX86V4, kX86V4Vnni, kArmV8, kArmV8DotProd, kArmV8I8mm };

// Runs on any CPU, and before static initializers have.
bool CpuRuns(Isa isa);

// What decides the shape of fast code. The defaults suit a CPU that tells us nothing.
struct CpuResources {
  int64_t vector_bytes = 16;
  int64_t vector_registers = 16;
  int64_t l1_bytes = int64_t{32} << 10;
  int64_t l2_bytes = int64_t{512} << 10;
  // The bandwidth between one core and what lies beyond its second-level cache.
  double l3_bytes_per_cycle = 8;
  // Whether one instruction adds the dot product of two words to a sum: VNNI or Arm's dotprod for
  // integers, and for bfloat16 only where that outruns float32.
  bool has_integer_dots = false;
  bool has_bfloat16_dot = false;
};

CpuResources HostCpuResources();

// The model, features and caches, which stay the same from boot to boot. Empty if the system does
// not tell.
std::vector<std::string> CpuIdentity();

// How many threads CPU affinity and the cgroup quota allow this process.
int AvailableThreads();

}  // namespace planish
