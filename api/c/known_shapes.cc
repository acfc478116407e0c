#include "api/c/known_shapes.h"

#include <algorithm>
#include <vector>

#include "graph/control_flow.h"
#include "graph/inference.h"
#include "graph/names.h"

namespace planish::c {
namespace {

// A signature may name any port, and each takes memory.
constexpr int kMaxDeclaredOutputs = 4096;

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

void Refine(Shape& shape, const Shape& other) { shape = shape.MergedWith(other).value_or(shape); }

}  // namespace

OutputShapes DeclaredShapes(const LoadedModel& loaded) {
  OutputShapes declared = loaded.source.output_shapes;
  // An export has no `_output_shapes`, but its signatures have shapes.
  for (const auto& [key, signature] : loaded.model.signatures) {
    for (const Endpoint& output : signature.outputs) {
      const TensorName name = TensorName::Parse(output.tensor);
      if (name.port < 0 || name.port >= kMaxDeclaredOutputs) continue;
      std::vector<Shape>& shapes = declared[name.node];
      shapes.resize(std::max<size_t>(shapes.size(), name.port + 1), Shape::Unranked());
      Refine(shapes[name.port], output.type.shape);
    }
  }
  return declared;
}

void AddKnownShapes(const Node& node, absl::Span<const Shape> declared, KnownShapes& known) {
  OperandList operands = OperandsOf(node);
  for (int i = 0; i < node.num_inputs(); ++i) {
    const auto source = known.find(node.input(i));
    if (source != known.end() && operands[i].value == nullptr)
      operands[i].type.shape = source->second;
  }
  const TypeVector types = InferTypes(node, operands).value_or(OutputTypesOf(node));
  const std::vector<Shape> in_attrs = ShapesInAttrs(node);
  for (int port = 0; port < node.num_outputs(); ++port) {
    Shape& shape = known[node.output(port)] = types[port].shape;
    if (port < std::ssize(in_attrs)) Refine(shape, in_attrs[port]);
    if (port < std::ssize(declared)) Refine(shape, declared[port]);
  }
}

}  // namespace planish::c
