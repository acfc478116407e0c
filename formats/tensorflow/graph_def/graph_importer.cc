#include "formats/tensorflow/graph_def/graph_importer.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/limits.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/inference.h"
#include "graph/names.h"

namespace planish {
namespace {

using NodeDefs = google::protobuf::RepeatedPtrField<proto::NodeDef>;

struct PendingNode;

// An input as the file spells it, and where it comes from.
struct Reference {
  absl::string_view text;
  // Null for a function's argument.
  PendingNode* source = nullptr;
  // Negative if the output is named, and its position follows from the source's signature.
  int port = -1;

  bool is_control() const { return absl::StartsWith(text, "^"); }
};

struct PendingNode {
  enum class State { kNew, kWaiting, kInserted };

  // These point into the message or the packed bytes.
  absl::string_view name;
  DecodedNode decoded;
  absl::InlinedVector<Reference, 2> inputs;
  // All that is known of an opaque node's outputs is which of them are used.
  int num_opaque_outputs = 0;
  std::vector<std::string> opaque_output_names;
  State state = State::kNew;
  Node* node = nullptr;
};

bool IsBackEdge(const Reference& input) {
  if (input.source == nullptr) return false;
  const absl::string_view op = input.source->decoded.op_name;
  return op == "NextIteration" || op == "RefNextIteration";
}

absl::Status AtNode(const absl::Status& status, absl::string_view name, absl::string_view op) {
  return WithContext(status, "node '", name, "' (", op, ")");
}

absl::Status AtNode(const absl::Status& status, const PendingNode& node) {
  return AtNode(status, node.name, node.decoded.op_name);
}

// An opaque node's output has the dtype that its first typed consumer expects.
void AdoptDType(Value* value, DType expected) {
  if (value->dtype() == DType::kUnknown) value->set_type({expected});
}

class GraphImporter {
 public:
  // `function` is null for the main graph.
  GraphImporter(ImportContext& context, const FunctionInstance* function)
      : context_(context),
        function_(function),
        attr_decoder_(context.tensors, context.functions,
                      function != nullptr ? function->binding : AttrMap()) {}

  absl::StatusOr<Graph> Run(NodeDefs& definitions, std::vector<std::string> packed) {
    if (function_ != nullptr) RETURN_IF_ERROR(AddParameters());
    context_.nodes += definitions.size() + std::ssize(packed);
    RETURN_IF_ERROR(limits::nodes.Check(context_.nodes, "the number of nodes"));
    nodes_.reserve(definitions.size() + packed.size());
    by_name_.reserve(nodes_.capacity());
    for (proto::NodeDef& definition : definitions) {
      absl::StatusOr<DecodedNode> decoded = DecodeNode(definition, attr_decoder_, context_);
      RETURN_IF_ERROR(AtNode(decoded.status(), definition.name(), definition.op()));
      RETURN_IF_ERROR(Declare(definition.name(), definition.input(), *std::move(decoded)));
    }
    for (std::string& bytes : packed) RETURN_IF_ERROR(DeclarePacked(bytes));
    for (PendingNode& pending : nodes_) {
      RETURN_IF_ERROR(AtNode(ParseInputs(pending), pending));
    }
    if (function_ != nullptr) RETURN_IF_ERROR(ParseResults());
    RETURN_IF_ERROR(InsertInOrder());
    RETURN_IF_ERROR(CloseLoops());
    if (function_ != nullptr) RETURN_IF_ERROR(AddResults());
    UpdateShapes(graph_);
    return std::move(graph_);
  }

 private:
  struct BackEdge {
    PendingNode* user;
    int input_index;
    Reference input;
  };

  static std::string PortName(const Port& port) {
    if (!port.arg->is_list()) return port.arg->name;
    return absl::StrCat(port.arg->name, "_", port.index_in_arg);
  }

  absl::Status AddParameters() {
    for (const auto& arg : function_->definition->signature().input_arg()) {
      if (!named_values_.try_emplace(arg.name()).second) {
        return InvalidArgument("two arguments are named '", arg.name(), "'");
      }
    }
    for (const Port& port : function_->parameters) {
      named_values_[port.arg->name].push_back(graph_.AddParameter(PortName(port), {port.dtype}));
    }
    return absl::OkStatus();
  }

