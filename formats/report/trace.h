// What one run did and when, and the two files that can hold that.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options.h"
#include "core/tensor.h"
#include "graph/origin.h"

namespace planish {

// An op, a cluster or one loop nest of a cluster, on certain shapes. It outlives its plan.
struct TraceSite {
  enum class Kind { kOp, kCluster, kCompiled };

  Kind kind = Kind::kOp;
  // For all but a cluster, the user's name: "outer_call/inner_call/node".
  std::string name;
  std::string op;
  Origins origins;
  // As "name" or "name:port". A loop nest has only the types of its node.
  std::vector<std::string> inputs;
  std::vector<TensorType> input_types;
  std::vector<TensorType> output_types;
  // The site's own work, without that of what it holds. Each element counts once, as if every later
  // use found it in a cache.
  int64_t flops = 0;
  int64_t bytes = 0;
};

using Counts = std::array<int64_t, 3>;

struct TraceEvent {
  std::shared_ptr<const TraceSite> site;
  // 0 is the thread that started the run.
  int thread = 0;
  // How many calls, loops and clusters hold it.
  int depth = 0;
  // Since the run began.
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  // With those of the threads that helped.
  Counts counts = {};
};

struct Trace {
  bool has_shapes() const { return level != TraceLevel::kHardware; }

  TraceLevel level = TraceLevel::kNone;
  int64_t unix_start_ns = 0;
  // In the order of their starts.
  std::vector<TraceEvent> events;
  // What `counts` holds. None without a hardware trace.
  std::vector<std::string> counters;
  // What is not as it was asked for.
  std::vector<std::string> notes;
};

// TensorFlow's message, as its `timeline` module reads it.
absl::StatusOr<std::string> SerializeRunMetadata(const Trace& trace);
// JSON for Perfetto and chrome://tracing.
std::string SerializeChromeTrace(const Trace& trace);

}  // namespace planish
