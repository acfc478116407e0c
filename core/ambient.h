// State that all the work of one call shares, without being passed down to it.
#pragma once

#include <utility>

namespace planish {

// Makes `value`, which may be null, this thread's current T until the end of the scope.
template <typename T>
class Ambient {
 public:
  explicit Ambient(T* value) : outer_(std::exchange(current_, value)) {}
  Ambient(const Ambient&) = delete;
  Ambient& operator=(const Ambient&) = delete;
  ~Ambient() { current_ = outer_; }

  static T* current() { return current_; }

 private:
  static constinit inline thread_local T* current_ = nullptr;

  T* const outer_;
};

}  // namespace planish
