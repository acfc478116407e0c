// A failed status as a Python exception.
#pragma once

#include <utility>

#include "absl/status/statusor.h"

namespace planish::python {

// Raises the planish.Error for the status, unless a signal handler has raised something already.
[[noreturn]] void Raise(const absl::Status& error);

inline void OrRaise(const absl::Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T OrRaise(absl::StatusOr<T> result) {
  if (!result.ok()) Raise(result.status());
  return *std::move(result);
}

}  // namespace planish::python
