#include "passes/control/sink_into_branches.h"

#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

class BranchSinker {
 public:
  BranchSinker(Module& module, Graph& graph, PassContext& context)
      : module_(module), graph_(graph), context_(context) {}

  absl::StatusOr<bool> Run() {
    for (Node* node : graph_.Operations()) {
      if (changed_) UpdateShapes(*node);
      if (node->Has(kOpaque)) continue;
      for (int i = 0; i < node->num_inputs(); ++i) RETURN_IF_ERROR(SinkConstant(*node, i));
      RETURN_IF_ERROR(SinkShape(*node));
    }
    return changed_;
  }

 private:
  static bool IsSide(const Value& value) {
    return IsSwitch(*value.node()) && !value.node()->Has(kOpaque);
  }

  absl::Status SinkConstant(Node& user, int index) {
    Value* side = user.input(index);
    const Tensor* value = IsSide(*side) ? side->node()->input(0)->constant() : nullptr;
    const bool is_pivot = user.Is("Identity") && !user.control_uses().empty();
    if (value == nullptr || is_pivot) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Node* constant, AddConstant(*side->node(), *value, side, user));
    user.SetInput(index, constant->output());
    UpdateShapes(user);
    return absl::OkStatus();
  }

  absl::Status SinkShape(Node& reader) {
    if (!reader.Has(kReadsOnlyShapes) || reader.num_inputs() != 1 || reader.num_outputs() != 1 ||
        reader.output()->uses().empty()) {
      return absl::OkStatus();
    }
    Value* side = reader.input(0);
    if (!IsSide(*side) || !side->type().is_static()) return absl::OkStatus();
    const Tensor shape_only = Tensor::Wrap(side->dtype(), side->shape(), nullptr);
    const auto outputs = context_.evaluator().Evaluate(module_, reader, {&shape_only});
    if (!outputs.ok()) return absl::OkStatus();
    ASSIGN_OR_RETURN(Node * constant, AddConstant(reader, outputs->front(), side, reader));
    constant->AddControlInputs(reader.control_inputs());
    reader.output()->ReplaceAllUsesWith(constant->output());
    return absl::OkStatus();
  }

  // It is live exactly if `side` is. To wait for the Switch itself would tell nothing.
  absl::StatusOr<Node*> AddConstant(Node& original, const Tensor& value, Value* side,
                                    Node& position) {
    ASSIGN_OR_RETURN(Node * pivot, InsertStandIn(*module_.ops, graph_, *side->node(), "Identity",
                                                 {side}, {}, &position));
    ASSIGN_OR_RETURN(Node * constant, InsertStandIn(*module_.ops, graph_, original, "Const", {},
                                                    {{"value", value}}, &position));
    constant->AddControlInput(pivot);
    context_.Count("constants sunk");
    changed_ = true;
    return constant;
  }

  Module& module_;
  Graph& graph_;
  PassContext& context_;
  bool changed_ = false;
};

}  // namespace

absl::StatusOr<bool> SinkIntoBranches(Module& module, PassContext& context) {
  return RewriteEachGraph(module,
                          [&](Graph& graph) { return BranchSinker(module, graph, context).Run(); });
}

}  // namespace planish
