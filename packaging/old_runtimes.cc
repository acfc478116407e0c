// The two functions that would tie our binaries to glibc 2.36 and to libstdc++ 12. LLVM's archives
// call both. Each binary keeps these copies to itself.

#include <pthread.h>
#include <sys/random.h>

#include <cerrno>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <mutex>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" uint32_t arc4random() noexcept {
  uint32_t bits = 0;
  // It can only be interrupted while the system is still gathering its first entropy.
  while (getrandom(&bits, sizeof bits, 0) < 0 && errno == EINTR) {
  }
  return bits;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void std::condition_variable::wait(std::unique_lock<std::mutex>& lock) {
  pthread_cond_wait(native_handle(), lock.mutex()->native_handle());
}
