#include "jit/aot/targets.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/status.h"

namespace planish::jit {

std::vector<NamedTarget> NamedTargets() {
  constexpr char kX86[] = "x86_64-unknown-linux-gnu";
  constexpr char kArm[] = "aarch64-unknown-linux-gnu";
  constexpr int64_t kKiB = 1 << 10;
  constexpr CpuResources kV3 = {32, 16, 32 * kKiB, 512 * kKiB};
  constexpr CpuResources kV4 = {64, 32, 32 * kKiB, 1024 * kKiB};
  constexpr CpuResources kNeon = {16, 32, 64 * kKiB, 1024 * kKiB};
  const auto with_dots = [](CpuResources resources) {
    resources.has_integer_dots = true;
    return resources;
  };
  return {
      {"x86-64-v4-vnni",
       {kX86, "x86-64-v4", "+avx512vnni", with_dots(kV4)},
       CpuRuns(Isa::kX86V4Vnni)},
      {"x86-64-v4", {kX86, "x86-64-v4", "", kV4}, CpuRuns(Isa::kX86V4)},
      {"x86-64-v3-vnni", {kX86, "x86-64-v3", "+avxvnni", with_dots(kV3)}, CpuRuns(Isa::kX86V3Vnni)},
      {"x86-64-v3", {kX86, "x86-64-v3", "", kV3}, CpuRuns(Isa::kX86V3)},
      {"armv8-a-i8mm",
       {kArm, "generic", "+neon,+dotprod,+i8mm", with_dots(kNeon)},
       CpuRuns(Isa::kArmV8I8mm)},
      {"armv8-a-dotprod",
       {kArm, "generic", "+neon,+dotprod", with_dots(kNeon)},
       CpuRuns(Isa::kArmV8DotProd)},
      {"armv8-a", {kArm, "generic", "+neon", kNeon}, CpuRuns(Isa::kArmV8)},
  };
}

std::string ListOfTargets() {
  return absl::StrJoin(NamedTargets(), ", ", [](std::string* text, const NamedTarget& target) {
    absl::StrAppend(text, target.name);
  });
}

absl::Status CheckTargetName(absl::string_view name) {
  if (std::ranges::count(NamedTargets(), name, &NamedTarget::name) > 0) return absl::OkStatus();
  return InvalidArgument("'", name, "' is not among the targets ", ListOfTargets());
}

}  // namespace planish::jit
