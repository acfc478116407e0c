#include "jit/aot/image.h"

#include <sys/mman.h>

#include <cerrno>
#include <memory>
#include <set>

#include "core/status.h"

namespace planish::jit {

absl::StatusOr<std::vector<NestCode>> LoadImage(const Image& image) {
  std::vector<NestCode> functions;
  if (image.functions.empty()) return functions;
  const size_t size = image.bytes.size();
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return absl::ErrnoToStatus(errno, "can't load machine code");
  const std::shared_ptr<void> owner(memory, [size](void* start) { munmap(start, size); });
  char* start = static_cast<char*>(memory);
  image.bytes.copy(start, size);
  if (mprotect(memory, size, PROT_READ | PROT_EXEC) != 0)
    return absl::ErrnoToStatus(errno, "can't load machine code");
  __builtin___clear_cache(start, start + size);
  // An image holds no lengths, so a function is taken to reach to the next one.
  const std::set<int64_t> starts(image.functions.begin(), image.functions.end());
  functions.reserve(image.functions.size());
  for (const int64_t offset : image.functions) {
    const auto next = starts.upper_bound(offset);
    const int64_t end = next != starts.end() ? *next : std::ssize(image.bytes);
    functions.push_back({reinterpret_cast<NestFunction>(start + offset), end - offset, owner});
  }
  return functions;
}

}  // namespace planish::jit
