#include "formats/tensorflow/graph_def/export.h"

#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/attr_proto.h"
#include "formats/tensorflow/graph_def/conventions.h"
#include "formats/tensorflow/graph_def/export_names.h"
#include "formats/tensorflow/graph_def/unmodelled.h"
#include "graph/call_graph.h"

namespace planish {
namespace {

using Scope = ExportNames::Scope;
using NamesByFunction = std::map<std::string, ExportNames>;

// The function that a direct call calls; null for any other node.
const std::string* DirectCallee(const Node& node) {
  if (!node.Has(kCall) || !node.attrs().HasFlag(kDirectCallAttr)) return nullptr;
  return &node.attrs().Get<FunctionRef>("f").name;
}

// An older TensorFlow refuses an attribute that it does not know, even one at its default.
AttrMap WithoutDefaults(const Signature& signature, AttrMap attrs) {
  for (const AttrSpec& spec : signature.attrs) {
    // In TensorFlow 1.15 the ops between ragged tensors and variants have no default for this one.
    const bool was_required = spec.name == "Tsplits" && signature.name.ends_with("Variant");
    const Attr* value = attrs.Find(spec.name);
    if (value != nullptr && spec.default_value == *value && !was_required) attrs.Erase(spec.name);
  }
  return attrs;
}

class GraphExporter {
 public:
  GraphExporter(const Module& module, const NamesByFunction& functions, const Graph& graph,
                const ExportNames& names)
      : module_(module), functions_(functions), graph_(graph), names_(names), outputs_(graph) {}

  // `next` gives the message for each node in turn.
  absl::Status WriteNodes(NodeSink next) {
    for (const Node& node : graph_) {
      if (absl::Status status = SpellOutputs(node); !status.ok())
        return WithContext(status, node.Describe());
    }
    for (const Node& node : graph_) {
      if (&node == graph_.return_node() || (is_function() && graph_.IsBoundary(node))) continue;
      if (absl::Status status = WriteNode(node, next()); !status.ok())
        return WithContext(status, node.Describe());
    }
    return absl::OkStatus();
  }

  // After WriteNodes.
  std::string Spelling(const Value* value) const {
    const std::vector<std::string>& outputs = outputs_[value->node()];
    if (!outputs.empty()) return outputs[value->index()];
    const absl::string_view name = names_.nodes[value->node()];
    return value->index() == 0 ? std::string(name) : absl::StrCat(name, ":", value->index());
  }

 private:
  bool is_function() const { return &graph_ != &module_.main; }

  absl::Status SpellOutputs(const Node& node) {
    const absl::string_view name = names_.nodes[&node];
    std::vector<std::string>& outputs = outputs_[&node];
    if (node.Has(kOpaque)) {
      // Without a signature, positions and names don't translate into each other.
      const auto& names = static_cast<const OpaqueOpDef&>(node.op()).output_names;
      if (std::ssize(names) != (is_function() ? node.num_outputs() : 0)) {
        return Unimplemented("an op that is not known can't move into or out of a function");
      }
      for (const std::string& output : names) outputs.push_back(absl::StrCat(name, ":", output));
    }
    if (!is_function() || graph_.IsBoundary(node)) return absl::OkStatus();
    if (const std::string* callee = DirectCallee(node)) {
      for (const std::string& result : functions_.at(*callee).results) {
        outputs.push_back(absl::StrCat(name, ":", result, ":0"));
      }
    } else {
      ASSIGN_OR_RETURN(const std::vector<Port> ports,
                       node.op().signature.OutputPorts(node.attrs()));
      for (const Port& port : ports) {
        outputs.push_back(absl::StrCat(name, ":", port.arg->name, ":", port.index_in_arg));
      }
    }
    return absl::OkStatus();
  }

  absl::Status WriteNode(const Node& node, proto::NodeDef& definition) const {
    definition.set_name(std::string(names_.nodes[&node]));
    AddUnmodelledFields(node.attrs(), definition);
    for (const Value* input : node.inputs()) definition.add_input(Spelling(input));
    for (const Node* source : node.control_inputs()) {
      definition.add_input(absl::StrCat("^", names_.nodes[source]));
    }
    if (graph_.IsBoundary(node)) {
      return WritePlaceholder(
          {{"dtype", node.output()->dtype()}, {"shape", node.output()->shape()}}, definition);
    }
    if (node.Is("Placeholder") && !node.Has(kOpaque)) {
      return WritePlaceholder(node.attrs(), definition);
    }
    if (const std::string* callee = DirectCallee(node)) {
      definition.set_op(*callee);
      AttrMap markers;
      for (const auto& [name, value] : node.attrs()) {
        if (absl::StartsWith(name, "_") && name != kDirectCallAttr) markers.Set(name, value);
      }
      return EncodeAttrs(markers, *definition.mutable_attr());
    }
    definition.set_op(node.op().name());
    return EncodeAttrs(WithoutDefaults(node.op().signature, node.attrs()),
                       *definition.mutable_attr());
  }

