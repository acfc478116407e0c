// What one NodeDef means, apart from its edges.
#pragma once

#include "absl/status/statusor.h"
#include "formats/proto/graph.pb.h"
#include "formats/tensorflow/graph_def/attr_proto.h"
#include "formats/tensorflow/graph_def/function_library.h"
#include "formats/tensorflow/graph_def/packed_nodes.h"
#include "graph/op_def.h"

namespace planish {

struct DecodedNode {
  std::string op_name;
  // Null if the node is opaque.
  const OpDef* op = nullptr;
  AttrMap attrs;
  // Set for a direct call, whose outputs go by the function's names for them.
  const FunctionInstance* direct_callee = nullptr;
  // The dtype of an opaque node's outputs, if it is certain.
  DType opaque_dtype = DType::kUnknown;
};

// What the graphs of one file share.
struct ImportContext {
  const OpRegistry& ops;
  int producer_version;
  PackedNodes packed;
  TensorDecoder tensors;
  FunctionLibrary functions;
  // By SplitNode::rest. Most nodes are like many others, and then share their attributes.
  absl::flat_hash_map<std::string, DecodedNode> recent_nodes;
  int64_t nodes = 0;
};

absl::StatusOr<DecodedNode> DecodeNode(proto::NodeDef& definition, const AttrDecoder& attr_decoder,
                                       ImportContext& context);

}  // namespace planish
