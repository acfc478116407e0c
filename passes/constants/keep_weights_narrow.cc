#include "passes/constants/keep_weights_narrow.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "graph/control_flow.h"
#include "passes/constants/convolution_padding.h"
#include "passes/constants/evaluate_ahead.h"
#include "passes/constants/scaled_weights.h"
#include "passes/constants/stored_weights.h"
#include "passes/rewrite/matching.h"
#include "primitives/encoding.h"
#include "primitives/narrow_floats.h"

namespace planish {
namespace {

// Weights, as what is stored and how to read it.
struct Stored {
  Tensor elements;
  // For uint8 codes, what each stands for. If empty, the elements stand for themselves.
  std::vector<float> values;
  // If any: a float32 factor for each column, or one for all.
  std::optional<Tensor> scales;
};

bool IsMatMul(const Node& root) { return root.Is("MatMul") || root.Is("BatchMatMul"); }

bool IsPlainView(const Node& node) {
  return node.Has(kView) && !node.Has(kStateful) && !IsDataflowControl(node) &&
         HasValidOperands(node);
}

bool IsCastOfBytes(const Value* value) {
  return value->node()->Is("Cast") && Is8BitInteger(value->node()->input(0)->dtype());
}

// Whether a product, which computes in float32, finds the same numbers before the cast as after it.
bool KeepsEveryValue(const Node& cast) {
  const DType from = cast.input(0)->dtype();
  const DType to = cast.output()->dtype();
  return WidensToFloat32(from) && (to == DType::kFloat32 || (IsInteger(from) && Is16BitFloat(to)));
}

// The weights' axis that becomes the last of the product, if there is such an axis.
std::optional<int> ColumnAxis(const Node& root) {
  const int rank = root.input(1)->shape().rank();
  if (root.Is("Conv2D") && rank == 4 && root.attrs().String("data_format") == "NHWC") return 3;
  if (!IsMatMul(root) || rank != 2) return std::nullopt;
  return root.attrs().Bool(TransposeFlag(root, 1)) ? 0 : 1;
}

// Follows one product's weights back to the constant that they are decoded from.
class WeightFinder {
 public:
  WeightFinder(const Node& root, Rewrite& rewrite) : root_(root), rewrite_(rewrite) {}

  std::optional<Stored> Find() {
    const Value* weights = root_.input(1);
    while (IsPlainView(*weights->node())) weights = Skip(weights).input(weights->index());
    std::optional<Stored> stored = AsCast(weights);
    if (!stored) stored = AsScaledColumns(weights);
    if (!stored) stored = AsTable(weights);
    if (!stored) return std::nullopt;
    if (!std::ranges::all_of(skipped_, HasOneUse))
      return Decline("its weights have another reader");
    if (stored->scales && !std::ranges::all_of(stored->scales->values<float>(), IsModestScale))
      return Decline("the scale of its weights is too far from 1");
    stored->elements = stored->elements.Reshaped(root_.input(1)->shape());
    return stored;
  }

 private:
  std::nullopt_t Decline(absl::string_view reason) {
    rewrite_.Decline(reason);
    return std::nullopt;
  }

  const Node& Skip(const Value* value) {
    return *rewrite_.LookThrough(skipped_.emplace_back(value));
  }

  std::optional<Stored> AsCast(const Value* weights) {
    const Node& cast = *weights->node();
    if (!cast.Is("Cast") || cast.input(0)->constant() == nullptr || !KeepsEveryValue(cast))
      return std::nullopt;
    // Bytes times bytes run on the dot instructions, which pays at any size.
    const bool are_bytes = IsCastOfBytes(weights) && IsCastOfBytes(root_.input(0));
    if (!IsLargeConstant(cast.input(0)) && !are_bytes) return std::nullopt;
    return Stored{*Skip(weights).input(0)->constant()};
  }

  // x * (w * scale) is (x * w) * scale, if no column of w has more than one scale.
  std::optional<Stored> AsScaledColumns(const Value* weights) {
    const std::optional<int> axis = ColumnAxis(root_);
    const Node& node = *weights->node();
    if (!axis || weights->dtype() != DType::kFloat32 || !weights->shape().is_static() ||
        !HasValidOperands(node)) {
      return std::nullopt;
    }
    // Counted from the back, since views may have added axes in front.
    const int from_back = root_.input(1)->shape().rank() - *axis;
    const DimSpan dims = weights->shape().dims();
    if (std::ssize(dims) < from_back ||
        dims.last(from_back) != DimSpan(root_.input(1)->shape().dims()).last(from_back)) {
      return std::nullopt;
    }
    const int column_axis = weights->shape().rank() - from_back;
    if (node.Is("Dequantize")) return AsDequantizedColumns(weights, column_axis);
    if (!node.Is("Mul")) return std::nullopt;
    const int side = node.input(1)->constant() != nullptr ? 1 : 0;
    const Tensor* scales = node.input(side)->constant();
    if (scales == nullptr || node.input(1 - side)->shape() != weights->shape()) return std::nullopt;
    const int rank = scales->shape().rank();
    if (scales->size() != (rank < from_back ? 1 : scales->shape()[rank - from_back]))
      return std::nullopt;
    std::optional<Stored> stored = AsCast(node.input(1 - side));
    if (!stored) return std::nullopt;
    Skip(weights);
    stored->scales = scales->Reshaped({scales->size()});
    return stored;
  }

