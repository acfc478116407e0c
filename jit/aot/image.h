// Linked machine code that runs at any address.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "jit/exec/launch_list.h"

namespace planish::jit {

// It calls nothing outside itself.
struct Image {
  std::string bytes;
  // Offsets into `bytes`.
  std::vector<int64_t> functions;
};

// Its functions. No page is ever both writable and executable.
absl::StatusOr<std::vector<NestCode>> LoadImage(const Image& image);

}  // namespace planish::jit
