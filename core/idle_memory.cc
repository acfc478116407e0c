#include "core/idle_memory.h"

#include <mutex>
#include <set>
#include <utility>

namespace planish {
namespace {

struct Registry {
  // Never destroyed, since a session may be a static too.
  static Registry& Get() {
    static Registry& registry = *new Registry;
    return registry;
  }

  std::mutex mutex;
  std::set<const IdleMemory*> all;
};

}  // namespace

IdleMemory::IdleMemory(std::function<void()> release) : release_(std::move(release)) {
  const std::lock_guard lock(Registry::Get().mutex);
  Registry::Get().all.insert(this);
}

IdleMemory::~IdleMemory() {
  const std::lock_guard lock(Registry::Get().mutex);
  Registry::Get().all.erase(this);
}

void IdleMemory::ReleaseAll() {
  const std::lock_guard lock(Registry::Get().mutex);
  for (const IdleMemory* memory : Registry::Get().all) memory->release_();
}

}  // namespace planish
