// What the process's control groups allow it, in version 1 or 2.
#pragma once

#include <cstdint>
#include <string>

namespace planish {

// Each is the tightest along the path from the process's group to the root, or else INT64_MAX.
struct CgroupLimits {
  int64_t memory_bytes = INT64_MAX;
  // The quota's worth, rounded up.
  int64_t cpus = INT64_MAX;
};

// `root` is put before each path under /proc and /sys.
CgroupLimits ReadCgroupLimits(const std::string& root);

// This process's limits, read once.
const CgroupLimits& HostCgroupLimits();

}  // namespace planish