  absl::Status WritePlaceholder(AttrMap attrs, proto::NodeDef& definition) const {
    if (attrs.Type("dtype") == DType::kUnknown) {
      return InvalidArgument("it can't become a placeholder, since its dtype is not known");
    }
    // The producer version stays, since other ops' meaning and very existence depend on it. In an
    // old one, only PlaceholderV2 can declare a scalar.
    const bool needs_v2 = attrs.Get<Shape>("shape").is_scalar() &&
                          module_.producer_version < kFirstVersionWithScalarPlaceholders;
    definition.set_op(needs_v2 ? "PlaceholderV2" : "Placeholder");
    if (!attrs.Get<Shape>("shape").has_rank()) attrs.Erase("shape");
    return EncodeAttrs(attrs, *definition.mutable_attr());
  }

  const Module& module_;
  const NamesByFunction& functions_;
  const Graph& graph_;
  const ExportNames& names_;
  // How an input spells each output of a function's node.
  NodeMap<std::vector<std::string>> outputs_;
};

void DescribeArgument(const std::string& name, const Value& value, proto::OpDef::ArgDef& arg) {
  arg.set_name(name);
  arg.set_type(static_cast<proto::DataType>(value.dtype()));
}

void AddOutput(const std::string& name, const std::string& source,
               proto::FunctionDef::Output& output) {
  output.set_key(name);
  output.set_value(source);
}

absl::Status ExportFunction(const Module& module, const NamesByFunction& functions,
                            const CallGraph& calls, const std::string& name,
                            proto::FunctionDef& definition) {
  const auto& [attrs, body] = module.functions.at(name);
  const ExportNames& names = functions.at(name);
  GraphExporter exporter(module, functions, body, names);
  RETURN_IF_ERROR(exporter.WriteNodes([&]() -> auto& { return *definition.add_node_def(); }));

  proto::OpDef& signature = *definition.mutable_signature();
  signature.set_name(name);
  for (const Node* node : body.Operations()) {
    if (calls.HasEffects(*node)) signature.set_is_stateful(true);
  }
  for (const Node* parameter : body.parameters()) {
    DescribeArgument(std::string(names.nodes[parameter]), *parameter->output(),
                     *signature.add_input_arg());
  }
  for (size_t i = 0; i < body.results().size(); ++i) {
    DescribeArgument(names.results[i], *body.results()[i], *signature.add_output_arg());
    AddOutput(names.results[i], exporter.Spelling(body.results()[i]), *definition.add_ret());
  }
  for (const Node* target : body.control_results()) {
    if (body.IsBoundary(*target)) continue;  // An argument is there before the function starts.
    const std::string target_name(names.nodes[target]);
    signature.add_control_output(target_name);
    AddOutput(target_name, target_name, *definition.add_control_ret());
  }
  AddUnmodelledFields(attrs, definition);
  return EncodeAttrs(attrs, *definition.mutable_attr());
}

}  // namespace

absl::Status ExportModule(const Module& module, proto::GraphDef& graph_def) {
  return ExportModule(module, graph_def, [&]() -> auto& { return *graph_def.add_node(); });
}

absl::Status ExportModule(const Module& module, proto::GraphDef& graph_def, NodeSink main_nodes) {
  NamesByFunction functions;
  for (const auto& [name, function] : module.functions) {
    functions.try_emplace(name, function.body, Scope::kFunction);
  }
  const ExportNames names(module.main, Scope::kMainGraph);
  RETURN_IF_ERROR(GraphExporter(module, functions, module.main, names).WriteNodes(main_nodes));

  const CallGraph calls(module);
  for (const auto& [name, function] : module.functions) {
    proto::FunctionDef& definition = *graph_def.mutable_library()->add_function();
    RETURN_IF_ERROR(WithContext(ExportFunction(module, functions, calls, name, definition),
                                "function '", name, "'"));
  }
  graph_def.mutable_versions()->set_producer(module.producer_version);
  return absl::OkStatus();
}

}  // namespace planish