  absl::Status DeclarePacked(std::string& bytes) {
    constexpr size_t kMaxSharedBytes = 512;
    constexpr size_t kMaxRecentNodes = 4096;
    const auto damaged = [] {
      return InvalidArgument("not a GraphDef, or one that is truncated or damaged");
    };
    const bool is_large = bytes.size() > kMaxSharedBytes;
    if (is_large) {
      // Weights must not stay here too, so the bytes give way to the name and the inputs alone.
      if (!message_.ParseFromString(std::exchange(bytes, {}))) return damaged();
      proto::NodeDef edges;
      edges.set_name(message_.name());
      edges.mutable_input()->Swap(message_.mutable_input());
      bytes = edges.SerializeAsString();
    }
    if (!split_.Parse(bytes)) return damaged();
    auto& recent = context_.recent_nodes;
    if (!is_large) {
      if (const auto like = recent.find(split_.rest); like != recent.end()) {
        return Declare(split_.name, split_.inputs, like->second);
      }
      if (!message_.ParseFromString(split_.rest)) return damaged();
    }
    absl::StatusOr<DecodedNode> decoded = DecodeNode(message_, attr_decoder_, context_);
    RETURN_IF_ERROR(AtNode(decoded.status(), split_.name, message_.op()));
    if (recent.size() == kMaxRecentNodes) recent.clear();
    if (!is_large) recent.emplace(split_.rest, *decoded);
    return Declare(split_.name, split_.inputs, *std::move(decoded));
  }

  absl::Status Declare(absl::string_view name, const auto& inputs, DecodedNode decoded) {
    PendingNode& pending = nodes_.emplace_back(name, std::move(decoded));
    if (name.empty()) return AtNode(InvalidArgument("it has no name"), pending);
    if (!by_name_.try_emplace(name, &pending).second) {
      return AtNode(InvalidArgument("another node has the same name"), pending);
    }
    for (const absl::string_view input : inputs) pending.inputs.push_back({input});
    // A caller may feed or fetch what no node uses.
    if (function_ == nullptr) pending.num_opaque_outputs = 1;
    return absl::OkStatus();
  }

