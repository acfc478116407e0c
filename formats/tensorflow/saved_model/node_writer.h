// Adds nodes to an exported GraphDef, all in a name scope that it does not yet use.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/proto/graph.pb.h"
#include "graph/attr.h"
#include "graph/names.h"

namespace planish {

class NodeWriter {
 public:
  NodeWriter(proto::GraphDef& graph, absl::string_view wanted_scope);

  // Returns the node's full name.
  absl::StatusOr<std::string> Add(absl::string_view op, absl::string_view name,
                                  const std::vector<std::string>& inputs,
                                  const AttrMap& attrs = {});
  absl::StatusOr<std::string> Constant(absl::string_view name, const Tensor& value);

 private:
  proto::GraphDef& graph_;
  std::string scope_;
  NameUniquer names_;
};

}  // namespace planish
