#include "core/character_meter.h"

#include <utility>

#include "core/ambient.h"
#include "core/memory.h"

namespace planish {
namespace {

// Leaves the assignments and loops that have no status to return.
struct NoRoom {
  absl::Status status;
};

}  // namespace

absl::Status CharacterMeter::Around(absl::FunctionRef<absl::Status()> work) {
  CharacterMeter meter;
  const Ambient<CharacterMeter> scope(&meter);
  try {
    return work();
  } catch (const NoRoom& error) {
    return error.status;
  }
}

void CharacterMeter::Announce(int64_t characters) {
  CharacterMeter* meter = Ambient<CharacterMeter>::current();
  if (meter == nullptr) return;
  if (absl::Status status = ReserveBytes(characters); !status.ok()) throw NoRoom{std::move(status)};
  meter->bytes_.fetch_add(characters, std::memory_order_relaxed);
}

CharacterMeter::~CharacterMeter() { ReleaseBytes(bytes_); }

}  // namespace planish