  absl::Status ParseInputs(PendingNode& pending) {
    bool follows_control = false;
    for (Reference& input : pending.inputs) {
      ASSIGN_OR_RETURN(input, ParseReference(input.text));
      if (std::exchange(follows_control, input.is_control()) && !input.is_control()) {
        return InvalidArgument("input '", input.text, "' follows a control input");
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Reference> ParseReference(absl::string_view text) {
    absl::string_view name = text;
    const bool is_control = absl::ConsumePrefix(&name, "^");
    const TensorName tensor = TensorName::Parse(name);
    if (function_ != nullptr && named_values_.contains(tensor.node) &&
        !(is_control && by_name_.contains(name))) {
      return Reference{text};
    }
    const size_t colon = name.find(':');
    const auto entry = by_name_.find(function_ != nullptr ? name.substr(0, colon) : tensor.node);
    if (entry == by_name_.end()) return InvalidArgument("input '", text, "' does not exist");
    PendingNode& source = *entry->second;
    if (is_control) return Reference{text, &source};

    if (function_ == nullptr) {
      if (tensor.port >= kMaxNodeOutputs) return NoSuchOutput(text);
      source.num_opaque_outputs = std::max(source.num_opaque_outputs, tensor.port + 1);
      return Reference{text, &source, tensor.port};
    }
    if (by_name_.contains(tensor.node)) {
      return InvalidArgument("input '", text, "' must be spelled node:output:index in a function");
    }
    if (source.decoded.op != nullptr) return Reference{text, &source};
    const auto [port, is_new] = opaque_ports_.try_emplace(text, source.num_opaque_outputs);
    if (is_new) {
      ++source.num_opaque_outputs;
      source.opaque_output_names.emplace_back(name.substr(colon + 1));
    }
    return Reference{text, &source, port->second};
  }

  // A depth-first search that inserts each node once its inputs are there.
  absl::Status InsertInOrder() {
    using State = PendingNode::State;
    std::vector<PendingNode*> stack;
    for (auto pending = nodes_.rbegin(); pending != nodes_.rend(); ++pending) {
      stack.push_back(&*pending);
    }
    while (!stack.empty()) {
      PendingNode& pending = *stack.back();
      if (pending.state != State::kNew) {
        stack.pop_back();
        if (std::exchange(pending.state, State::kInserted) == State::kWaiting) {
          RETURN_IF_ERROR(AtNode(Insert(pending), pending));
        }
        continue;
      }
      pending.state = State::kWaiting;
      for (auto input = pending.inputs.rbegin(); input != pending.inputs.rend(); ++input) {
        if (input->source == nullptr || IsBackEdge(*input)) continue;
        if (input->source->state == State::kWaiting) {
          return AtNode(InvalidArgument("input '", input->text, "' closes a cycle"), pending);
        }
        stack.push_back(input->source);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Insert(PendingNode& pending) {
    ValueList inputs;
    NodeList control_inputs;
    for (const Reference& input : pending.inputs) {
      if (IsBackEdge(input)) {
        back_edges_.push_back({&pending, static_cast<int>(inputs.size()), input});
        if (!input.is_control()) inputs.push_back(nullptr);
      } else if (input.is_control()) {
        ASSIGN_OR_RETURN(control_inputs.emplace_back(), ResolveControl(input));
      } else {
        ASSIGN_OR_RETURN(const ValueList values, Resolve(input));
        inputs.insert(inputs.end(), values.begin(), values.end());
      }
    }
    ASSIGN_OR_RETURN(NodeSpec spec, MakeSpec(pending, inputs));
    pending.node = graph_.Insert(std::move(spec), inputs);
    pending.node->AddControlInputs(control_inputs);
    RETURN_IF_ERROR(TypeInputs(*pending.node));
    return function_ != nullptr ? NameOutputs(pending) : absl::OkStatus();
  }

  static absl::StatusOr<NodeSpec> MakeSpec(PendingNode& pending, const ValueList& inputs) {
    DecodedNode& decoded = pending.decoded;
    if (decoded.op != nullptr) {
      return MakeNodeSpec(*decoded.op, std::string(pending.name), std::move(decoded.attrs),
                          DTypesOf(inputs));
    }
    return NodeSpec{
        std::make_shared<OpaqueOpDef>(decoded.op_name, std::move(pending.opaque_output_names)),
        std::string(pending.name), std::move(decoded.attrs),
        std::vector<TensorType>(pending.num_opaque_outputs, {decoded.opaque_dtype})};
  }

  static absl::Status TypeInputs(const Node& node) {
    const auto is_untyped = [](const Value* input) {
      return input != nullptr && input->dtype() == DType::kUnknown;
    };
    if (node.Has(kOpaque) || std::ranges::none_of(node.inputs(), is_untyped)) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::vector<Port> ports, node.op().signature.InputPorts(node.attrs()));
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (node.input(i) != nullptr) AdoptDType(node.input(i), ports[i].dtype);
    }
    return absl::OkStatus();
  }

  absl::Status NameOutputs(const PendingNode& pending) {
    const Node& node = *pending.node;
    const FunctionInstance* callee = pending.decoded.direct_callee;
    const auto key = [&](const std::string& output) { return node.name() + ":" + output; };
    // A list may be empty, and can still be mentioned.
    for (const ArgSpec& arg : node.op().signature.outputs) named_values_[key(arg.name)];
    ASSIGN_OR_RETURN(const std::vector<Port> own, node.op().signature.OutputPorts(node.attrs()));
    int index = 0;
    for (const Port& port : callee != nullptr ? callee->results : own) {
      named_values_[key(port.arg->name)].push_back(node.output(index++));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ValueList> Resolve(const Reference& input) const {
    if (input.port >= 0) {
      const Node& source = *input.source->node;
      if (input.port >= source.num_outputs()) return NoSuchOutput(input.text);
      return ValueList{source.output(input.port)};
    }
    const TensorName name = TensorName::Parse(absl::StripPrefix(input.text, "^"));
    const auto entry = named_values_.find(name.node);
    if (entry == named_values_.end()) return NoSuchOutput(input.text);
    const ValueList& values = entry->second;
    const bool is_whole_list = name.node.end() == input.text.end();
    if (is_whole_list) return values;
    if (name.port >= std::ssize(values)) return NoSuchOutput(input.text);
    return ValueList{values[name.port]};
  }

  absl::StatusOr<Value*> ResolveOne(const Reference& input) const {
    ASSIGN_OR_RETURN(const ValueList values, Resolve(input));
    if (values.size() != 1) return InvalidArgument("'", input.text, "' must be one tensor");
    return values[0];
  }

  absl::StatusOr<Node*> ResolveControl(const Reference& input) const {
    if (input.source != nullptr) return input.source->node;
    ASSIGN_OR_RETURN(const Value* argument, ResolveOne(input));
    return argument->node();
  }

  static absl::Status NoSuchOutput(absl::string_view text) {
    return InvalidArgument("input '", text, "' names an output that does not exist");
  }

  absl::Status CloseLoops() {
    for (const auto& [user, input_index, input] : back_edges_) {
      if (input.is_control()) {
        user->node->AddControlInput(input.source->node);
        continue;
      }
      const absl::StatusOr<Value*> value = ResolveOne(input);
      RETURN_IF_ERROR(AtNode(value.status(), *user));
      user->node->SetInput(input_index, *value);
      RETURN_IF_ERROR(TypeInputs(*user->node));
    }
    return absl::OkStatus();
  }

  absl::Status ParseResults() {
    absl::flat_hash_map<absl::string_view, absl::string_view> sources;
    for (const auto& entry : function_->definition->ret()) sources[entry.key()] = entry.value();
    for (const auto& arg : function_->definition->signature().output_arg()) {
      const auto source = sources.find(arg.name());
      if (source == sources.end() || absl::StartsWith(source->second, "^")) {
        return InvalidArgument("result '", arg.name(), "' has no value");
      }
      const absl::StatusOr<Reference> result = ParseReference(source->second);
      RETURN_IF_ERROR(WithContext(result.status(), "result '", arg.name(), "'"));
      results_[arg.name()] = *result;
    }
    return absl::OkStatus();
  }

  absl::Status AddResults() {
    for (absl::Span<const Port> ports = function_->results; !ports.empty();) {
      const ArgSpec* arg = ports[0].arg;
      const size_t count =
          std::ranges::find_if(ports, [&](const Port& port) { return port.arg != arg; }) -
          ports.begin();
      RETURN_IF_ERROR(WithContext(AddResult(ports.first(count)), "result '", arg->name, "'"));
      ports.remove_prefix(count);
    }
    // By name, since a map's entries come in any order.
    std::vector<absl::string_view> targets;
    for (const auto& entry : function_->definition->control_ret()) targets.push_back(entry.value());
    std::ranges::sort(targets);
    for (const absl::string_view name : targets) {
      const auto target = by_name_.find(name);
      if (target == by_name_.end()) {
        return InvalidArgument("control output '", name, "' does not exist");
      }
      graph_.AddControlResult(target->second->node);
    }
    return absl::OkStatus();
  }

  // `ports` are those of one output argument.
  absl::Status AddResult(absl::Span<const Port> ports) {
    ASSIGN_OR_RETURN(const ValueList values, Resolve(results_.at(ports[0].arg->name)));
    if (values.size() != ports.size()) {
      return InvalidArgument("it must be ", ports.size(), " tensors, not ", values.size());
    }
    for (size_t i = 0; i < ports.size(); ++i) {
      AdoptDType(values[i], ports[i].dtype);
      if (values[i]->dtype() != ports[i].dtype) {
        return InvalidArgument("it must be ", DTypeName(ports[i].dtype), ", not ",
                               DTypeName(values[i]->dtype()));
      }
      graph_.AddResult(PortName(ports[i]), values[i]);
    }
    return absl::OkStatus();
  }

  // Kept between nodes, for their memory.
  proto::NodeDef message_;
  SplitNode split_;

  ImportContext& context_;
  const FunctionInstance* function_;
  const AttrDecoder attr_decoder_;
  Graph graph_;
  std::vector<PendingNode> nodes_;
  absl::flat_hash_map<absl::string_view, PendingNode*> by_name_;
  std::vector<BackEdge> back_edges_;

  // In a function only. Keys are "argument" and "node:output".
  absl::flat_hash_map<std::string, ValueList> named_values_;
  absl::flat_hash_map<absl::string_view, int> opaque_ports_;
  absl::flat_hash_map<absl::string_view, Reference> results_;
};

}  // namespace

absl::StatusOr<Graph> ImportMainGraph(proto::GraphDef& graph_def, ImportContext& context) {
  return GraphImporter(context, nullptr)
      .Run(*graph_def.mutable_node(), std::move(context.packed.main));
}

absl::StatusOr<Graph> ImportBody(const FunctionInstance& function, ImportContext& context) {
  return GraphImporter(context, &function)
      .Run(*function.definition->mutable_node_def(),
           std::move(context.packed.functions[function.definition]));
}

}  // namespace planish
