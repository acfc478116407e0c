// Work that has released the GIL, and what stops it: a timeout, Ctrl-C, or the interpreter's exit.
#pragma once

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <thread>
#include <utility>

#include "api/cpu/guard.h"
#include "api/python/casters.h"
#include "api/python/errors.h"
#include "core/cancellation.h"

namespace planish::python {

// A cancellation that now and then runs Python's signal handlers, and leaves their exception set.
class Interruption : public Cancellation {
 public:
  explicit Interruption(std::optional<double> timeout_seconds);
  ~Interruption() override;

  absl::Status Check() const override;

 private:
  void RunHandlersIfDue() const;

  const std::thread::id caller_ = std::this_thread::get_id();
  mutable int64_t checks_ = 0;
  mutable int64_t next_check_ms_ = 0;
  mutable std::atomic<bool> has_raised_ = false;
};

// Has the interpreter's exit stop the work of daemon threads, before static objects are destroyed.
void StopWorkAtExit();

// Before 3.14, an exiting interpreter unwinds any daemon thread that asks for the GIL, and the
// process aborts when that reaches a noexcept function of nanobind's. So whatever may wait for the
// GIL goes through here, where such a thread sleeps for ever, as it does in later versions.
template <typename Call>
auto ParkAtExit(Call call) {
  try {
    return call();
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

// Calls a function that is written in Python, which may give up the GIL at any point.
inline nb::object CallObject(nb::handle callee, const nb::tuple& arguments) {
  PyObject* result = ParkAtExit([&] { return PyObject_CallObject(callee.ptr(), arguments.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

template <typename... Arguments>
nb::object CallPython(const char* module, const char* function, const Arguments&... arguments) {
  return CallObject(nb::module_::import_(module).attr(function), nb::make_tuple(arguments...));
}

// `work` touches no Python object, and returns a Status or a StatusOr, whose error is raised.
template <typename Work>
auto WithoutGil(Work work, std::optional<double> timeout_seconds = std::nullopt) {
  // nb::gil_scoped_release would take the GIL back in a destructor, outside ParkAtExit.
  PyThreadState* const thread = PyEval_SaveThread();
  auto result = Guarded([&] { return Cancellable(Interruption(timeout_seconds), work); });
  ParkAtExit([&] { PyEval_RestoreThread(thread); });
  return OrRaise(std::move(result));
}

}  // namespace planish::python
