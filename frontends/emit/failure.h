// How a translation gives up. Nearly each of its steps can fail, so it throws, and its front end
// catches that once for each op.
#pragma once

#include <utility>

#include "core/status.h"

namespace planish::emit {

struct Failure {
  absl::Status status;
};

// The model is wrong.
template <typename... Pieces>
[[noreturn]] void Fail(const Pieces&... pieces) {
  throw Failure{InvalidArgument(pieces...)};
}

template <typename... Pieces>
void Require(bool condition, const Pieces&... pieces) {
  if (!condition) Fail(pieces...);
}

// The model may be right, but has something that we can't translate. The pieces name that.
template <typename... Pieces>
[[noreturn]] void Refuse(const Pieces&... pieces) {
  throw Failure{Unimplemented(pieces...)};
}

inline void Check(const absl::Status& status) {
  if (!status.ok()) throw Failure{status};
}

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Runs `work`, and returns its failure.
template <typename Work>
absl::Status Attempt(Work&& work) {
  try {
    std::forward<Work>(work)();
    return absl::OkStatus();
  } catch (const Failure& failure) {
    return failure.status;
  }
}

}  // namespace planish::emit
