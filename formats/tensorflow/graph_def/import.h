// A GraphDef message to a module.
#pragma once

#include "absl/status/statusor.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "formats/tensorflow/graph_def/packed_nodes.h"
#include "graph/module.h"

namespace planish {

// Most of a Keras model's file is functions for training, which its graph never calls.
enum class Functions { kAll, kCalled };

// Takes the weights out of the message.
absl::StatusOr<Module> ImportModule(proto::GraphDef& graph_def, const OpRegistry& ops,
                                    Functions functions, PackedNodes packed = {});

// The `_output_shapes` attributes, which a module does not keep.
OutputShapes ReadOutputShapes(const proto::GraphDef& graph_def);

}  // namespace planish
