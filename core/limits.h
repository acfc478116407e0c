// Bounds that keep a broken or hostile model from exhausting the host. docs/safety.md lists them.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace planish {

// What the code relies on, so no limit can be raised past these.
inline constexpr int kMaxRank = 254;  // TensorFlow's own.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 36;
inline constexpr int kMaxCallDepth = 1000;
// Outputs of one node, which an attribute such as `num_split` can ask for.
inline constexpr int64_t kMaxNodeOutputs = int64_t{1} << 20;

// It holds for the whole process, and may change at any time.
class Limit {
 public:
  constexpr Limit(const char* name, int64_t value, int64_t ceiling = INT64_MAX)
      : name_(name), value_(value), ceiling_(ceiling) {}

  const char* name() const { return name_; }
  int64_t value() const { return value_.load(std::memory_order_relaxed); }
  absl::Status Set(int64_t value);

  // "over the limit rank=254"
  std::string Over() const;
  absl::Status Exceeded(absl::string_view what) const;
  absl::Status Check(int64_t amount, const char* what) const {
    return amount <= value() ? absl::OkStatus() : Exceeded(what, amount);
  }

 private:
  absl::Status Exceeded(const char* what, int64_t amount) const;

  const char* const name_;
  std::atomic<int64_t> value_;
  const int64_t ceiling_;
};

namespace limits {

// Past these, loading or running fails.
inline constinit Limit file_bytes("file_bytes", int64_t{16} << 30);
inline constinit Limit nodes("nodes", int64_t{1} << 24, INT32_MAX / 2);
inline constinit Limit instantiated_nodes("instantiated_nodes", int64_t{1} << 19);
inline constinit Limit nesting("nesting", 100, 500);
inline constinit Limit rank("rank", kMaxRank, kMaxRank);
inline constinit Limit implied_bytes("implied_bytes", int64_t{1} << 31);
inline constinit Limit tensor_bytes("tensor_bytes", kMaxTensorBytes, kMaxTensorBytes);
// The machine's memory is a limit too.
inline constinit Limit total_bytes("total_bytes", INT64_MAX);
inline constinit Limit call_depth("call_depth", 200, kMaxCallDepth);

// Past these, a pass or the compiler leaves the rest as it is.
inline constinit Limit inlined_nodes("inlined_nodes", int64_t{1} << 24);
inline constinit Limit folding_steps("folding_steps", int64_t{1} << 35);
inline constinit Limit cluster_nodes("cluster_nodes", 2000);
inline constinit Limit compile_seconds("compile_seconds", 120);

// Past this, weights stay in memory.
inline constinit Limit temporary_bytes("temporary_bytes", int64_t{16} << 30);
// Past this, a session lets go of what it has used least recently.
inline constinit Limit plan_bytes("plan_bytes", int64_t{128} << 20);

}  // namespace limits

absl::Span<Limit* const> AllLimits();
// In any letter case, and with hyphens or underscores.
absl::Status SetLimit(absl::string_view name, int64_t value);

}  // namespace planish
