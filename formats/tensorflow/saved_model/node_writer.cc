#include "formats/tensorflow/saved_model/node_writer.h"

#include "core/status.h"
#include "formats/tensorflow/graph_def/attr_proto.h"

namespace planish {

NodeWriter::NodeWriter(proto::GraphDef& graph, absl::string_view wanted_scope) : graph_(graph) {
  NameUniquer scopes;
  for (const proto::NodeDef& node : graph.node()) {
    scopes.Claim(node.name().substr(0, node.name().find('/')));
  }
  scope_ = scopes.Claim(wanted_scope);
}

absl::StatusOr<std::string> NodeWriter::Add(absl::string_view op, absl::string_view name,
                                            const std::vector<std::string>& inputs,
                                            const AttrMap& attrs) {
  proto::NodeDef& node = *graph_.add_node();
  node.set_name(absl::StrCat(scope_, "/", names_.Claim(name)));
  node.set_op(std::string(op));
  for (const std::string& input : inputs) node.add_input(input);
  RETURN_IF_ERROR(EncodeAttrs(attrs, *node.mutable_attr()));
  return node.name();
}

absl::StatusOr<std::string> NodeWriter::Constant(absl::string_view name, const Tensor& value) {
  return Add("Const", name, {}, {{"dtype", value.dtype()}, {"value", value}});
}

}  // namespace planish
