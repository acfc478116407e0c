// Puts coded weights into the layout of primitives/block_weights.h.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish {

// weight = (code - zero point) * scale, over [columns, blocks, block] if `has_columns_first`, and
// otherwise over [blocks, block, columns].
struct CodedBlocks {
  int64_t columns = 0;
  int64_t blocks = 0;
  int64_t block = 0;
  bool has_columns_first = false;
  // Each byte holds as many consecutive codes as there are tables: one, two or four.
  Tensor bytes;
  // The int8 or uint8 code that each of the 256 bytes has in that place.
  std::vector<Tensor> tables;
  // float32, and they broadcast over the weights. They don't vary within a block.
  Tensor scales;
  Tensor zero_points;
};

// The inputs of a _BlockMatMul.
struct PackedBlocks {
  int bits = 0;
  Tensor words;
  Tensor scales;
  Tensor zero_points;
};

// Four bits serve if they hold all the codes that occur.
absl::StatusOr<PackedBlocks> PackBlocks(const CodedBlocks& coded);

}  // namespace planish
