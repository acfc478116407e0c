// Calls a function that the user wrote.
#pragma once

#include <exception>

#include "absl/cleanup/cleanup.h"
#include "api/edit/handles.h"
#include "core/cancellation.h"
#include "core/status.h"

namespace planish::edit {

// `work` returns a Status or a StatusOr, and may throw anything.
template <typename Work>
auto Catching(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return absl::UnknownError(absl::StrCat("it threw: ", error.what()));
  } catch (...) {
    return absl::UnknownError("it threw an exception");
  }
}

// As Catching, for code that calls back into the API. A stop waits until it returns, since it could
// not unwind through the user's frames.
template <typename Work>
auto CallUser(Work work) -> decltype(work()) {
  Poll();
  const CancellationScope uninterrupted(nullptr);
  return Catching(work);
}

// The handles of the scope are good for as long as the result lives.
inline auto ClosingAtExit(Scope& scope) {
  return absl::MakeCleanup([&scope] { scope.Close(); });
}

}  // namespace planish::edit
