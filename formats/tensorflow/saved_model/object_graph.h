// Finds variables' values the way tf.saved_model.load does: through the objects that own them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "graph/graph.h"

namespace planish {

struct StoredVariable {
  Node* node;
  // In the checkpoint.
  std::string key;
};

// The variables that the main graph's calls capture, each once.
absl::StatusOr<std::vector<StoredVariable>> FindCapturedVariables(
    const Graph& main, const proto::SavedObjectGraph& objects, const Checkpoint& checkpoint);

}  // namespace planish
