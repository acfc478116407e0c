// The nodes that save and restore a graph's variables, as tf.train.Saver would build them.
#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "formats/proto/saved_model.pb.h"
#include "graph/graph.h"

namespace planish {

// `main` is what the message's graph was exported from. A variable's key is its node's name.
absl::Status AddSaver(const Graph& main, const std::map<std::string, Tensor>& variables,
                      proto::MetaGraphDef& graph);

}  // namespace planish
