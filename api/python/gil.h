// Work that has released the GIL, and what stops it: a timeout, Ctrl-C, or the interpreter's exit.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <thread>
#include <utility>

#include "api/python/objects.h"
#include "core/cancellation.h"

namespace planish::python {

// Now and then it runs Python's signal handlers, and leaves an exception of theirs set.
class Interruption : public Cancellation {
 public:
  explicit Interruption(std::optional<double> timeout_seconds);
  ~Interruption() override;

  absl::Status Check() const override;

 private:
  void RunHandlersIfDue() const;

  const std::thread::id caller_ = std::this_thread::get_id();
  mutable int64_t next_check_ms_ = 0;
  mutable std::atomic<bool> has_raised_ = false;
};

// Has the interpreter's exit stop the work of daemon threads, before static objects are destroyed.
void StopWorkAtExit();

// `work` returns a Status or a StatusOr, and touches no Python object.
template <typename Work>
auto WithoutGil(Work work, std::optional<double> timeout_seconds = std::nullopt) {
  PyThreadState* const thread = PyEval_SaveThread();
  auto result = Guarded([&] { return Cancellable(Interruption(timeout_seconds), work); });
  PyEval_RestoreThread(thread);
  return Check(std::move(result));
}

}  // namespace planish::python
