#include "passes/prepare/freeze_variables.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/copy_budget.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "passes/analysis/pass_throughs.h"
#include "passes/analysis/variable_uses.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// What is known of the variable behind a handle. Functions get one variant for each set of these,
// so a frozen variable's shape is left out.
struct Binding {
  // The value has taken the handle's place.
  bool is_frozen = false;
  TensorType type;

  bool is_known() const { return type.dtype != DType::kUnknown; }
  bool operator==(const Binding&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Binding& binding) {
    return H::combine(std::move(state), binding.is_frozen, binding.type);
  }
};

using Bindings = std::vector<Binding>;

// Makes the attributes that give the types of `values` agree with them again.
void DescribeTypes(absl::Span<const Port> ports, absl::Span<Value* const> values, AttrMap& attrs) {
  Attr::List list;
  for (size_t i = 0; i < ports.size(); ++i) {
    const ArgSpec& arg = *ports[i].arg;
    const DType dtype = ports[i].dtype == DType::kResource ? values[i]->dtype() : ports[i].dtype;
    if (!arg.type_attr.empty()) attrs.Set(arg.type_attr, dtype);
    if (arg.type_list_attr.empty()) continue;
    list.emplace_back(dtype);
    if (i + 1 == ports.size() || ports[i + 1].arg != &arg) {
      attrs.Set(arg.type_list_attr, std::exchange(list, {}));
    }
  }
}

class Freezer {
 public:
  Freezer(Module& module, const FreezeVariables& request, PassContext& context)
      : module_(module),
        request_(request),
        context_(context),
        calls_(module),
        pass_throughs_(module, calls_),
        budget_(module) {
    for (const auto& [name, function] : module.functions) function_names_.Claim(name);
  }

  absl::StatusOr<bool> Run() {
    RETURN_IF_ERROR(BindVariables());
    if (bindings_.empty()) return false;
    pending_ = {&module_.main};
    while (!pending_.empty()) {
      Graph& graph = *pending_.back();
      pending_.pop_back();
      RETURN_IF_ERROR(Rewrite(graph));
    }
    return changed_;
  }

 private:
  absl::Status BindVariables() {
    Graph& graph = module_.main;
    // A handle that is fed may be to any variable.
    const bool may_freeze =
        request_.values && std::ranges::none_of(graph.parameters(), [](const Node* node) {
          return node->output()->dtype() == DType::kResource;
        });
    const VariableSet written = FindWrittenVariables(graph, module_, calls_, pass_throughs_);
    for (Node* node : graph.Operations()) {
      const std::optional<std::string> key = DeclaredVariable(*node);
      if (!key || !node->Is("VarHandleOp")) continue;
      const TensorType declared{node->attrs().Type("dtype"), node->attrs().Get<Shape>("shape")};
      std::optional<Tensor> value;
      if (written.contains(*key)) {
        context_.Refuse(*node, "it may be written");
      } else if (may_freeze && !IsHandle(declared.dtype)) {
        value = request_.values(*key);
      }
      if (value && value->dtype() == declared.dtype) {
        ASSIGN_OR_RETURN(Node * constant, Add(graph, *node, "Const", {}, {{"value", *value}}));
        Replace(graph, *node, *constant);
        bindings_[constant->output()] = {true, {declared.dtype}};
        context_.Count("variables frozen");
        changed_ = true;
      } else if (request_.shapes_reads && declared.shape.has_rank() &&
                 !request_.resized.contains(*key)) {
        bindings_[node->output()] = {false, declared};
      }
    }
    return absl::OkStatus();
  }

  absl::Status Rewrite(Graph& graph) {
    const auto is_bound = [&](const Value* value) { return bindings_.contains(value); };
    for (Node* node : graph.Operations()) {
      if (std::ranges::none_of(node->inputs(), is_bound)) continue;
      if (!OnlyReadsVariable(*node)) {
        RETURN_IF_ERROR(HandOn(*node));
      } else if (const Binding binding = BindingOf(node->input(0)); binding.is_known()) {
        // The rewrite erases the node.
        const std::string reader = node->Describe();
        RETURN_IF_ERROR(WithContext(RewriteRead(graph, *node, binding), reader));
      }
    }
    UpdateShapes(graph);
    return absl::OkStatus();
  }

