#include "formats/tensorflow/function/import.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "formats/tensorflow/function/conventions.h"
#include "formats/tensorflow/graph_def/conventions.h"
#include "graph/names.h"

namespace planish {
namespace {

using Message = proto::OptimizedFunctionGraph;
using NodeDefs = std::vector<proto::NodeDef*>;

const proto::AttrValue& AttrOf(const proto::NodeDef& node, absl::string_view name) {
  for (const proto::AttrEntry& entry : node.attr()) {
    if (entry.key() == name) return entry.value();
  }
  return proto::AttrValue::default_instance();
}

proto::AttrValue& AddAttr(const char* name, proto::NodeDef& node) {
  proto::AttrEntry& entry = *node.add_attr();
  entry.set_key(name);
  return *entry.mutable_value();
}

// By index. `device_op` is the same op for a tensor that TensorFlow keeps off the host.
absl::StatusOr<NodeDefs> FindBoundary(proto::GraphDef& graph, const char* op,
                                      const char* device_op) {
  NodeDefs found;
  for (proto::NodeDef& node : *graph.mutable_node()) {
    if (node.op() == op || node.op() == device_op) found.push_back(&node);
  }
  NodeDefs ordered(found.size());
  for (proto::NodeDef* node : found) {
    const auto fault = [&](const auto&... words) {
      return InvalidArgument("node '", node->name(), "' (", node->op(), "): ", words...);
    };
    const proto::AttrValue& index = AttrOf(*node, "index");
    if (!index.has_i()) return fault("it has no attribute 'index'");
    if (AttrOf(*node, "T").type() == proto::DT_INVALID) return fault("it has no attribute 'T'");
    if (index.i() < 0 || index.i() >= std::ssize(found)) {
      return fault("its index is ", index.i(), ", but the function has ", found.size(),
                   " such nodes");
    }
    if (const proto::NodeDef* other = std::exchange(ordered[index.i()], node)) {
      return fault("node '", other->name(), "' has the same index");
    }
  }
  return ordered;
}

absl::Status CheckResults(const Message& message, const NodeDefs& results) {
  if (message.num_return_nodes() != results.size() ||
      message.ret_types_size() != std::ssize(results)) {
    return InvalidArgument("num_return_nodes is ", message.num_return_nodes(),
                           " and ret_types has ", message.ret_types_size(), ", but the graph has ",
                           results.size(), " results; the file may be truncated");
  }
  for (int i = 0; i < message.ret_types_size(); ++i) {
    const proto::DataType type = AttrOf(*results[i], "T").type();
    if (type == message.ret_types(i)) continue;
    return InvalidArgument("result '", results[i]->name(), "' is ",
                           DTypeName(static_cast<DType>(type)), ", but ret_types says ",
                           DTypeName(static_cast<DType>(message.ret_types(i))));
  }
  return absl::OkStatus();
}

absl::Status CheckControlResults(const Message& message) {
  if (message.node_name_to_control_ret().empty()) return absl::OkStatus();
  absl::flat_hash_set<absl::string_view> names;
  for (const proto::NodeDef& node : message.function_graph().node()) names.insert(node.name());
  for (const Message::ControlResult& entry : message.node_name_to_control_ret()) {
    if (names.contains(entry.key())) continue;
    return InvalidArgument("control result '", entry.key(), "' does not exist");
  }
  return absl::OkStatus();
}

// The name that the user gave, unless several have it, as captured variables do.
void ChooseKeys(const NodeDefs& nodes, std::vector<std::string>& keys,
                std::map<std::string, std::string>& names) {
  absl::flat_hash_map<absl::string_view, int> counts;
  for (const proto::NodeDef* node : nodes) ++counts[AttrOf(*node, kKeyAttr).s()];
  NameUniquer uniquer;
  for (const proto::NodeDef* node : nodes) {
    const std::string& given = AttrOf(*node, kKeyAttr).s();
    const bool is_usable = !given.empty() && counts[given] == 1;
    names[keys.emplace_back(uniquer.Claim(is_usable ? given : node->name()))] = node->name();
  }
}

void MakePlaceholder(int producer_version, proto::NodeDef& argument) {
  const proto::DataType type = AttrOf(argument, "T").type();
  const auto& declared = AttrOf(argument, kDeclaredShapeAttr).list().shape();
  proto::TensorShapeProto shape;
  shape.set_unknown_rank(true);
  // The shape that a handle declares is its variable's.
  if (declared.size() == 1 && type != proto::DT_RESOURCE) shape = declared[0];
  const bool needs_v2 = !shape.unknown_rank() && shape.dim().empty() &&
                        producer_version < kFirstVersionWithScalarPlaceholders;
  argument.set_op(needs_v2 ? "PlaceholderV2" : "Placeholder");
  argument.clear_attr();
  AddAttr("dtype", argument).set_type(type);
  *AddAttr("shape", argument).mutable_shape() = std::move(shape);
}

void MakeIdentity(const FunctionFacts& facts, proto::NodeDef& result) {
  const proto::DataType type = AttrOf(result, "T").type();
  result.set_op("Identity");
  result.clear_attr();
  AddAttr("T", result).set_type(type);
  for (const auto& [node, label] : facts.control_results) {
    if (node != result.name()) result.add_input("^" + node);
  }
}

}  // namespace

absl::StatusOr<UnwrappedFunction> UnwrapFunction(Message& message) {
  if (message.entry_version() != 0) {
    return InvalidArgument("this is an entry of a cache, which lacks its model's weights; name ",
                           "the model, and the entry's folder with --cache");
  }
  proto::GraphDef& graph = *message.mutable_function_graph();
  ASSIGN_OR_RETURN(const NodeDefs arguments, FindBoundary(graph, kArgumentOp, "_DeviceArg"));
  ASSIGN_OR_RETURN(const NodeDefs results, FindBoundary(graph, kResultOp, "_DeviceRetval"));
  RETURN_IF_ERROR(CheckResults(message, results));
  RETURN_IF_ERROR(CheckControlResults(message));

  UnwrappedFunction function;
  FunctionFacts& facts = function.facts;
  facts.name = message.name();
  if (Message::OptimizationSource_IsValid(message.source())) {
    facts.source = static_cast<OptimizationSource>(message.source());
  }
  if (message.has_optimization_time_usecs()) {
    facts.optimize_ms = static_cast<double>(message.optimization_time_usecs()) / 1e3;
  }
  for (const Message::ControlResult& entry : message.node_name_to_control_ret()) {
    facts.control_results[entry.key()] = entry.value();
  }
  ChooseKeys(arguments, facts.arguments, function.arguments);
  ChooseKeys(results, facts.results, function.results);
  for (proto::NodeDef* node : arguments) MakePlaceholder(graph.versions().producer(), *node);
  for (proto::NodeDef* node : results) MakeIdentity(facts, *node);
  return function;
}

void UnwrappedFunction::AddSignatureTo(Model& model) const {
  absl::flat_hash_map<absl::string_view, const Node*> nodes;
  for (const Node* node : model.module.main.Operations()) nodes.emplace(node->name(), node);
  const auto endpoints = [&](const std::map<std::string, std::string>& names) {
    std::vector<Endpoint> list;
    list.reserve(names.size());
    for (const auto& [key, name] : names) {
      // The library may have a function of the op's name, which has no such output.
      const Node& node = *nodes.at(name);
      list.push_back(
          {key, name + ":0", node.num_outputs() > 0 ? node.output()->type() : TensorType()});
    }
    return list;
  };
  model.signatures["serving_default"] = {endpoints(arguments), endpoints(results),
                                         "tensorflow/serving/predict"};
}

}  // namespace planish
