// Memory that is kept only to save time, and gives way before an allocation fails.
#pragma once

#include <functional>

namespace planish {

// While it lives, any thread may call `release` from within AllocateBuffer or ReserveBytes. So that
// must need no lock under which those are called.
class IdleMemory {
 public:
  explicit IdleMemory(std::function<void()> release);
  IdleMemory(const IdleMemory&) = delete;
  IdleMemory& operator=(const IdleMemory&) = delete;
  ~IdleMemory();

  // In the whole process.
  static void ReleaseAll();

 private:
  const std::function<void()> release_;
};

}  // namespace planish
