// Keeps exceptions and illegal instructions from reaching a caller who was promised a status.
#pragma once

#include <exception>
#include <new>

#include "api/cpu/check.h"
#include "core/status.h"

namespace planish {

// `work` returns a Status or a StatusOr.
template <typename Work>
auto Guarded(Work work) -> decltype(work()) {
  if (const char* reason = WhyCpuIsTooOld()) return absl::FailedPreconditionError(reason);
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("out of memory");
  } catch (const std::exception& error) {
    return Internal("unexpected failure: ", error.what());
  }
}

}  // namespace planish
