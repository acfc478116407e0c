// Profiles as JSON. docs/profiling.md has the fields.
#pragma once

#include <vector>

#include "core/options.h"
#include "formats/report/json.h"
#include "runtime/watch/profile.h"

namespace planish {

Json ToJson(const std::vector<ProfileRow>& rows);

// The nodes that move bytes, the most first.
std::vector<ProfileRow> RankByBytes(const Profile& profile);

// The tables that the mode asks for. `original` is the module before any pass.
Json DescribeProfile(const Profile& profile, ProfilingMode mode, const Module& original);

inline double PerNanosecond(int64_t amount, const Totals& totals) {
  return totals.nanoseconds > 0 ? static_cast<double>(amount) / totals.nanoseconds : 0;
}

}  // namespace planish
