#include "formats/tensorflow/function/optimized_function.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/proto/optimized_function.pb.h"
#include "formats/tensorflow/function/conventions.h"
#include "formats/tensorflow/graph_def/export.h"
#include "formats/tensorflow/graph_def/export_names.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/unknown_field_set.h"
#include "graph/names.h"

namespace planish {
namespace {

using google::protobuf::Arena;
using Message = proto::OptimizedFunctionGraph;

struct Port {
  std::string key;
  Value* value;
};

// In the order of `keys`.
absl::StatusOr<std::vector<Port>> FindPorts(const std::vector<Endpoint>& endpoints,
                                            const std::vector<std::string>& keys, Graph& graph) {
  absl::flat_hash_map<absl::string_view, Node*> nodes;
  for (Node* node : graph.Operations()) nodes.emplace(node->name(), node);
  std::vector<Port> ports;
  for (const Endpoint& endpoint : endpoints) {
    const TensorName name = TensorName::Parse(endpoint.tensor);
    const auto node = nodes.find(name.node);
    if (node == nodes.end() || name.port >= node->second->num_outputs()) {
      return InvalidArgument("the graph has no tensor '", endpoint.tensor, "'");
    }
    Value* value = node->second->output(name.port);
    if (value->dtype() == DType::kUnknown) {
      return InvalidArgument("'", endpoint.key, "' belongs to an unknown op, and nothing tells ",
                             "its type");
    }
    ports.push_back({endpoint.key, value});
  }
  absl::flat_hash_map<absl::string_view, size_t> positions;
  for (const std::string& key : keys) positions.emplace(key, positions.size());
  std::ranges::stable_sort(ports, {}, [&](const Port& port) {
    const auto position = positions.find(port.key);
    return position != positions.end() ? position->second : keys.size();
  });
  return ports;
}

NodeSpec BoundarySpec(const char* op, std::string name, const Port& port, int64_t index) {
  return {.op = std::make_shared<OpaqueOpDef>(op),
          .name = std::move(name),
          .attrs = {{"T", port.value->dtype()}, {"index", index}, {kKeyAttr, port.key}}};
}

// Leaves a graph that begins with _Arg nodes and ends with _Retval nodes, and returns the latter.
absl::StatusOr<std::vector<Node*>> AddBoundary(const EntryPoint& signature,
                                               const FunctionFacts& facts, Graph& graph) {
  ASSIGN_OR_RETURN(const auto inputs, FindPorts(signature.inputs, facts.arguments, graph));
  ASSIGN_OR_RETURN(const auto outputs, FindPorts(signature.outputs, facts.results, graph));
  Node* const first = &*graph.begin();
  graph.ClearResults();
  std::vector<Node*> results;
  for (const Port& port : outputs) {
    NodeSpec spec = BoundarySpec(kResultOp, port.key + "_RetVal", port, std::ssize(results));
    graph.AddControlResult(results.emplace_back(graph.Insert(std::move(spec), {port.value})));
  }
  int64_t index = 0;
  for (const Port& port : inputs) {
    Node& producer = *port.value->node();
    const bool is_placeholder = producer.Has(kFeedable);
    NodeSpec spec =
        BoundarySpec(kArgumentOp, is_placeholder ? producer.name() : port.key, port, index++);
    spec.attrs.Set(kDeclaredShapeAttr, Attr::List{port.value->shape()});
    spec.output_types = {port.value->type()};
    Node* argument = graph.Insert(std::move(spec), {}, first);
    port.value->ReplaceAllUsesWith(argument->output());
    if (is_placeholder) producer.ReplaceControlUsesWith(argument);
    graph.AddControlResult(argument);
  }
  graph.EraseUnreachable();
  return results;
}

// A result waits for what has to run besides. The edges stay, since they may carry deadness too.
void ListControlResults(const Graph& graph, const std::vector<Node*>& results,
                        const FunctionFacts& facts, Message& message) {
  const ExportNames names(graph, ExportNames::Scope::kMainGraph);
  std::map<std::string, std::string> labels;
  NameUniquer uniquer;
  for (const Node* result : results) {
    for (const Node* source : result->input(0)->node()->control_inputs()) {
      if (source->Is(kArgumentOp)) continue;
      const auto [label, is_new] = labels.try_emplace(std::string(names.nodes[source]));
      if (!is_new) continue;
      const auto given = facts.control_results.find(label->first);
      label->second =
          uniquer.Claim(given != facts.control_results.end() ? given->second : label->first);
    }
  }
  for (const auto& [node, label] : labels) {
    Message::ControlResult& entry = *message.add_node_name_to_control_ret();
    entry.set_key(node);
    entry.set_value(label);
  }
}

// TensorFlow takes the graph to be placed already. Every process of its has this device.
void PlaceOnCpu(proto::GraphDef& graph_def) {
  constexpr int kDeviceField = 4;
  for (proto::NodeDef& node : *graph_def.mutable_node()) {
    proto::NodeDef::GetReflection()->MutableUnknownFields(&node)->AddLengthDelimited(
        kDeviceField, "/job:localhost/replica:0/task:0/device:CPU:0");
  }
}

}  // namespace

absl::string_view SourceName(OptimizationSource source) {
  return Message::OptimizationSource_Name(static_cast<Message::OptimizationSource>(source));
}

absl::StatusOr<std::string> SerializeOptimizedFunction(Module module, const EntryPoint& signature,
                                                       const FunctionFacts& facts,
                                                       Encoding encoding) {
  Arena arena;
  Message& message = *Arena::CreateMessage<Message>(&arena);
  ASSIGN_OR_RETURN(const std::vector<Node*> results, AddBoundary(signature, facts, module.main));
  RETURN_IF_ERROR(ExportModule(module, *message.mutable_function_graph()));
  PlaceOnCpu(*message.mutable_function_graph());
  ListControlResults(module.main, results, facts, message);
  message.set_name(facts.name);
  for (const Node* result : results) {
    message.add_ret_types(static_cast<proto::DataType>(result->input(0)->dtype()));
  }
  message.set_num_return_nodes(results.size());
  message.set_source(static_cast<Message::OptimizationSource>(facts.source));
  if (facts.optimize_ms)
    message.set_optimization_time_usecs(std::llround(*facts.optimize_ms * 1e3));
  return encoding == Encoding::kText ? SerializeAsText(message) : SerializeAsBinary(message);
}

}  // namespace planish
