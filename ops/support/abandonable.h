// Lets a run stop in the middle of a library call that can't be interrupted.
#pragma once

#include <functional>

#include "absl/status/status.h"

namespace planish {

// Runs `work` on another thread, and polls meanwhile. After a stop it goes on to its end, on CPU
// time that nothing else wants, so it must own all that it touches.
absl::Status RunAbandonable(const std::function<absl::Status()>& work);

}  // namespace planish
