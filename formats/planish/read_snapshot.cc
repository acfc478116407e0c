// The mirror of write_snapshot.cc.

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <utility>

#include "core/status.h"
#include "formats/planish/snapshot.h"

namespace planish {
namespace {

constexpr int kMaxListNesting = 100;

Shape ReadShape(ByteReader& in) {
  const int64_t rank = in.Int();
  if (rank < 0 || !in.Require(rank <= in.remaining())) return Shape::Unranked();
  Dims dims(rank);
  for (int64_t& size : dims) {
    size = in.Int();
    in.Require(size >= kUnknownDim);
  }
  return in.ok() ? Shape(dims) : Shape::Unranked();
}

TensorType ReadType(ByteReader& in) {
  const auto dtype = static_cast<DType>(in.Int());
  return {dtype, ReadShape(in)};
}

class SnapshotReader {
 public:
  SnapshotReader(ByteReader& in, const OpRegistry& ops, absl::Span<const Tensor> weights)
      : in_(in), ops_(ops), weights_(weights) {}

  absl::StatusOr<Module> Read() {
    Module module(ops_);
    module.producer_version = static_cast<int>(in_.Int());
    ReadGraph(module.main);
    for (int64_t left = in_.Count(); left > 0 && in_.ok(); --left) {
      Function& function = module.functions[std::string(in_.String())];
      function.attrs = ReadAttrs();
      ReadGraph(function.body);
    }
    if (!in_.ok()) return DataLoss("its graph is malformed");
    return module;
  }

 private:
  struct Edges {
    ValueList inputs;
    NodeList control_inputs;
  };

  void ReadGraph(Graph& graph) {
    nodes_.clear();
    for (int64_t left = in_.Count(); left > 0 && in_.ok(); --left) {
      std::string origin(in_.String());
      Node& parameter = *graph.AddParameter(std::move(origin), ReadType(in_))->node();
      parameter.set_name(std::string(in_.String()));
      parameter.mutable_attrs() = ReadAttrs();
      nodes_.push_back(&parameter);
    }
    const size_t first_operation = nodes_.size();
    for (int64_t left = in_.Count(); left > 0; --left) {
      NodeSpec spec = ReadNode();
      if (!in_.ok()) return;
      nodes_.push_back(graph.Insert(std::move(spec), {}));
    }
    for (Node* node : absl::MakeSpan(nodes_).subspan(first_operation)) {
      const Edges edges = ReadEdges();
      for (Value* input : edges.inputs) node->AddInput(input);
      for (Node* source : edges.control_inputs) node->AddControlInput(source);
    }
    std::vector<std::string> names = in_.Strings();
    const Edges results = ReadEdges();
    if (!in_.Require(names.size() == results.inputs.size())) return;
    for (size_t i = 0; i < names.size(); ++i)
      graph.AddResult(std::move(names[i]), results.inputs[i]);
    for (Node* source : results.control_inputs) graph.AddControlResult(source);
  }

  NodeSpec ReadNode() {
    NodeSpec spec;
    const absl::string_view op_name = in_.String();
    if (in_.Int() != 0) {
      spec.op = std::make_shared<OpaqueOpDef>(std::string(op_name), in_.Strings());
    } else if (const OpDef* op = ops_.Find(op_name); in_.Require(op != nullptr)) {
      spec.op = Borrow(*op);
    }
    spec.name = std::string(in_.String());
    spec.attrs = ReadAttrs();
    for (int64_t left = in_.Count(); left > 0 && in_.ok(); --left) {
      spec.output_types.push_back(ReadType(in_));
    }
    for (int64_t left = in_.Count(); left > 0; --left) {
      if (std::optional<Origin> origin = ReadOrigin()) spec.origins.push_back(*std::move(origin));
    }
    return spec;
  }

  std::optional<Origin> ReadOrigin() {
    frames_.resize(in_.Count());
    for (absl::string_view& name : frames_) name = in_.String();
    if (!in_.Require(!frames_.empty())) return std::nullopt;
    Origin origin{std::string(frames_.back())};
    for (auto name = frames_.rbegin() + 1; name != frames_.rend(); ++name) {
      origin = Origin(std::string(*name)).CalledFrom(origin);
    }
    return origin;
  }

