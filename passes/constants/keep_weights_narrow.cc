#include "passes/constants/keep_weights_narrow.h"

#include <algorithm>
#include <vector>

#include "passes/constants/scaled_weights.h"
#include "passes/rewrite/matching.h"
#include "primitives/narrow_floats.h"

namespace planish {
namespace {

// Enough for a cast, a zero point, a scale and another cast.
constexpr int kMaxDecodingSteps = 4;

bool IsLargeConstant(const Value* value) {
  return value->constant() != nullptr &&
         value->constant()->size() >= KeepWeightsNarrow::kMinElements;
}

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

ValueList GatherBeforeDecoding(Node& root, Rewrite& rewrite) {
  const Value* table = root.input(0);
  if (!IsDecodedTable(table) || !GathersRows(root)) return {};
  if (root.input(1)->shape().num_elements() > table->shape()[0])
    return rewrite.Decline("it picks more rows than its table has");
  return {GatherAhead(root, root.input(0), rewrite)};
}

// Whether a matmul, which computes in float32, finds the same numbers before the cast as after it.
bool KeepsEveryValue(const Node& cast) {
  const DType from = cast.input(0)->dtype();
  const DType to = cast.output()->dtype();
  return WidensToFloat32(from) && (to == DType::kFloat32 || (IsInteger(from) && Is16BitFloat(to)));
}

// The matmul with the operand of `weights` as its RHS, if `weights` is a cast of a large
// constant that nothing else needs. Otherwise null.
Value* MultiplyBeforeCast(Node& root, const Value* weights, Rewrite& rewrite) {
  const Node* cast = rewrite.Match(weights, "Cast");
  const DType dtype = root.output()->dtype();
  if (cast == nullptr || !IsLargeConstant(cast->input(0)) || !KeepsEveryValue(*cast) ||
      weights->dtype() != dtype || !HasValidOperands(root)) {
    return nullptr;
  }
  // The first BatchMatMul rejects batches that the later ones would broadcast.
  if (root.op().name() == "BatchMatMul" || root.attrs().HasFlag("_XlaCompile", false))
    return nullptr;
  if (!HasOneUse(weights) || !HasOneUse(root.input(1))) {
    rewrite.Decline("its weights have another reader");
    return nullptr;
  }
  return rewrite.Add("BatchMatMulV3", {root.input(0), cast->input(0)},
                     {{"Tout", dtype},
                      {"adj_x", root.attrs().Bool(TransposeFlag(root, 0))},
                      {"adj_y", root.attrs().Bool(TransposeFlag(root, 1))}});
}

ValueList AbsorbCast(Node& root, Rewrite& rewrite) {
  return IfAny(MultiplyBeforeCast(root, root.input(1), rewrite));
}

// x * (w * scale) is (x * w) * scale, if no column of w has more than one scale.
ValueList AbsorbScaledCast(Node& root, Rewrite& rewrite) {
  const Node* scaling = rewrite.Match(root.input(1), "Mul");
  if (scaling == nullptr || !HasValidOperands(*scaling)) return {};
  const int side = scaling->input(1)->constant() != nullptr ? 1 : 0;
  const Tensor* scale = scaling->input(side)->constant();
  const Value* weights = scaling->input(1 - side);
  if (scale == nullptr || scale->dtype() != DType::kFloat32 || weights->shape().rank() != 2 ||
      weights->shape() != root.input(1)->shape()) {
    return {};
  }
  const int k_axis = scale->shape().rank() - (root.attrs().Bool(TransposeFlag(root, 1)) ? 1 : 2);
  if (k_axis >= 0 && scale->shape()[k_axis] != 1) return {};
  Value* product = MultiplyBeforeCast(root, weights, rewrite);
  if (product == nullptr) return {};
  if (!std::ranges::all_of(scale->values<float>(), IsModestScale))
    return rewrite.Decline("the scale of its weights is too far from 1");
  return {rewrite.Add("Mul", {product, rewrite.Constant(scale->Reshaped({scale->size()}))})};
}

}  // namespace

absl::StatusOr<bool> KeepWeightsNarrow::operator()(Module& module, PassContext& context) const {
  std::vector<Rule> rules = {{"gathers moved", {"Gather", "GatherV2"}, GatherBeforeDecoding}};
  if (compiles_matmuls) {
    rules.push_back({"casts absorbed", {"MatMul", "BatchMatMul"}, AbsorbCast});
    rules.push_back({"scaled casts absorbed", {"MatMul", "BatchMatMul"}, AbsorbScaledCast});
  }
  return ApplyRules(module, context, rules);
}

}  // namespace planish
