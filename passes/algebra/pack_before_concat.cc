#include "passes/algebra/pack_before_concat.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/control_flow.h"
#include "passes/rewrite/edits.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

using Positions = absl::flat_hash_map<const Node*, int>;

struct Extension {
  Node* unpack = nullptr;
  // The concatenation that runs first, and their axis in the stacked tensor.
  Node* first = nullptr;
  int64_t axis = 0;
};

bool IsPlain(const Node& node, absl::string_view op) {
  return node.Is(op) && !node.has_control_inputs() && node.control_uses().empty() &&
         !node.attrs().HasFlag("_XlaCompile", false) && HasValidOperands(node);
}

// Stacks along axis 0 alone are taken.
std::optional<Extension> MatchExtension(const Node& pack, const Positions& positions) {
  if (!IsPlain(pack, "Pack") || pack.num_inputs() < 2 || pack.attrs().Int("axis") != 0)
    return std::nullopt;
  Extension found;
  int last_addition = 0;
  for (int i = 0; i < pack.num_inputs(); ++i) {
    Node* concat = pack.input(i)->node();
    if (!IsPlain(*concat, "ConcatV2") || concat->num_inputs() != 3) return std::nullopt;
    const std::optional<Dims> axis =
        ConstantAxes(concat->input(2), concat->input(0)->shape().rank());
    const auto addition = positions.find(concat->input(1)->node());
    if (!axis || addition == positions.end() || !positions.contains(concat)) return std::nullopt;
    if (i == 0) found = {concat->input(0)->node(), concat, axis->front() + 1};
    if (concat->input(0)->node() != found.unpack || concat->input(0)->index() != i ||
        axis->front() + 1 != found.axis) {
      return std::nullopt;
    }
    if (positions.at(concat) < positions.at(found.first)) found.first = concat;
    last_addition = std::max(last_addition, addition->second);
  }
  const Node& unpack = *found.unpack;
  // An addition that came later might be computed from one of the concatenations.
  const bool fits = IsPlain(unpack, "Unpack") && unpack.attrs().Int("axis") == 0 &&
                    unpack.num_outputs() == pack.num_inputs() &&
                    last_addition < positions.at(found.first);
  return fits ? std::optional(found) : std::nullopt;
}

absl::Status ExtendWhole(const OpRegistry& ops, Graph& graph, Node& pack, Extension extension) {
  const auto [unpack, first, axis] = extension;
  const ValueList parts(pack.inputs().begin(), pack.inputs().end());
  ValueList additions;
  for (const Value* part : parts) additions.push_back(part->node()->input(1));
  ASSIGN_OR_RETURN(Node * stacked, InsertStandIn(ops, graph, pack, "Pack", additions, {}, first));
  ASSIGN_OR_RETURN(Value * along, GraphBuilder(ops, graph, first)
                                      .Constant(first->name() + "/axis",
                                                Tensor::Scalar(static_cast<int32_t>(axis))));
  ASSIGN_OR_RETURN(Node * whole, InsertStandIn(ops, graph, *first, "ConcatV2",
                                               {unpack->input(0), stacked->output(), along}));
  ASSIGN_OR_RETURN(Node * apart, InsertStandIn(ops, graph, *unpack, "Unpack", {whole->output()},
                                               {{"num", int64_t{pack.num_inputs()}}}, first));
  pack.output()->ReplaceAllUsesWith(whole->output());
  for (int i = 0; i < apart->num_outputs(); ++i) parts[i]->ReplaceAllUsesWith(apart->output(i));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> PackBeforeConcat(Module& module, PassContext& context) {
  const auto is_unpack = [](const OpDef& op) { return op.Is("Unpack"); };
  return RewriteGraphsWith(is_unpack, module, [&](Graph& graph) -> absl::StatusOr<bool> {
    // One part could be dead while another is not.
    if (std::ranges::any_of(graph, [](const Node& node) { return IsSwitch(node); })) return false;
    Positions positions;
    for (const Node& node : graph) positions.emplace(&node, positions.size());
    bool changed = false;
    for (Node* node : graph.Operations()) {
      const std::optional<Extension> extension = MatchExtension(*node, positions);
      if (!extension) continue;
      RETURN_IF_ERROR(ExtendWhole(*module.ops, graph, *node, *extension));
      context.Count("stacks extended");
      changed = true;
    }
    return changed;
  });
}

}  // namespace planish
