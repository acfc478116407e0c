#include "core/host/cgroup.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string>;

// One hierarchy's place in the file system.
struct Mount {
  // The group that the folder shows. In a container it need not be the root.
  fs::path group;
  fs::path folder;
};

std::string Unescaped(const std::string& field) {
  std::string text;
  return absl::CUnescape(field, &text) ? text : field;
}

// `controllers` is a list such as "cpu,cpuacct", and empty for version 2.
bool MayLimitUs(const std::string& controllers) {
  const Fields names = absl::StrSplit(controllers, ',');
  return controllers.empty() ||
         std::ranges::count(names, "memory") + std::ranges::count(names, "cpu") > 0;
}

std::vector<Mount> MountsOf(const std::string& root, const std::string& controllers) {
  const std::string controller = controllers.substr(0, controllers.find(','));
  std::vector<Mount> mounts;
  std::ifstream table(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    // ID PARENT DEVICE GROUP FOLDER ... - TYPE SOURCE OPTIONS
    const Fields fields = absl::StrSplit(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const Fields options = absl::StrSplit(fields.back(), ',');
    if (controller.empty() ? type == "cgroup2"
                           : type == "cgroup" && std::ranges::count(options, controller) > 0) {
      mounts.push_back({Unescaped(fields[3]), Unescaped(fields[4])});
    }
  }
  // A sandbox may show the files without a mount of their own.
  mounts.push_back({"/", fs::path("/sys/fs/cgroup") / controller});
  return mounts;
}

// A file that says "max" or -1 sets no limit.
void Tighten(const fs::path& folder, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (int64_t bytes = 0; std::ifstream(folder / name) >> bytes && bytes >= 0)
      limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  }
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cpus = std::min(limits.cpus, (quota - 1) / period + 1);
}

}  // namespace

CgroupLimits ReadCgroupLimits(const std::string& root) {
  CgroupLimits limits;
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // ID:CONTROLLERS:GROUP
    const Fields fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3 || !MayLimitUs(fields[1])) continue;
    for (const Mount& mount : MountsOf(root, fields[1])) {
      fs::path folder = root + mount.folder.string();
      Tighten(folder, limits);
      for (const fs::path& name : fs::path(fields[2]).lexically_relative(mount.group)) {
        if (name == "..") break;
        Tighten(folder /= name, limits);
      }
    }
  }
  return limits;
}

const CgroupLimits& HostCgroupLimits() {
  static const CgroupLimits limits = ReadCgroupLimits("");
  return limits;
}

}  // namespace planish
