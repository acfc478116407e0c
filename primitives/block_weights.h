// A matrix of weights as four-bit or eight-bit codes, where each block of steps along K has a scale
// and a zero point in each column: weight = (code - zero point) * scale.
#pragma once

#include <cstdint>

namespace planish::prim {

// The columns lie in panels, and the last is padded:
//
//   words        uint32 [panels, blocks, words in a block, kPanelWidth]
//   scales       float32 [panels, blocks, 1, kPanelWidth]
//   zero points  like the scales, or one for all; uint8 or float32
struct BlockLayout {
  static constexpr int64_t kPanelWidth = 64;
  // A block's size is a multiple of this.
  static constexpr int64_t kMinBlock = 16;
  static constexpr int kBytesInWord = 4;

  int codes_in_word() const { return 8 * kBytesInWord / bits; }
  uint32_t mask() const { return (1U << bits) - 1; }
  // Where a word holds its i-th code. One shift and one mask leave four consecutive codes in its
  // bytes, as a dot takes them.
  int ShiftOf(int i) const { return i % kBytesInWord * 8 + i / kBytesInWord * bits; }

  int bits;
};

}  // namespace planish::prim
