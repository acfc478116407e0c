// Links object code into this process, with LLVM's ORC.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "jit/codegen/object_code.h"

namespace planish::jit {

// The functions of `symbols`, in order. They share one owner.
absl::StatusOr<std::vector<NestCode>> LoadObjects(absl::Span<const std::string> objects,
                                                  absl::Span<const std::string> symbols);

}  // namespace planish::jit
