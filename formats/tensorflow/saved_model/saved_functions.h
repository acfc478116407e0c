// What tf.saved_model.load can call, though no SignatureDef says how.
#pragma once

#include "absl/status/status.h"
#include "formats/proto/saved_model.pb.h"

namespace planish {

// Adds the nodes and SignatureDefs that the object graph implies. If the model has no signatures,
// each saved function becomes one. A signature without outputs comes to name the node that has its
// effects.
absl::Status CompleteSignatures(proto::MetaGraphDef& graph);

}  // namespace planish
