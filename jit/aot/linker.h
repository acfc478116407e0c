// Joins the code generator's objects into an image, for any target.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "jit/aot/image.h"

namespace planish::jit {

// The objects are ELF, for x86-64 or AArch64, without writable data or calls. The image's
// functions are those of `symbols`, in order.
absl::StatusOr<Image> Link(absl::Span<const std::string> objects,
                           absl::Span<const std::string> symbols);

}  // namespace planish::jit
