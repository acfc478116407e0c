// What the optimizer is asked to do.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/precision.h"
#include "core/thread_pool.h"

namespace planish {

// Both enums carry TensorFlow's numbers. Unlisted values compare as numbers, as they do there.
enum class OptLevel : int { kL0 = -1, kL1 = 0 };
enum class JitLevel : int { kOff = -1, kDefault = 0, kOn1 = 1, kOn2 = 2 };

// TensorFlow's OptimizerOptions, with its defaults, followed by what else steers the passes.
struct OptimizerOptions {
  static constexpr int64_t kDefaultFoldCap = int64_t{10} << 20;

  bool do_common_subexpression_elimination = false;
  bool do_constant_folding = false;
  bool do_function_inlining = false;
  OptLevel opt_level = OptLevel::kL1;
  JitLevel global_jit_level = JitLevel::kDefault;
  int64_t max_folded_constant_in_bytes = 0;
  bool cpu_global_jit = false;

  // From RewriterConfig: turns off the passes that OptimizerOptions has no flag for.
  bool disable_meta_optimizer = false;
  // Only exact rewrites: the results have the same bits as the unoptimized run's.
  bool strict_math = false;
  // Anything but float32 takes effect in compiled clusters.
  Precision precision = Precision::kFloat32;
  // Exceptions to `precision`, by the layer's name.
  std::map<std::string, Arithmetic> layers;
  // What folding may add to the constants in all. 0 means the default.
  int64_t max_folded_growth_in_bytes = 0;
  // Passes that run whatever the level, and those that must not run whatever else is set.
  std::vector<std::string> enabled_passes;
  std::vector<std::string> disabled_passes;
  // Unless empty, these run once each, in this order, in place of those that the level implies.
  std::vector<std::string> pass_order;

  // For a user who brings no options.
  static OptimizerOptions Best() {
    return {.do_function_inlining = true, .global_jit_level = JitLevel::kOn2};
  }

  // What runs is the OR of what the level implies and the flags that are set.
  bool runs_cse() const { return do_common_subexpression_elimination || is_l1(); }
  bool runs_folding() const { return do_constant_folding || is_l1(); }
  bool runs_inlining() const { return do_function_inlining; }
  bool runs_further_passes() const { return is_l1() && !disable_meta_optimizer; }
  // Applies the three lists of names.
  bool RunsPass(const std::string& name, bool by_level_or_flag) const {
    const auto is_in = [&](const auto& names) { return std::ranges::count(names, name) > 0; };
    if (is_in(disabled_passes)) return false;
    return is_in(enabled_passes) || (pass_order.empty() ? by_level_or_flag : is_in(pass_order));
  }

  Arithmetic ArithmeticOf(const std::string& layer) const {
    const auto exception = layers.find(layer);
    return exception != layers.end() ? exception->second : Arithmetic{precision};
  }

  // kOff, kOn1 or kOn2.
  JitLevel jit_level() const {
    if (global_jit_level >= JitLevel::kOn2) return JitLevel::kOn2;
    const bool by_cpu_flag = global_jit_level == JitLevel::kDefault && cpu_global_jit;
    return global_jit_level == JitLevel::kOn1 || by_cpu_flag ? JitLevel::kOn1 : JitLevel::kOff;
  }

  int64_t fold_cap() const {
    return max_folded_constant_in_bytes > 0 ? max_folded_constant_in_bytes : kDefaultFoldCap;
  }

 private:
  bool is_l1() const { return opt_level >= OptLevel::kL1; }
};

// TensorFlow's RunOptions.TraceLevel, whose numbers are sets of these two bits.
enum class TraceLevel : int { kNone = 0, kSoftware = 1, kHardware = 2, kFull = 3 };

// A set of ND4J's profiling modes.
using ProfilingMode = uint32_t;
inline constexpr ProfilingMode kNanPanic = 1 << 0;
inline constexpr ProfilingMode kInfPanic = 1 << 1;
inline constexpr ProfilingMode kScopePanic = 1 << 2;
inline constexpr ProfilingMode kProfileOperations = 1 << 3;
inline constexpr ProfilingMode kProfileMethods = 1 << 4;
inline constexpr ProfilingMode kProfileBandwidth = 1 << 5;
inline constexpr ProfilingMode kAnyPanic = kNanPanic | kInfPanic;
inline constexpr ProfilingMode kProfileTimes =
    kProfileOperations | kProfileMethods | kProfileBandwidth;

struct SessionOptions {
  OptimizerOptions optimizer = OptimizerOptions::Best();
  // 0 means as many as CPU affinity and the cgroup quota allow.
  int threads = 0;
  ProfilingMode profiling = 0;
  // For starting the session, and for each run that brings no timeout of its own.
  std::optional<double> timeout_seconds;
  // If it can `run`, it takes the place of the session's own threads.
  HostThreads host_threads;
};

}  // namespace planish
