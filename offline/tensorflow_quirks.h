// Respells the nodes of an export that TensorFlow, from 1.15 on, would refuse as they are.
#pragma once

#include "absl/status/status.h"
#include "graph/module.h"

namespace planish {

absl::Status AdaptToTensorFlow(Module& module);

}  // namespace planish
