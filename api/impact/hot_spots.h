// Where the time of a run goes, under names that a person can read.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "runtime/watch/profile.h"

namespace planish {

// Leaves out the calls that TensorFlow wraps around functions, and the scopes that a loop's body
// repeats. A node whose only scope is a numbered call keeps that, as "call_N".
std::string ReadableName(absl::string_view path);

// The profile of one typical run, from those of several: each kernel has the lower quartile of its
// times, so that none is blamed for the moments in which the process was preempted.
Profile TypicalProfile(absl::Span<const Profile> runs);

struct HotSpots {
  HotSpots() = default;
  explicit HotSpots(const Profile& profile);

  double ShareOf(const Totals& totals) const {
    return nanoseconds > 0 ? totals.nanoseconds / nanoseconds : 0;
  }

  // Each has the longest time first, and adds up to `nanoseconds`.
  std::vector<ProfileRow> ops;
  std::vector<ProfileRow> layers;
  std::vector<ProfileRow> nodes;
  double nanoseconds = 0;
};

}  // namespace planish
