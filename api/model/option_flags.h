// What a user may set on top of a config.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options.h"

namespace planish {

inline constexpr int kMaxThreads = 1024;

struct OptionFlags {
  absl::StatusOr<SessionOptions> AppliedTo(SessionOptions options) const;
  // Of a config's bytes. Empty ones give our best.
  absl::StatusOr<SessionOptions> AppliedToConfig(const std::string& config) const;

  std::optional<OptLevel> opt_level;
  std::optional<JitLevel> jit_level;
  std::optional<int64_t> max_folded_constant_bytes;
  bool cse = false;
  bool constant_folding = false;
  bool function_inlining = false;
  bool strict_math = false;
  int64_t max_folded_growth_bytes = 0;
  std::vector<std::string> enabled_passes;
  std::vector<std::string> disabled_passes;
  std::vector<std::string> pass_order;
  ProfilingMode profiling = 0;
  std::optional<int> threads;
  std::optional<double> timeout_seconds;
};

}  // namespace planish
