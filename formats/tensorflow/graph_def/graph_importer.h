// Turns one list of NodeDefs into a graph.
#pragma once

#include "absl/status/statusor.h"
#include "formats/proto/graph.pb.h"
#include "formats/tensorflow/graph_def/function_library.h"
#include "formats/tensorflow/graph_def/node_decoder.h"
#include "graph/graph.h"

namespace planish {

// The functions that these graphs mention wait in the context's library.
absl::StatusOr<Graph> ImportMainGraph(proto::GraphDef& graph_def, ImportContext& context);
absl::StatusOr<Graph> ImportBody(const FunctionInstance& function, ImportContext& context);

}  // namespace planish
