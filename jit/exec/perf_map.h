// Names generated functions for Linux's `perf`, which looks them up in /tmp/perf-PID.map.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "jit/exec/launch_list.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish::jit {

// A map has one name for an address, for the whole life of the process. So this keeps all the code
// that it has named loaded. Thread-safe.
class PerfMap {
 public:
  // Appends a line for each function that has none yet, with the nodes of the launches that call
  // it. `code` has an entry for each launch.
  absl::Status Add(const std::string& path, absl::Span<const Launch> launches,
                   absl::Span<const NestCode> code, const SourceDescriber& describe);

 private:
  std::mutex mutex_;
  absl::flat_hash_map<NestFunction, std::shared_ptr<void>> named_;
};

// Adds to this process's map, if the environment has PLANISH_PERF_MAP=1.
absl::Status NameForPerf(absl::Span<const Launch> launches, absl::Span<const NestCode> code,
                         const SourceDescriber& describe);

}  // namespace planish::jit
