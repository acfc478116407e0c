// What a cluster's threads do between two of their meetings.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "jit/exec/launch_list.h"

namespace planish::jit {

using LaunchIds = absl::InlinedVector<int, 4>;

// Either one nest, whose tasks the threads share, or strips that they take in any order: those of a
// chain, or independent branches of small nests.
struct Step {
  bool is_one_nest() const { return workers == 0; }

  // The positions of the launches. One thread runs those of a strip in turn.
  absl::InlinedVector<LaunchIds, 1> strips;
  int64_t workers = 0;
  double nanoseconds = 0;
};

std::vector<Step> GroupIntoSteps(const LaunchList& list, int threads);

}  // namespace planish::jit
