// Replaces RestoreV2, RestoreSlice and Restore nodes by constants.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "graph/module.h"

namespace planish {

bool ReadsCheckpoint(const Node& node);

// Reads the used outputs of the restore nodes among `candidates`, whatever file the node names.
absl::Status ReplaceCheckpointReads(const absl::flat_hash_set<const Node*>& candidates,
                                    const Checkpoint& checkpoint, Module& module);

}  // namespace planish
