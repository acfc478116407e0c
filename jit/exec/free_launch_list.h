// The launches of a program with free sizes, from which those for any sizes follow by arithmetic.
#pragma once

#include <memory>
#include <vector>

#include "core/sym_int.h"
#include "jit/exec/launch_list.h"

namespace planish::jit {

// What a launch of one variant of a nest needs to know of the sizes.
struct FreeLaunch {
  struct Loop {
    SymInt extent;
    int64_t least_extent;
    // The one that the launch's tasks and costs were counted for.
    int64_t scheduled_extent;
    // 0 for a reduction loop.
    int64_t iterations_in_task;
  };

  // Those whose extent is free.
  std::vector<Loop> loops;
  SymDims sizes;
};

struct FreeLaunchList {
  // It has all the variants.
  LaunchList list;
  // One for each launch.
  std::vector<FreeLaunch> free;
};

FreeLaunchList ListFreeLaunches(const ScheduledProgram& program);

// `code` has an entry for each launch.
std::unique_ptr<FreeCluster> MakeFreeCluster(FreeLaunchList list, std::vector<NestCode> code,
                                             int threads);

}  // namespace planish::jit
