#include "passes/constants/gather_before_decoding.h"

#include <algorithm>

#include "passes/constants/stored_weights.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// Whether the value is a large constant that is converted, and then perhaps combined with other
// constants, element by element.
bool IsDecodedTable(const Value* value, int steps = kMaxDecodingSteps) {
  const Node& node = *value->node();
  const auto is_constant = [](const Value* input) { return input->constant() != nullptr; };
  if (steps == 0 || node.num_inputs() == 0 ||
      !std::ranges::all_of(node.inputs().subspan(1), is_constant)) {
    return false;
  }
  const Value* source = node.input(0);
  if (node.Is("Dequantize"))
    return IsLargeConstant(source) && node.attrs().Int("axis") == -1 && HasValidOperands(node);
  if (!node.Has(kElementwise) || !CannotFail(node) || source->shape() != value->shape())
    return false;
  return (node.Is("Cast") && IsLargeConstant(source)) || IsDecodedTable(source, steps - 1);
}

// Whether it picks rows, by indices that have at least one axis.
bool GathersRows(const Node& gather) {
  if (!HasValidOperands(gather) || gather.input(1)->shape().rank() == 0) return false;
  return gather.num_inputs() == 2 ||
         (gather.attrs().Int("batch_dims") == 0 && ConstantInts(gather.input(2)) == Dims{0});
}

// What `gather` would pick from `table`, which is a decoded table or a constant.
Value* GatherAhead(Node& gather, Value* table, Rewrite& rewrite) {
  if (table->constant() != nullptr) {
    ValueList inputs(gather.inputs().begin(), gather.inputs().end());
    inputs[0] = table;
    return rewrite.Add(gather.op().name(), inputs);
  }
  Node& step = *rewrite.LookThrough(table);
  ValueList inputs;
  for (Value* input : step.inputs()) {
    // Any other operand is the same for all rows.
    const bool has_rows = (inputs.empty() || step.Has(kElementwise)) &&
                          input->shape().rank() == table->shape().rank() &&
                          input->shape()[0] == table->shape()[0];
    inputs.push_back(has_rows ? GatherAhead(gather, input, rewrite) : input);
  }
  return rewrite.AddLike(step, inputs);
}

ValueList MoveGather(Node& root, Rewrite& rewrite) {
  const Value* table = root.input(0);
  if (!IsDecodedTable(table) || !GathersRows(root)) return {};
  if (root.input(1)->shape().num_elements() > table->shape()[0])
    return rewrite.Decline("it picks more rows than its table has");
  return {GatherAhead(root, root.input(0), rewrite)};
}

}  // namespace

absl::StatusOr<bool> GatherBeforeDecoding(Module& module, PassContext& context) {
  return ApplyRules(module, context, {{"gathers moved", {"Gather", "GatherV2"}, MoveGather}});
}

}  // namespace planish
