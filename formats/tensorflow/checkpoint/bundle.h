// Tensor bundles: a table in "PREFIX.index" that points into "PREFIX.data-00000-of-00001" and on.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "formats/tensorflow/checkpoint/stored_tensor.h"

namespace planish {

absl::Status ReadBundleIndex(const std::string& prefix, StoredTensors& tensors);

}  // namespace planish
