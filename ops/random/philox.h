// Philox4x32-10 (Salmon and others, "Parallel random numbers: as easy as 1, 2, 3"), and the ways in
// which TensorFlow turns its bits into reals.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace planish::random {

constexpr uint64_t JoinWords(uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; }

// A sequence of blocks of 128 bits, any of which can be computed directly.
struct Philox {
  using Block = std::array<uint32_t, 4>;

  // This sequence without its first `blocks`.
  Philox Skipped(uint64_t blocks) const {
    const uint64_t low = counter_low + blocks;
    return {key, low, counter_high + (low < blocks ? 1 : 0)};
  }

  Block operator[](uint64_t index) const {
    const Philox at = Skipped(index);
    const auto low = [](uint64_t x) { return static_cast<uint32_t>(x); };
    const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
    Block block = {low(at.counter_low), high(at.counter_low), low(at.counter_high),
                   high(at.counter_high)};
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xd2511f53} * block[0];
      const uint64_t second = uint64_t{0xcd9e8d57} * block[2];
      block = {high(second) ^ block[1] ^ (low(key) + round * 0x9e3779b9), low(second),
               high(first) ^ block[3] ^ (high(key) + round * 0xbb67ae85), low(first)};
    }
    return block;
  }

  uint64_t key = 0;
  uint64_t counter_low = 0;
  uint64_t counter_high = 0;
};

// Hands out a sequence's 32-bit words one by one.
class WordStream {
 public:
  explicit WordStream(const Philox& philox) : philox_(philox) {}

  uint32_t Next() {
    if (position_ % 4 == 0) block_ = philox_[position_ / 4];
    return block_[position_++ % 4];
  }

 private:
  Philox philox_;
  Philox::Block block_{};
  uint64_t position_ = 0;
};

// In [0, 1), from the low `bits` of a word: as many as the wanted float type's fraction has.
inline float UnitFloat(uint32_t word, int bits = std::numeric_limits<float>::digits - 1) {
  const int32_t steps = 1 << bits;
  return static_cast<float>(static_cast<int32_t>(word) & (steps - 1)) / static_cast<float>(steps);
}

// The elements that one block gives.
template <typename T>
using Samples = std::array<T, sizeof(Philox::Block) / sizeof(T)>;

inline Samples<double> UnitDoubles(const Philox::Block& block) {
  const auto unit = [](uint32_t high, uint32_t low) {
    return static_cast<double>(JoinWords(low, high & 0xfffff)) * 0x1p-52;
  };
  return {unit(block[0], block[1]), unit(block[2], block[3])};
}

// Two standard normals from two uniforms.
template <typename T>
std::array<T, 2> BoxMuller(T first, T second) {
  const T radius = std::sqrt(-2 * std::log(std::max(first, static_cast<T>(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * second);
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

inline Samples<float> NormalFloats(const Philox::Block& block) {
  const auto [a, b] = BoxMuller(UnitFloat(block[0]), UnitFloat(block[1]));
  const auto [c, d] = BoxMuller(UnitFloat(block[2]), UnitFloat(block[3]));
  return {a, b, c, d};
}

inline Samples<double> NormalDoubles(const Philox::Block& block) {
  const auto [first, second] = UnitDoubles(block);
  return BoxMuller(first, second);
}

}  // namespace planish::random
