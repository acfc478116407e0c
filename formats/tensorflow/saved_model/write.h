// Writes a SavedModel that TensorFlow loads, in a session or with tf.saved_model.load.
#pragma once

#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "formats/model/source.h"
#include "graph/model.h"

namespace planish {

// The model's node names must be unique, and its setup at most one target: the init op.
// `variables` go into the checkpoint, by the names of their nodes, and the graph gains a saver for
// them. The assets are copied from beside the model's file.
//
// The folder appears whole or not at all. It replaces any SavedModel there, once `approve` has
// seen the finished model in a folder of another name.
absl::Status WriteSavedModel(const Model& model, const std::map<std::string, Tensor>& variables,
                             const ModelSource& source, const std::string& folder,
                             absl::FunctionRef<absl::Status(const std::string&)> approve);

}  // namespace planish
