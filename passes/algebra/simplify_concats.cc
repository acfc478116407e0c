#include "passes/algebra/simplify_concats.h"

#include <algorithm>

#include "passes/rewrite/matching.h"
#include "passes/symbolic/symbolic_shapes.h"

namespace planish {
namespace {

// Flattening a long chain, one link at a time, would take quadratic time.
constexpr size_t kMaxFlattenedParts = 64;
// Each part that is taken from a Pack waits for all the others at first.
constexpr int kMaxUnpackedParts = 8;

absl::Span<Value* const> PartsOf(const Node& join) {
  return join.inputs().first(join.num_inputs() - (join.Is("ConcatV2") ? 1 : 0));
}

// The axis along which a valid node joins or splits, counted from the front of the whole.
std::optional<int64_t> AxisOf(const Node& node) {
  if (!HasValidOperands(node)) return std::nullopt;
  const bool joins = node.Is("ConcatV2") || node.Is("Pack");
  const int rank = (joins ? node.output() : node.input(node.Is("Split") ? 1 : 0))->shape().rank();
  if (rank == 0) return std::nullopt;
  if (node.Is("Pack") || node.Is("Unpack")) return (node.attrs().Int("axis") + rank) % rank;
  const std::optional<Dims> axis =
      ConstantAxes(node.Is("Split") ? node.input(0) : node.inputs().back(), rank);
  return axis ? std::optional(axis->front()) : std::nullopt;
}

Value* AddConcat(Rewrite& rewrite, ValueList parts, const Node& like) {
  parts.push_back(like.inputs().back());
  return rewrite.Add("ConcatV2", parts);
}

ValueList DropEmptyParts(Node& root, Rewrite& rewrite) {
  const std::optional<int64_t> axis = AxisOf(root);
  if (!axis) return {};
  // Otherwise an empty part may yet clash with the others.
  const auto is_settled = [&](const Value* part) {
    Dims dims = part->shape().dims();
    dims[*axis] = 0;
    return Shape(dims).is_static();
  };
  const bool may_drop = std::ranges::all_of(PartsOf(root), is_settled);
  ValueList kept;
  for (Value* part : PartsOf(root)) {
    if (!may_drop || part->shape()[*axis] != 0 || !SkipUnneeded(part, rewrite))
      kept.push_back(part);
  }
  if (kept.size() == 1) return kept;
  if (kept.empty() || kept.size() == PartsOf(root).size()) return {};
  return {AddConcat(rewrite, kept, root)};
}

ValueList FlattenConcats(Node& root, Rewrite& rewrite) {
  const std::optional<int64_t> axis = AxisOf(root);
  if (!axis) return {};
  ValueList parts;
  size_t count = PartsOf(root).size();
  for (Value* part : PartsOf(root)) {
    const Node& inner = *part->node();
    if (inner.Is("ConcatV2") && HasOneUse(part) &&
        count + PartsOf(inner).size() - 1 <= kMaxFlattenedParts && AxisOf(inner) == axis) {
      const absl::Span<Value* const> nested = PartsOf(*rewrite.LookThrough(part));
      parts.insert(parts.end(), nested.begin(), nested.end());
      count += nested.size() - 1;
    } else {
      parts.push_back(part);
    }
  }
  if (std::ranges::equal(parts, PartsOf(root))) return {};
  return {AddConcat(rewrite, parts, root)};
}

ValueList CancelSplit(Node& root, Rewrite& rewrite) {
  if (PartsOf(root).empty()) return {};
  const Node& split = *rewrite.LookThrough(root.input(0));
  const bool is_inverse =
      root.Is("Pack") ? split.Is("Unpack") : split.Is("Split") || split.Is("SplitV");
  if (!is_inverse || split.num_outputs() != std::ssize(PartsOf(root))) return {};
  if (!std::ranges::equal(PartsOf(root), split.outputs())) return {};
  const std::optional<int64_t> axis = AxisOf(root);
  if (!axis || AxisOf(split) != axis) return {};
  Value* whole = split.input(split.Is("Split") ? 1 : 0);
  if (whole->shape()[*axis] == kUnknownDim ||
      (split.Is("SplitV") && split.input(1)->constant() == nullptr)) {
    return rewrite.Decline("the split before it may fail");
  }
  return {whole};
}

// The Pack that gives `value`, if it certainly succeeds.
const Node* MatchPack(Value* value, Rewrite& rewrite, SymbolicShapes& shapes) {
  const Node* pack = rewrite.Match(value, "Pack");
  if (pack == nullptr || pack->num_inputs() > kMaxUnpackedParts || !HasValidOperands(*pack)) {
    return nullptr;
  }
  const auto fits = [&](Value* part) { return shapes.HaveEqualDims(part, pack->input(0)); };
  return std::ranges::all_of(pack->inputs(), fits) ? pack : nullptr;
}

ValueList UnpackPack(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  const Node* pack = MatchPack(root.input(0), rewrite, shapes);
  if (pack == nullptr || AxisOf(root) != AxisOf(*pack)) return {};
  for (int i = 0; i < root.num_outputs(); ++i) {
    if (root.output(i)->uses().empty() && !SkipUnneeded(pack->input(i), rewrite)) return {};
  }
  return ValueList(pack->inputs().begin(), pack->inputs().end());
}

// packed[i]
ValueList IndexPack(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  const Node* pack = MatchPack(root.input(0), rewrite, shapes);
  if (pack == nullptr || AxisOf(*pack) != 0 || !HasValidOperands(root)) return {};
  const AttrMap& masks = root.attrs();
  const std::optional<Dims> index = ConstantAxes(root.input(1), pack->num_inputs());
  if (!index || index->size() != 1 || ConstantInts(root.input(3)) != Dims{1} ||
      masks.Int("shrink_axis_mask") != 1 || masks.Int("ellipsis_mask") != 0 ||
      masks.Int("new_axis_mask") != 0) {
    return {};
  }
  for (int i = 0; i < pack->num_inputs(); ++i) {
    if (i != index->front() && !SkipUnneeded(pack->input(i), rewrite)) return {};
  }
  return {pack->input(static_cast<int>(index->front()))};
}

// joined[..., a:b], where that is one of the parts.
ValueList SliceOutPart(Node& root, Rewrite& rewrite) {
  const Node* concat = rewrite.Match(root.input(0), "ConcatV2");
  const std::optional<int64_t> axis = concat != nullptr ? AxisOf(*concat) : std::nullopt;
  const std::optional<Dims> begins = ConstantInts(root.input(1));
  const AttrMap& masks = root.attrs();
  if (!axis || !begins || !ConstantInts(root.input(2)) ||
      ConstantInts(root.input(3)) != Dims(begins->size(), 1) || std::ssize(*begins) <= *axis ||
      (masks.Int("ellipsis_mask") | masks.Int("new_axis_mask") | masks.Int("shrink_axis_mask")) !=
          0 ||
      !std::ranges::all_of(PartsOf(*concat), &TensorType::is_static, &Value::type) ||
      !HasValidOperands(root)) {
    return {};
  }
  int64_t begin = (masks.Int("begin_mask") >> *axis & 1) != 0 ? 0 : (*begins)[*axis];
  if (begin < 0) begin = std::max<int64_t>(begin + concat->output()->shape()[*axis], 0);
  Value* taken = nullptr;
  for (Value* part : PartsOf(*concat)) {
    // With unit strides, the part's shape shows that the other axes are taken whole.
    if (begin == 0 && part->shape() == root.output()->shape()) taken = part;
    begin -= part->shape()[*axis];
  }
  const auto can_go = [&](const Value* part) {
    return part == taken || !HasOneUse(concat->output()) || SkipUnneeded(part, rewrite);
  };
  return taken != nullptr && std::ranges::all_of(PartsOf(*concat), can_go) ? ValueList{taken}
                                                                           : ValueList{};
}

// ExpandDims copies nothing, and merges with other reshapes.
ValueList PackOne(Node& root, Rewrite& rewrite) {
  const std::optional<int64_t> axis = root.num_inputs() == 1 ? AxisOf(root) : std::nullopt;
  if (!axis || IsHandle(root.output()->dtype())) return {};
  Value* dim = rewrite.Constant(Tensor::Scalar(static_cast<int32_t>(*axis)));
  return {rewrite.Add("ExpandDims", {root.input(0), dim})};
}

}  // namespace

absl::StatusOr<bool> SimplifyConcats(Module& module, PassContext& context) {
  SymbolicShapes shapes;
  const Rule rules[] = {
      {"splits cancelled", {"ConcatV2", "Pack"}, CancelSplit},
      {"concats shortened", {"ConcatV2"}, DropEmptyParts},
      {"concats flattened", {"ConcatV2"}, FlattenConcats},
      {"packs cancelled", {"Unpack"}, shapes.Bind(UnpackPack)},
      {"packs cancelled", {"StridedSlice"}, shapes.Bind(IndexPack)},
      {"concats cancelled", {"StridedSlice"}, SliceOutPart},
      {"packs of one", {"Pack"}, PackOne},
  };
  return ApplyRules(module, context, rules);
}

}  // namespace planish
