// Where a compiler of clusters keeps machine code for later processes.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace planish {

class CodeStore {
 public:
  // Relocatable object files.
  using Objects = std::vector<std::string>;

  virtual ~CodeStore() = default;

  // What `compile` gives, or gave to an earlier process of this build. `source` must hold all else
  // that decides it. Only the errors of `compile` are errors. Thread-safe.
  virtual absl::StatusOr<Objects> Get(absl::string_view source,
                                      absl::FunctionRef<absl::StatusOr<Objects>()> compile) = 0;
};

}  // namespace planish