  Edges ReadEdges() {
    Edges edges;
    for (int64_t left = in_.Count(); left > 0; --left) {
      const Node* source = ReadSource();
      const int64_t port = in_.Int();
      if (!in_.Require(source != nullptr && port >= 0 && port < source->num_outputs())) return {};
      edges.inputs.push_back(source->output(static_cast<int>(port)));
    }
    for (int64_t left = in_.Count(); left > 0; --left) {
      if (Node* source = ReadSource()) edges.control_inputs.push_back(source);
    }
    return edges;
  }

  Node* ReadSource() {
    const int64_t position = in_.Int();
    return in_.Require(position >= 0 && position < std::ssize(nodes_)) ? nodes_[position] : nullptr;
  }

  AttrMap ReadAttrs() {
    AttrMap attrs;
    for (int64_t left = in_.Count(); left > 0 && in_.ok(); --left) {
      const absl::string_view name = in_.String();
      attrs.Set(name, ReadAttr(/*nesting=*/0));
    }
    return attrs;
  }

  Attr ReadAttr(int nesting) {
    switch (static_cast<AttrKind>(in_.Int())) {
      case AttrKind::kInt:
        return in_.Int();
      case AttrKind::kFloat:
        return std::bit_cast<float>(static_cast<int32_t>(in_.Int()));
      case AttrKind::kBool:
        return in_.Int() != 0;
      case AttrKind::kString:
        return std::string(in_.String());
      case AttrKind::kType:
        return static_cast<DType>(in_.Int());
      case AttrKind::kShape:
        return ReadShape(in_);
      case AttrKind::kTensor:
        return ReadConstant();
      case AttrKind::kFunction:
        return FunctionRef{std::string(in_.String())};
      case AttrKind::kOpaque:
        return OpaqueAttr{std::string(in_.String())};
      case AttrKind::kList: {
        Attr::List items;
        in_.Require(nesting < kMaxListNesting);
        for (int64_t left = in_.Count(); left > 0 && in_.ok(); --left) {
          items.push_back(ReadAttr(nesting + 1));
        }
        return items;
      }
    }
    return in_.Require(false);
  }

  Tensor ReadConstant() {
    const int64_t position = in_.Int();
    if (position < 0) return ReadTensor(in_);
    Shape shape = ReadShape(in_);
    const bool fits =
        position < std::ssize(weights_) && shape.num_elements() == weights_[position].size();
    return in_.Require(fits) ? weights_[position].Reshaped(std::move(shape)) : Tensor();
  }

  ByteReader& in_;
  const OpRegistry& ops_;
  const absl::Span<const Tensor> weights_;
  // The nodes of the graph that is being read, by position.
  std::vector<Node*> nodes_;
  std::vector<absl::string_view> frames_;
};

}  // namespace

absl::StatusOr<Module> ReadSnapshot(ByteReader& in, const OpRegistry& ops,
                                    absl::Span<const Tensor> weights) {
  return SnapshotReader(in, ops, weights).Read();
}

Tensor ReadTensor(ByteReader& in) {
  const TensorType type = ReadType(in);
  const bool is_text = type.dtype == DType::kString;
  if (!in.Require((is_text || IsPlainData(type.dtype)) && type.is_static() &&
                  type.shape.num_elements() <= in.remaining())) {
    return {};
  }
  absl::StatusOr<Tensor> tensor = Tensor::Allocate(type.dtype, type.shape);
  if (!in.Require(tensor.ok())) return {};
  if (is_text) {
    std::generate_n(tensor->mutable_data<std::string>(), tensor->size(),
                    [&] { return std::string(in.String()); });
  } else if (const absl::string_view bytes = in.String();
             in.Require(std::ssize(bytes) == tensor->byte_size())) {
    std::ranges::copy(bytes, tensor->mutable_data<char>());
  }
  return *std::move(tensor);
}

}  // namespace planish
