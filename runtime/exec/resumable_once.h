// Optimizing and compiling that a deadline can cut off without losing what is done.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "core/stopwatch.h"

namespace planish {

// As std::call_once, but a caller can be cancelled while it works or waits, and the next one goes
// on from there. The work then runs as a coroutine: on a thread of its own, and only while a caller
// waits for it. Destroying this unwinds paused work, so it must go before what the work uses.
class ResumableOnce {
 public:
  ResumableOnce();
  ~ResumableOnce();

  // A copy of `work` may outlive the call. Work that has been unwound starts again.
  template <typename Work>
  void Run(const Work& work) {
    if (!is_done_.load(std::memory_order_acquire)) Finish(work);
  }

 private:
  class Coroutine;

  void Finish(const std::function<void()>& work);

  std::atomic<bool> is_done_ = false;
  // Held by the caller whose turn it is.
  std::timed_mutex turn_;
  bool has_started_ = false;
  std::unique_ptr<Coroutine> coroutine_;
};

// A value that is made once, in that way.
template <typename T>
class Resumable {
 public:
  template <typename Make>
  const T& Get(Make make) {
    once_.Run([this, make] { value_ = make(); });
    return value_;
  }

 private:
  T value_;
  ResumableOnce once_;
};

// Leaves out the time for which this thread's work was paused.
class WorkStopwatch {
 public:
  double seconds() const { return watch_.seconds() - (PausedSeconds() - paused_before_); }

 private:
  static double PausedSeconds();

  Stopwatch watch_;
  double paused_before_ = PausedSeconds();
};

}  // namespace planish
