#include "formats/io/digest.h"

#include <highwayhash/highwayhash.h>

namespace planish {

// 256 bits of HighwayHash, which keeps up with memory. The CPU does not prefetch across pages
// itself.
std::string Digest(absl::string_view bytes) {
  constexpr size_t kPrefetchBytes = 4096;
  alignas(32) static constexpr highwayhash::HHKey kSeed = {1, 2, 3, 4};
  highwayhash::HHStateT<HH_TARGET> state(kSeed);
  for (; bytes.size() > kPrefetchBytes; bytes.remove_prefix(sizeof(highwayhash::HHPacket))) {
    __builtin_prefetch(bytes.data() + kPrefetchBytes, /*rw=*/0, /*locality=*/2);
    state.Update(*reinterpret_cast<const highwayhash::HHPacket*>(bytes.data()));
  }
  highwayhash::HHResult256 digest;
  highwayhash::HighwayHashT(&state, bytes.data(), bytes.size(), &digest);
  return {reinterpret_cast<const char*>(&digest), sizeof digest};
}

}  // namespace planish
