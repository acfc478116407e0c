// Makes the setup run that restores a model's state.
//
// The model's own restore op is what knows how tables and partitioned variables are stored, so it
// is what runs. But its nodes that would read the checkpoint are first replaced by what they would
// read, so that a graph never chooses which file is opened.
#pragma once

#include "absl/status/status.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "graph/model.h"

namespace planish {

// The run goes before the model's others. Variables that the restore op misses, or all if there is
// none, are found through the object graph, or else by their names.
absl::Status AddRestoreRun(const proto::MetaGraphDef& graph, const Checkpoint& checkpoint,
                           Model& model);

// Whether a signature needs a variable that no setup run mentions.
bool NeedsCheckpoint(const Model& model);

}  // namespace planish
