// Reads a binary GraphDef but for its nodes, which the importer then parses one at a time. As
// messages they would all at once take ten times the file's size.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/shared_bytes.h"
#include "formats/proto/graph.pb.h"

namespace planish {

struct PackedNodes {
  std::vector<std::string> main;
  // The nodes of functions that are imported at most once.
  absl::flat_hash_map<const proto::FunctionDef*, std::vector<std::string>> functions;
  // What tensors refer to in place of their content.
  std::vector<SharedBytes> blobs;
};

// A NodeDef's bytes, by what tells it from the many nodes that are like it.
struct SplitNode {
  // False if the bytes are no message. The name and the inputs point into them.
  bool Parse(absl::string_view bytes);

  absl::string_view name;
  std::vector<absl::string_view> inputs;
  // A NodeDef with the other fields.
  std::string rest;
};

// False if the stream is no GraphDef of `size` bytes.
bool ParsePacked(google::protobuf::io::ZeroCopyInputStream& stream, int64_t size,
                 proto::GraphDef& graph_def, PackedNodes& nodes);

}  // namespace planish
