#include "core/host/cpu.h"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/host/cgroup.h"
#include "gmock/gmock.h"

namespace planish {
namespace {

// The kernel's own reading of the CPU is the reference.
bool KernelLists(std::initializer_list<absl::string_view> flags) {
  std::vector<std::string> listed;
  for (const std::string& line : CpuIdentity()) {
    if (absl::StartsWith(line, "flags")) listed = absl::StrSplit(line, ' ');
  }
  return std::ranges::all_of(flags, [&](auto flag) { return std::ranges::count(listed, flag); });
}

TEST(CpuTest, KnowsTheInstructionSetsThatTheKernelLists) {
  const bool has_v4 = KernelLists({"avx512vl", "avx512bw", "avx512dq", "avx512cd"});
  EXPECT_EQ(CpuRuns(Isa::kX86V3), KernelLists({"avx2", "fma", "bmi1", "bmi2"}));
  EXPECT_EQ(CpuRuns(Isa::kX86V4), has_v4);
  EXPECT_EQ(CpuRuns(Isa::kX86V3Vnni), KernelLists({"avx2", "avx_vnni"}));
  EXPECT_EQ(CpuRuns(Isa::kX86V4Vnni), has_v4 && KernelLists({"avx512_vnni"}));
  EXPECT_EQ(HostCpuResources().vector_bytes, has_v4 ? 64 : KernelLists({"avx"}) ? 32 : 16);
}

TEST(CpuTest, OffersOneThreadForEachAllowedCpu) {
  // Affinity belongs to a thread, so the other tests keep theirs.
  std::jthread([] {
    cpu_set_t allowed;
    ASSERT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (!CPU_ISSET(cpu, &allowed)) continue;
      CPU_SET(cpu, &chosen);
      ASSERT_EQ(sched_setaffinity(0, sizeof chosen, &chosen), 0);
      EXPECT_EQ(AvailableThreads(), std::min<int64_t>(CPU_COUNT(&chosen), HostCgroupLimits().cpus));
    }
  }).join();
}

}  // namespace
}  // namespace planish
