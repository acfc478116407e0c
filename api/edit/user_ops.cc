#include "api/edit/user_ops.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "api/edit/emitter.h"
#include "api/edit/user_code.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "graph/verifier.h"
#include "ops/builtin_ops.h"
#include "passes/rewrite/edits.h"

namespace planish::edit {
namespace {

struct Definition {
  OpDef op;
  UserOp user;
};
using Definitions = std::map<std::string, Definition>;

// Which of the op's outputs the opaque node has at `index`.
absl::StatusOr<size_t> PortOf(const Node& node, int index, const std::vector<Port>& ports) {
  const auto& names = static_cast<const OpaqueOpDef&>(node.op()).output_names;
  const bool is_named = index < std::ssize(names);
  for (size_t i = 0; i < ports.size(); ++i) {
    if (is_named ? names[index] == absl::StrCat(ports[i].arg->name, ":", ports[i].index_in_arg)
                 : std::cmp_equal(i, index)) {
      return i;
    }
  }
  return InvalidArgument("its signature has no output ",
                         is_named ? names[index] : absl::StrCat(index));
}

// Inserts nodes before the one that they replace, so the graph stays in order.
class DecompositionEmitter final : public Emitter {
 public:
  DecompositionEmitter(const OpRegistry& ops, Graph& graph, Node& node, NameUniquer& names)
      : Emitter(ops), graph_(graph), node_(node), names_(names) {}

 private:
  absl::StatusOr<Value*> Resolve(const ValueRef& ref) override {
    ASSIGN_OR_RETURN(Value * value, ref.GetIn(graph_));
    if (std::ranges::count(node_.inputs(), value) > 0) return value;
    return InvalidArgument("it reads ", value->node()->Describe(), ", which is none of its inputs");
  }

  Node* Insert(NodeSpec spec, absl::Span<Value* const> inputs) override {
    spec.name = names_.Claim(absl::StrCat(node_.name(), "/", spec.op->name()));
    spec.origins = node_.origins();
    Node* added = graph_.Insert(std::move(spec), inputs, &node_);
    // A node without inputs would be outside the op's TensorFlow 1 loop.
    if (inputs.empty() && HasLoopFrames(graph_)) added->AddControlInputs(PredecessorsOf(node_));
    UpdateShapes(*added);
    return added;
  }

  Graph& graph_;
  Node& node_;
  NameUniquer& names_;
};

absl::StatusOr<ValueList> Decompose(const Definition& definition, const NodeSpec& spec,
                                    const Graph& graph, const Node& node, Emitter& emitter) {
  AttrMap attrs;
  for (const AttrSpec& declared : definition.op.signature.attrs)
    attrs.Set(declared.name, *spec.attrs.Find(declared.name));
  const auto scope = std::make_shared<Scope>();
  const auto closer = ClosingAtExit(*scope);
  const std::vector<ValueRef> inputs = RefsTo(scope, graph, node.inputs());
  ASSIGN_OR_RETURN(const std::vector<Expr> exprs,
                   CallUser([&] { return definition.user.decomposition(inputs, attrs); }));
  if (exprs.size() != spec.output_types.size()) {
    return InvalidArgument("its decomposition gave ", exprs.size(), " values for ",
                           spec.output_types.size(), " outputs");
  }
  ValueList values(exprs.size());
  for (size_t i = 0; i < exprs.size(); ++i) {
    ASSIGN_OR_RETURN(values[i], emitter.Emit(exprs[i], spec.output_types[i].dtype));
  }
  return values;
}

absl::Status Expand(const Definition& definition, const OpRegistry& ops, Graph& graph, Node& node,
                    NameUniquer& names) {
  ASSIGN_OR_RETURN(const NodeSpec spec,
                   MakeNodeSpec(definition.op, "", node.attrs(), DTypesOf(node.inputs())));
  DecompositionEmitter emitter(ops, graph, node, names);
  ASSIGN_OR_RETURN(const ValueList values, Decompose(definition, spec, graph, node, emitter));
  // It keeps the node's name, ports and control edges.
  ASSIGN_OR_RETURN(
      Node * stand_in,
      InsertStandIn(ops, graph, node, values.size() == 1 ? "Identity" : "IdentityN", values));
  stand_in->AddControlInputs(node.control_inputs());
  node.ReplaceControlUsesWith(stand_in);
  ASSIGN_OR_RETURN(const std::vector<Port> ports, definition.op.signature.OutputPorts(spec.attrs));
  for (Value* output : node.outputs()) {
    ASSIGN_OR_RETURN(const size_t port, PortOf(node, output->index(), ports));
    output->ReplaceAllUsesWith(stand_in->output(static_cast<int>(port)));
  }
  graph.Erase(&node);
  return absl::OkStatus();
}

absl::Status ExpandAll(const Definitions& definitions, Module& module) {
  const auto is_defined = [&](const OpDef& op) {
    return op.Has(kOpaque) && definitions.contains(op.name());
  };
  if (!module.HasOp(is_defined)) return absl::OkStatus();
  for (Graph* graph : module.Graphs()) {
    if (!graph->HasOp(is_defined)) continue;
    NameUniquer names;
    for (const Node& node : *graph) names.Claim(node.name());
    for (Node* node : graph->Operations()) {
      UpdateShapes(*node);
      if (!is_defined(node->op())) continue;
      const std::string description = node->Describe();
      RETURN_IF_ERROR(
          WithContext(Expand(definitions.at(node->op().name()), *module.ops, *graph, *node, names),
                      description));
    }
  }
  return Verify(module);
}

}  // namespace

absl::StatusOr<Expander> MakeExpander(std::vector<UserOp> ops) {
  const auto definitions = std::make_shared<Definitions>();
  for (UserOp& user : ops) {
    ASSIGN_OR_RETURN(Signature signature,
                     WithContext(Signature::Parse(user.signature), "custom op ", user.signature));
    const std::string name = signature.name;
    if (BuiltinOps().Find(name) != nullptr || definitions->contains(name))
      return InvalidArgument("custom op ", name, ": there is an op of that name already");
    Definition& definition = (*definitions)[name];
    definition.op.signature = std::move(signature);
    definition.user = std::move(user);
  }
  return [definitions](Module& module) { return ExpandAll(*definitions, module); };
}

}  // namespace planish::edit