  absl::Status RewriteRead(Graph& graph, Node& reader, const Binding& binding) {
    const bool reads_elements = reader.op().signature.FindAttr("dtype") != nullptr;
    if (reads_elements && reader.output()->dtype() != binding.type.dtype) {
      return InvalidArgument("the variable holds ", DTypeName(binding.type.dtype), ", not ",
                             DTypeName(reader.output()->dtype()));
    }
    if (!binding.is_frozen && !reads_elements) return absl::OkStatus();

    Node* value = nullptr;
    if (binding.is_frozen) {
      ASSIGN_OR_RETURN(value, Add(graph, reader, "Identity", {reader.input(0)}));
      value->AddControlInputs(reader.control_inputs());
    } else {
      ASSIGN_OR_RETURN(Node * read, Add(graph, reader, "ReadVariableOp", {reader.input(0)},
                                        {{"dtype", binding.type.dtype}}));
      read->AddControlInputs(reader.control_inputs());
      // A gather must also wait for its indices, behind which there may be a write.
      if (reader.num_inputs() > 1) read->AddControlInput(reader.input(1)->node());
      ASSIGN_OR_RETURN(value, Add(graph, reader, "EnsureShape", {read->output()},
                                  {{"shape", binding.type.shape}}));
    }
    ASSIGN_OR_RETURN(Node * heir, ApplyTo(*value, graph, reader));
    reader.ReplaceAllUsesWith(heir);
    graph.Erase(&reader);
    changed_ = true;
    return absl::OkStatus();
  }

  // A node that does with `value` what `reader` does with the variable.
  absl::StatusOr<Node*> ApplyTo(Node& value, Graph& graph, Node& reader) {
    // Waiting for the value puts a constant in the right branch and loop.
    const auto add_constant = [&](Tensor tensor) -> absl::StatusOr<Node*> {
      ASSIGN_OR_RETURN(Node * node,
                       Add(graph, reader, "Const", {}, {{"value", std::move(tensor)}}));
      node->AddControlInput(&value);
      return node;
    };
    if (reader.Is("VarIsInitializedOp")) return add_constant(Tensor::Scalar(true));
    if (reader.Is("VariableShape")) {
      return Add(graph, reader, "Shape", {value.output()},
                 {{"out_type", reader.output()->dtype()}});
    }
    if (reader.Is("ResourceGatherNd")) {
      return Add(graph, reader, "GatherNd", {value.output(), reader.input(1)});
    }
    if (!reader.Is("ResourceGather")) return &value;
    const int64_t batch_dims = reader.attrs().Int("batch_dims");
    if (batch_dims < 0) return InvalidArgument("batch_dims must not be negative");
    if (batch_dims == 0) return Add(graph, reader, "Gather", {value.output(), reader.input(1)});
    ASSIGN_OR_RETURN(const Node* axis, add_constant(Tensor::Scalar(batch_dims)));
    return Add(graph, reader, "GatherV2", {value.output(), reader.input(1), axis->output()},
               {{"batch_dims", batch_dims}});
  }

