// The checkpoints of TensorFlow before 0.12: one table that holds the tensors as messages.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "formats/tensorflow/checkpoint/stored_tensor.h"

namespace planish {

// Reads one shard whole. A tensor may have slices in several.
absl::Status ReadV1Checkpoint(const std::string& path, StoredTensors& tensors);

}  // namespace planish
