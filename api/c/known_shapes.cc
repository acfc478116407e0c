#include "api/c/known_shapes.h"

#include <utility>
#include <vector>

#include "graph/control_flow.h"
#include "graph/inference.h"
#include "graph/names.h"

namespace planish::c {
namespace {

// What an attribute says of the outputs, where the shape rule ignores it.
std::vector<Shape> ShapesInAttrs(const Node& node) {
  std::vector<Shape> shapes;
  if (node.Has(kControlFlow)) {
    for (const Attr& shape : node.attrs().Get<Attr::List>("output_shapes"))
      shapes.push_back(shape.as<Shape>());
  } else if (node.Is("ReadVariableOp")) {
    const Node& handle = *BehindIdentities(node.input(0))->node();
    if (handle.Is("VarHandleOp")) shapes.push_back(handle.attrs().Get<Shape>("shape"));
  }
  return shapes;
}

// An export has no `_output_shapes`, but its signatures have shapes.
auto ShapesInSignatures(const Model& model) {
  absl::flat_hash_map<std::pair<absl::string_view, int>, Shape> shapes;
  for (const auto& [key, signature] : model.signatures) {
    for (const Endpoint& output : signature.outputs) {
      const TensorName name = TensorName::Parse(output.tensor);
      shapes[{name.node, name.port}] = output.type.shape;
    }
  }
  return shapes;
}

}  // namespace

KnownShapes FindKnownShapes(const LoadedModel& loaded) {
  const auto in_signatures = ShapesInSignatures(loaded.model);
  KnownShapes known;
  for (const Node& node : loaded.model.module.main) {
    OperandList operands = OperandsOf(node);
    for (int i = 0; i < node.num_inputs(); ++i) {
      const auto source = known.find(node.input(i));
      if (source != known.end() && operands[i].value == nullptr)
        operands[i].type.shape = source->second;
    }
    const TypeVector types = InferTypes(node, operands).value_or(OutputTypesOf(node));
    const std::vector<Shape> in_attrs = ShapesInAttrs(node);
    const auto in_file = loaded.source.output_shapes.find(node.name());
    for (int port = 0; port < node.num_outputs(); ++port) {
      Shape& shape = known[node.output(port)] = types[port].shape;
      const auto refine = [&](const Shape& other) {
        shape = shape.MergedWith(other).value_or(shape);
      };
      if (port < std::ssize(in_attrs)) refine(in_attrs[port]);
      if (in_file != loaded.source.output_shapes.end() && port < std::ssize(in_file->second))
        refine(in_file->second[port]);
      const auto output = in_signatures.find({node.name(), port});
      if (output != in_signatures.end()) refine(output->second);
    }
  }
  return known;
}

}  // namespace planish::c