  // Follows handles through a node that is not a reader.
  absl::Status HandOn(Node& node) {
    const PassThroughs::Sources sources = pass_throughs_.Of(node);
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (sources[port] == PassThroughs::kComputed) continue;
      Bind(node.output(port), BindingOf(node.input(sources[port])));
    }
    if (std::ranges::any_of(node.inputs(), [&](const Value* input) { return IsFrozen(input); })) {
      RETURN_IF_ERROR(Retype(node));
    }
    if (!node.Has(kCall | kControlFlow)) return absl::OkStatus();
    Bindings arguments;
    for (const Value* argument : ArgumentsOf(node)) {
      const int i = static_cast<int>(arguments.size());
      arguments.push_back(!IsLoop(node) || sources[i] == i ? BindingOf(argument) : Binding());
    }
    std::vector<std::string> bodies = BodiesOf(node);
    for (std::string& body : bodies) {
      ASSIGN_OR_RETURN(body, VariantOf(body, arguments));
    }
    SetBodies(node, bodies);
    changed_ = true;
    return absl::OkStatus();
  }

  absl::Status Retype(Node& node) {
    AttrMap& attrs = node.mutable_attrs();
    ASSIGN_OR_RETURN(const std::vector<Port> inputs, node.op().signature.InputPorts(attrs));
    ASSIGN_OR_RETURN(const std::vector<Port> outputs, node.op().signature.OutputPorts(attrs));
    DescribeTypes(inputs, node.inputs(), attrs);
    DescribeTypes(outputs, node.outputs(), attrs);
    attrs.Erase("_read_only_resource_inputs");
    if (!node.Has(kControlFlow)) return absl::OkStatus();
    Attr::List shapes = attrs.Get<Attr::List>("output_shapes");
    for (int port = 0; port < std::min<int64_t>(node.num_outputs(), std::ssize(shapes)); ++port) {
      if (IsFrozen(node.output(port))) shapes[port] = Shape::Unranked();
    }
    attrs.Set("output_shapes", std::move(shapes));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> VariantOf(const std::string& function, const Bindings& arguments) {
    std::string& name = variant_names_[{function, arguments}];
    if (!name.empty()) return name;
    if (budget_.is_spent()) {
      return ResourceExhausted("function '", function, "' takes variables in too many ways; ",
                               "disable the pass freeze-variables");
    }
    name = function_names_.Claim(function);
    const Function& original = module_.functions.at(function);
    auto& [attrs, body] = module_.functions[name] = budget_.Copy(original);
    // No other implementation of the API has the variant's signature.
    attrs.Erase("api_implements");
    for (size_t i = 0; i < arguments.size(); ++i)
      Bind(body.parameters()[i]->output(), arguments[i]);
    pending_.push_back(&body);
    return name;
  }

  void Bind(Value* handle, const Binding& binding) {
    if (binding.is_known()) bindings_[handle] = binding;
    if (binding.is_frozen) handle->set_type(binding.type);
  }

  Binding BindingOf(const Value* value) const {
    const auto entry = bindings_.find(value);
    return entry != bindings_.end() ? entry->second : Binding();
  }

  bool IsFrozen(const Value* value) const { return BindingOf(value).is_frozen; }

  absl::StatusOr<Node*> Add(Graph& graph, Node& original, absl::string_view op,
                            absl::Span<Value* const> inputs, AttrMap attrs = {}) const {
    return InsertStandIn(*module_.ops, graph, original, op, inputs, std::move(attrs));
  }

  static void Replace(Graph& graph, Node& original, Node& heir) {
    heir.AddControlInputs(original.control_inputs());
    original.ReplaceAllUsesWith(&heir);
    graph.Erase(&original);
  }

  Module& module_;
  const FreezeVariables& request_;
  PassContext& context_;
  const CallGraph calls_;
  const PassThroughs pass_throughs_;
  CopyBudget budget_;
  NameUniquer function_names_;
  // The bindings in all graphs. No node with a bound output is ever erased.
  absl::flat_hash_map<const Value*, Binding> bindings_;
  absl::flat_hash_map<std::pair<std::string, Bindings>, std::string> variant_names_;
  std::vector<Graph*> pending_;
  bool changed_ = false;
};

}  // namespace

absl::StatusOr<bool> FreezeVariables::operator()(Module& module, PassContext& context) const {
  const auto is_handle = [](const OpDef& op) { return op.Is("VarHandleOp"); };
  if (!module.main.HasOp(is_handle)) return false;
  return Freezer(module, *this, context).Run();
}

}  // namespace planish
