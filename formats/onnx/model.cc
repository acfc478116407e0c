#include "formats/onnx/model.h"

#include <algorithm>
#include <utility>

#include "core/cancellation.h"
#include "core/limits.h"
#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/onnx/tensor_reader.h"

namespace planish::onnx {
namespace {

namespace messages = proto::onnx;
template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

std::string DomainOf(const std::string& written) { return written == "ai.onnx" ? "" : written; }

Opsets Decode(const Repeated<messages::Opset>& opsets) {
  Opsets versions;
  for (const messages::Opset& opset : opsets) versions[DomainOf(opset.domain())] = opset.version();
  return versions;
}

absl::StatusOr<Type> Decode(const messages::Type& message) {
  Type type{.is_optional = message.has_optional()};
  const messages::Type& present = type.is_optional ? message.optional().element() : message;
  type.is_sequence = present.has_sequence();
  const messages::Type& element = type.is_sequence ? present.sequence().element() : present;
  type.element = static_cast<ElementType>(element.tensor().element_type());
  if (!element.tensor().has_shape()) return type;
  Dims dims;
  // Some writers spell a free size as -1.
  for (const messages::Type::Dimension& dim : element.tensor().shape().dims())
    dims.push_back(dim.has_size() ? std::max(dim.size(), kUnknownDim) : kUnknownDim);
  ASSIGN_OR_RETURN(type.shape, CheckedShape(dims));
  return type;
}

absl::StatusOr<std::vector<Declaration>> Decode(const Repeated<messages::Declaration>& list) {
  std::vector<Declaration> declarations;
  for (const messages::Declaration& each : list) {
    ASSIGN_OR_RETURN(Type type, WithContext(Decode(each.type()), "value '", each.name(), "'"));
    declarations.push_back({each.name(), std::move(type)});
  }
  return declarations;
}

class Decoder {
 public:
  explicit Decoder(const ModelFiles& files) : tensors_(files) {}

  absl::StatusOr<Graph> DecodeGraph(messages::Graph& message) {
    Graph graph;
    const auto add = [&](const std::string& name, const absl::StatusOr<Constant>& constant) {
      if (constant.ok()) graph.initializers.emplace_back(name, *constant);
      return WithContext(constant.status(), "initializer '", name, "'");
    };
    for (messages::Tensor& each : *message.mutable_initializers())
      RETURN_IF_ERROR(add(each.name(), tensors_.Read(each)));
    for (messages::SparseTensor& each : *message.mutable_sparse_initializers())
      RETURN_IF_ERROR(add(each.mutable_values()->name(), tensors_.Read(each)));
    ASSIGN_OR_RETURN(graph.inputs, Decode(message.inputs()));
    ASSIGN_OR_RETURN(graph.outputs, Decode(message.outputs()));
    ASSIGN_OR_RETURN(graph.others, Decode(message.others()));
    ASSIGN_OR_RETURN(graph.nodes, DecodeNodes(*message.mutable_nodes()));
    return graph;
  }

  absl::StatusOr<Function> DecodeFunction(messages::Function& message) {
    Function function{.opsets = Decode(message.opsets())};
    for (const std::string& name : message.inputs()) function.body.inputs.push_back({name});
    for (const std::string& name : message.outputs()) function.body.outputs.push_back({name});
    ASSIGN_OR_RETURN(function.defaults, DecodeAttributes(*message.mutable_defaults()));
    ASSIGN_OR_RETURN(function.body.nodes, DecodeNodes(*message.mutable_nodes()));
    return function;
  }

 private:
  absl::StatusOr<std::vector<Node>> DecodeNodes(Repeated<messages::Node>& list) {
    RETURN_IF_ERROR(limits::nodes.Check(nodes_ += list.size(), "the number of nodes"));
    std::vector<Node> nodes;
    for (messages::Node& each : list) {
      Poll();
      ASSIGN_OR_RETURN(
          Attributes attributes,
          WithContext(DecodeAttributes(*each.mutable_attributes()), "node '", each.name(), "'"));
      nodes.push_back({each.name(),
                       DomainOf(each.domain()),
                       each.op(),
                       each.overload(),
                       {each.inputs().begin(), each.inputs().end()},
                       {each.outputs().begin(), each.outputs().end()},
                       std::move(attributes)});
    }
    return nodes;
  }

  absl::StatusOr<Attributes> DecodeAttributes(Repeated<messages::Attribute>& list) {
    Attributes attributes;
    for (messages::Attribute& each : list) {
      ASSIGN_OR_RETURN(attributes[each.name()],
                       WithContext(DecodeAttribute(each), "attribute '", each.name(), "'"));
    }
    return attributes;
  }

  absl::StatusOr<Attribute> DecodeAttribute(messages::Attribute& message) {
    if (!message.reference().empty()) return AttributeReference{message.reference()};
    switch (message.kind()) {
      case messages::Attribute::FLOAT:
        return message.real();
      case messages::Attribute::INT:
        return message.integer();
      case messages::Attribute::STRING:
        return message.text();
      case messages::Attribute::TENSOR:
        return tensors_.Read(*message.mutable_tensor());
      case messages::Attribute::SPARSE_TENSOR:
        return tensors_.Read(*message.mutable_sparse_tensor());
      case messages::Attribute::TYPE:
        return Decode(message.type());
      case messages::Attribute::FLOATS:
        return std::vector<float>(message.reals().begin(), message.reals().end());
      case messages::Attribute::INTS:
        return Dims(message.integers().begin(), message.integers().end());
      case messages::Attribute::STRINGS:
        return std::vector<std::string>(message.texts().begin(), message.texts().end());
      case messages::Attribute::GRAPH: {
        ASSIGN_OR_RETURN(Graph graph, DecodeGraph(*message.mutable_graph()));
        return std::make_shared<const Graph>(std::move(graph));
      }
      default:
        return Attribute();
    }
  }

  TensorReader tensors_;
  int64_t nodes_ = 0;
};

}  // namespace

absl::StatusOr<Model> ParseModel(std::string bytes, const ModelFiles& files) {
  messages::Model message;
  if (!ParseBinary(bytes, message) || !message.has_graph() || message.opsets().empty()) {
    return InvalidArgument("not an ONNX model, or one that is truncated or damaged, or nested ",
                           limits::nesting.Over());
  }
  std::string().swap(bytes);
  Decoder decoder(files);
  Model model{.opsets = Decode(message.opsets())};
  ASSIGN_OR_RETURN(model.graph, decoder.DecodeGraph(*message.mutable_graph()));
  for (messages::Function& each : *message.mutable_functions()) {
    Function& function = model.functions[{DomainOf(each.domain()), each.name(), each.overload()}];
    ASSIGN_OR_RETURN(function,
                     WithContext(decoder.DecodeFunction(each), "function '", each.name(), "'"));
    function.opsets.insert(model.opsets.begin(), model.opsets.end());
  }
  return model;
}

}  // namespace planish::onnx
