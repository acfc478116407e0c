// Every change to these bytes needs a new kCacheEntryVersion.

#include <bit>

#include "core/status.h"
#include "formats/planish/snapshot.h"

namespace planish {
namespace {

// A smaller tensor is cheaper to spell out than to look up.
constexpr int64_t kMinWeightBytes = 256;

void WriteShape(const Shape& shape, ByteWriter& out) {
  out.Int(shape.has_rank() ? shape.rank() : -1);
  for (const int64_t size : shape.dims()) out.Int(size);
}

bool HasValues(DType dtype) { return IsPlainData(dtype) || dtype == DType::kString; }

class SnapshotWriter {
 public:
  SnapshotWriter(WeightList& weights, ByteWriter& out) : weights_(weights), out_(out) {}

  absl::Status Write(const Module& module) {
    // By binding them all, this stops compiling when a field is added.
    const auto& [ops, main, functions, producer_version] = module;
    out_.Int(producer_version);
    WriteGraph(main);
    out_.Int(std::ssize(functions));
    for (const auto& [name, function] : functions) {
      const auto& [attrs, body] = function;
      out_.String(name);
      WriteAttrs(attrs);
      WriteGraph(body);
    }
    return status_;
  }

 private:
  // Edges follow all nodes, since a back edge points ahead.
  void WriteGraph(const Graph& graph) {
    NodeMap<int> positions(graph);
    int count = 0;
    out_.Int(std::ssize(graph.parameters()));
    for (const Node* parameter : graph.parameters()) {
      positions[parameter] = count++;
      out_.String(parameter->origins().front().node_name());
      WriteType(parameter->output()->type(), out_);
      out_.String(parameter->name());
      WriteAttrs(parameter->attrs());
    }
    const std::vector<Node*> operations = graph.Operations();
    out_.Int(std::ssize(operations));
    for (const Node* node : operations) {
      positions[node] = count++;
      WriteNode(*node);
    }
    for (const Node* node : operations) WriteEdges(*node, positions);
    out_.Strings(graph.result_names());
    WriteEdges(*graph.return_node(), positions);
  }

  void WriteNode(const Node& node) {
    out_.String(node.op().name());
    out_.Int(node.Has(kOpaque));
    if (node.Has(kOpaque)) out_.Strings(static_cast<const OpaqueOpDef&>(node.op()).output_names);
    out_.String(node.name());
    WriteAttrs(node.attrs());
    out_.Int(node.num_outputs());
    for (int port = 0; port < node.num_outputs(); ++port)
      WriteType(node.output(port)->type(), out_);
    WriteOrigins(node);
  }

  // None stands for the node itself.
  void WriteOrigins(const Node& node) {
    const Origins& origins = node.origins();
    if (origins.size() == 1 && origins.front().caller() == nullptr &&
        origins.front().node_name() == node.name()) {
      return out_.Int(0);
    }
    out_.Int(std::ssize(origins));
    for (const Origin& origin : origins) {
      int depth = 0;
      for (const Origin* frame = &origin; frame != nullptr; frame = frame->caller()) ++depth;
      out_.Int(depth);
      for (const Origin* frame = &origin; frame != nullptr; frame = frame->caller()) {
        out_.String(frame->node_name());
      }
    }
  }

  void WriteEdges(const Node& node, const NodeMap<int>& positions) {
    out_.Int(node.num_inputs());
    for (const Value* input : node.inputs()) {
      out_.Int(positions[input->node()]);
      out_.Int(input->index());
    }
    const NodeList sources = node.control_inputs();
    out_.Int(std::ssize(sources));
    for (const Node* source : sources) out_.Int(positions[source]);
  }

  void WriteAttrs(const AttrMap& attrs) {
    out_.Int(std::distance(attrs.begin(), attrs.end()));
    for (const auto& [name, attr] : attrs) {
      out_.String(name);
      WriteAttr(attr);
    }
  }

  void WriteAttr(const Attr& attr) {
    out_.Int(static_cast<int>(attr.kind()));
    switch (attr.kind()) {
      case AttrKind::kInt:
        return out_.Int(attr.as<int64_t>());
      case AttrKind::kFloat:
        return out_.Int(std::bit_cast<int32_t>(attr.as<float>()));
      case AttrKind::kBool:
        return out_.Int(attr.as<bool>());
      case AttrKind::kString:
        return out_.String(attr.as<std::string>());
      case AttrKind::kType:
        return out_.Int(static_cast<int>(attr.as<DType>()));
      case AttrKind::kShape:
        return WriteShape(attr.as<Shape>(), out_);
      case AttrKind::kTensor:
        return WriteConstant(attr.as<Tensor>());
      case AttrKind::kFunction:
        return out_.String(attr.as<FunctionRef>().name);
      case AttrKind::kOpaque:
        return out_.String(attr.as<OpaqueAttr>().bytes);
      case AttrKind::kList:
        out_.Int(std::ssize(attr.as<Attr::List>()));
        for (const Attr& item : attr.as<Attr::List>()) WriteAttr(item);
    }
  }

  void WriteConstant(const Tensor& tensor) {
    if (HasValues(tensor.dtype()) && tensor.byte_size() >= kMinWeightBytes) {
      out_.Int(weights_.Add(tensor));
      WriteShape(tensor.shape(), out_);
    } else {
      out_.Int(-1);
      status_.Update(WriteTensor(tensor, out_));
    }
  }

  WeightList& weights_;
  ByteWriter& out_;
  absl::Status status_;
};

}  // namespace

int64_t WeightList::Add(const Tensor& tensor) {
  const auto [entry, is_new] =
      positions_.try_emplace({tensor.raw(), tensor.dtype(), tensor.size()}, std::ssize(tensors_));
  if (is_new) tensors_.push_back(tensor);
  return entry->second;
}

absl::Status WriteSnapshot(const Module& module, WeightList& weights, ByteWriter& out) {
  return SnapshotWriter(weights, out).Write(module);
}

absl::Status WriteTensor(const Tensor& tensor, ByteWriter& out) {
  if (!HasValues(tensor.dtype())) {
    return Unimplemented("a tensor of type ", DTypeName(tensor.dtype()), " can't be stored");
  }
  WriteType(tensor.type(), out);
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.values<std::string>()) out.String(text);
  } else {
    out.String(tensor.bytes());
  }
  return absl::OkStatus();
}

void WriteType(const TensorType& type, ByteWriter& out) {
  out.Int(static_cast<int>(type.dtype));
  WriteShape(type.shape, out);
}

}  // namespace planish
