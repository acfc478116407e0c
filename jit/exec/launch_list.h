// All that running a cluster needs to know of its nests.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "jit/schedule/schedule.h"
#include "runtime/exec/cluster_compiler.h"

namespace planish::jit {

// Runs the tasks in [begin, end), which must not be empty, on the nest's arguments. One more
// argument follows them: the table of its variable sizes.
using NestFunction = void (*)(const void* const* arguments, int64_t begin, int64_t end);

struct NestCode {
  NestFunction function = nullptr;
  // The length of the function.
  int64_t bytes = 0;
  // The code is unloaded when the last copy of this goes.
  std::shared_ptr<void> owner;
};

struct Launch {
  int64_t tasks = 0;
  // An estimate for all tasks.
  double nanoseconds = 0;
  std::vector<Argument> arguments;
  // The position of the argument that it writes.
  int output = 0;
  Dims sizes;
  std::optional<Strip> strip;
  ClusterPart part;
};

// A NestProgram with a launch for each nest. Only constants that a nest reads keep their tensors.
struct LaunchList {
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
  std::vector<int> guards;
};

LaunchList ListLaunches(const ScheduledProgram& program);

}  // namespace planish::jit