  // In the scaled mode, code 1 stands for the step.
  std::optional<Stored> AsDequantizedColumns(const Value* weights, int axis) {
    const Node& node = *weights->node();
    const Value* codes = node.input(0);
    if (node.attrs().String("mode") != "SCALED" || node.attrs().Int("axis") != axis ||
        !IsLargeConstant(codes) || ElementSize(codes->dtype()) != 1) {
      return std::nullopt;
    }
    Dims dims(weights->shape().rank(), 1);
    dims[axis] = weights->shape()[axis];
    const Tensor ones = Tensor::Of<uint8_t>(Shape(dims), std::vector<uint8_t>(dims[axis], 1));
    const std::optional<Tensor> steps =
        EvaluateAhead(weights, rewrite_, {codes, prim::Reinterpreted(ones, codes->dtype())});
    if (!steps) return std::nullopt;
    Skip(weights);
    const DType integer = codes->dtype() == DType::kQInt8 ? DType::kInt8 : DType::kUInt8;
    return Stored{
        prim::Reinterpreted(*codes->constant(), integer), {}, steps->Reshaped({dims[axis]})};
  }

  // Whatever a few elementwise nodes make of a byte, 256 values describe it.
  std::optional<Stored> AsTable(const Value* weights) {
    const Value* codes = BytesBehind(weights);
    if (codes == nullptr || !IsLargeConstant(codes) ||
        (weights->dtype() != DType::kFloat32 && !Is16BitFloat(weights->dtype()))) {
      return std::nullopt;
    }
    for (const Value* step = weights; step != codes;) step = MappedBy(Skip(step));
    std::optional<Tensor> table = Tabulate(weights, codes, rewrite_);
    if (table && Is16BitFloat(table->dtype())) table = WidenToFloat32(*table).value_or(Tensor());
    if (!table || !table->has_value()) return std::nullopt;
    const absl::Span<const float> values = table->values<float>();
    return Stored{prim::Reinterpreted(*codes->constant(), DType::kUInt8),
                  {values.begin(), values.end()}};
  }

  const Node& root_;
  Rewrite& rewrite_;
  std::vector<const Value*> skipped_;
};

AttrMap AdjointAttrs(const Node& matmul) {
  return {{"adj_x", matmul.attrs().Bool(TransposeFlag(matmul, 0))},
          {"adj_y", matmul.attrs().Bool(TransposeFlag(matmul, 1))}};
}

Value* AddMatMulV3(const Node& root, Value* lhs, Value* rhs, Rewrite& rewrite) {
  AttrMap attrs = AdjointAttrs(root);
  attrs.Set("Tout", root.output()->dtype());
  return rewrite.Add("BatchMatMulV3", {lhs, rhs}, std::move(attrs));
}

bool MayReplace(const Node& root) {
  // These two reject batches that the later BatchMatMuls would broadcast.
  if (root.op().name() == "BatchMatMul" || (root.Is("MatMul") && !HasValidOperands(root)))
    return false;
  return root.num_inputs() == 2 && root.input(0)->dtype() == root.output()->dtype() &&
         root.input(1)->dtype() == root.output()->dtype() &&
         !root.attrs().HasFlag("_XlaCompile", false);
}

ValueList ReadStoredWeights(Node& root, Rewrite& rewrite) {
  if (root.inputs().back()->constant() != nullptr || !root.inputs().back()->shape().is_static() ||
      !MayReplace(root))
    return {};
  const std::optional<Stored> stored = WeightFinder(root, rewrite).Find();
  if (!stored) return {};
  Value* weights = rewrite.Constant(stored->elements);
  const auto decoding = [&](absl::string_view op, AttrMap attrs) {
    if (!stored->values.empty()) attrs.Set("values", Attr::ListOf(stored->values));
    return rewrite.Add(op, {root.input(0), weights}, std::move(attrs));
  };
  Value* product = nullptr;
  if (root.Is("Conv2D")) {
    product = decoding("_DecodingConv2D", WindowAttrs(root));
  } else if (root.Is("Einsum")) {
    product = decoding("_DecodingEinsum", {{"equation", root.attrs().String("equation")}});
  } else {
    product = stored->values.empty() ? AddMatMulV3(root, root.input(0), weights, rewrite)
                                     : decoding("_DecodingMatMul", AdjointAttrs(root));
  }
  return {stored->scales ? rewrite.Add("Mul", {product, rewrite.Constant(*stored->scales)})
                         : product};
}

// A matmul of int32 is compiled only as one of bytes.
ValueList MultiplyBytes(Node& root, Rewrite& rewrite) {
  if (root.output()->dtype() != DType::kInt32 ||
      !std::ranges::all_of(root.inputs(), IsCastOfBytes) || !MayReplace(root)) {
    return {};
  }
  const auto bytes = [&](int input) { return rewrite.LookThrough(root.input(input))->input(0); };
  return {AddMatMulV3(root, bytes(0), bytes(1), rewrite)};
}

}  // namespace

absl::StatusOr<bool> KeepWeightsNarrow(Module& module, PassContext& context) {
  return ApplyRules(
      module, context,
      {{"weights kept narrow", {"MatMul", "BatchMatMul", "Einsum", "Conv2D"}, ReadStoredWeights},
       {"casts of bytes absorbed", {"MatMul", "BatchMatMul"}, MultiplyBytes}});
}

}  // namespace planish
