// The files are laid out as the kernel's documentation of both versions describes.

#include "core/host/cgroup.h"

#include "tests/support/scratch_folder.h"

namespace planish {
namespace {

class CgroupTest : public testing::Test {
 protected:
  void Join(const std::string& groups, const std::string& mounts) const {
    scratch_.Write("proc/self/cgroup", groups);
    scratch_.Write("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  }
  void Set(const std::string& file, const std::string& value) const {
    scratch_.Write("sys/fs/cgroup/" + file, value + "\n");
  }
  CgroupLimits Limits() const { return ReadCgroupLimits(scratch_.Path("")); }

  const ScratchFolder scratch_;
};

TEST_F(CgroupTest, WithoutGroupsThereIsNoLimit) {
  EXPECT_EQ(Limits().memory_bytes, INT64_MAX);
  EXPECT_EQ(Limits().cpus, INT64_MAX);
}

TEST_F(CgroupTest, TheTightestAncestorCountsUnderSystemd) {
  Join("0::/work.slice/job.service\n",
       "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  Set("work.slice/memory.max", "5000");
  Set("work.slice/cpu.max", "max 100000");
  Set("work.slice/job.service/memory.max", "max");
  Set("work.slice/job.service/cpu.max", "250000 100000");
  Set("work.slice/other.service/memory.max", "10");
  EXPECT_EQ(Limits().memory_bytes, 5000);
  EXPECT_EQ(Limits().cpus, 3);
}

TEST_F(CgroupTest, EachControllerOfVersion1HasItsOwnGroupUnderSlurm) {
  Join("7:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/slurm/job_7\n1:name=systemd:/\n",
       "31 22 0:27 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
       "32 22 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
  Set("memory/slurm/job_7/memory.limit_in_bytes", "8000");
  Set("memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712");
  for (const auto& [group, quota] : {std::pair{"slurm", "100000"}, {"slurm/job_7", "-1"}}) {
    Set(std::string("cpu,cpuacct/") + group + "/cpu.cfs_quota_us", quota);
    Set(std::string("cpu,cpuacct/") + group + "/cpu.cfs_period_us", "50000");
  }
  EXPECT_EQ(Limits().memory_bytes, 8000);
  EXPECT_EQ(Limits().cpus, 2);
}

TEST_F(CgroupTest, AContainerSeesOnlyItsOwnPartOfTheHierarchy) {
  Join("0::/docker/abc/inner\n", "30 22 0:26 /docker/abc /my\\040groups rw - cgroup2 none rw\n");
  scratch_.Write("my groups/cpu.max", "50000 100000\n");
  scratch_.Write("my groups/inner/memory.max", "700\n");
  EXPECT_EQ(Limits().memory_bytes, 700);
  EXPECT_EQ(Limits().cpus, 1);
}

}  // namespace
}  // namespace planish
