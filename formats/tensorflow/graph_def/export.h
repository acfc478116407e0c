// A module to a GraphDef message.
#pragma once

#include "absl/status/status.h"
#include "formats/proto/graph.pb.h"
#include "graph/module.h"

namespace planish {

// The main graph's parameters become placeholders.
absl::Status ExportModule(const Module& module, proto::GraphDef& graph_def);

// Here each node of the main graph goes into the empty message that `main_nodes` gives.
using NodeSink = absl::FunctionRef<proto::NodeDef&()>;
absl::Status ExportModule(const Module& module, proto::GraphDef& graph_def, NodeSink main_nodes);

}  // namespace planish
