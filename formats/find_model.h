// From the path that a user gives to the file that has the graph.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace planish {

// A folder or a checkpoint stands for the file that has its graph. A checkpoint's state file may
// lead out of its folder only into `allowed_folders`.
absl::StatusOr<std::string> FindModelFile(const std::string& path,
                                          const std::vector<std::string>& allowed_folders);

}  // namespace planish
