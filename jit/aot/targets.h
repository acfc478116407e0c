// The kinds of CPU that a file can hold code for.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "jit/schedule/target.h"

namespace planish::jit {

struct NamedTarget {
  absl::string_view name;
  Target target;
  bool runs_here;
};

// Where a CPU runs two targets, the faster comes first.
std::vector<NamedTarget> NamedTargets();

// Their names, with commas between them.
std::string ListOfTargets();
absl::Status CheckTargetName(absl::string_view name);

}  // namespace planish::jit
