#include "passes/constants/keep_weights_in_blocks.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "core/status.h"
#include "passes/constants/block_packing.h"
#include "passes/constants/evaluate_ahead.h"
#include "passes/constants/stored_weights.h"
#include "passes/rewrite/matching.h"
#include "primitives/block_weights.h"
#include "primitives/narrow_floats.h"

namespace planish {
namespace {

// Of two bits each.
constexpr int kMaxCodesInByte = 4;

// Follows one matmul's weights back to their codes.
class BlockFinder {
 public:
  BlockFinder(const Node& root, Rewrite& rewrite) : rewrite_(rewrite), at_(root.input(1)) {
    coded_.has_columns_first = root.attrs().Bool(TransposeFlag(root, 1));
  }

  std::optional<CodedBlocks> Find() && {
    if (Is16BitFloat(at_->dtype())) Pass("Cast");
    if (PermutationOf(*at_->node()) == Dims{1, 0} && Pass("Transpose"))
      coded_.has_columns_first = !coded_.has_columns_first;
    const Shape matrix = at_->shape();
    Pass("Reshape");
    const Shape shape = at_->shape();
    const Node* product = at_->dtype() == DType::kFloat32 ? Pass("Mul") : nullptr;
    if (product == nullptr || !shape.is_static() || !FindBlocks(matrix, shape)) return std::nullopt;
    const Node* difference = Pass("Sub");
    if (at_->shape() != shape || !Pass("Cast") || !Is8BitInteger(at_->dtype()) || !FindCodes())
      return std::nullopt;

    const std::optional<Tensor> scales = PerBlock(product->input(1), shape.rank());
    const std::optional<Tensor> zero_points =
        difference != nullptr ? PerBlock(difference->input(1), shape.rank()) : Tensor::Scalar(0.0F);
    if (!scales || !zero_points) return std::nullopt;
    if (is_shared_) {
      rewrite_.Decline("its weights have another reader");
      return std::nullopt;
    }
    coded_.scales = *scales;
    coded_.zero_points = *zero_points;
    return std::move(coded_);
  }

 private:
  // Moves to the first input of the producer, if that has this op.
  const Node* Pass(absl::string_view op) {
    const Node* node = rewrite_.Match(at_, op);
    if (node == nullptr || !HasValidOperands(*node)) return nullptr;
    is_shared_ |= !HasOneUse(at_);
    at_ = node->input(0);
    return node;
  }

  // `shape` is the matrix's own, or has its K split in two.
  bool FindBlocks(const Shape& matrix, const Shape& shape) {
    const bool is_first = coded_.has_columns_first;
    if (matrix.rank() != 2 || (shape.rank() != 2 && shape.rank() != 3)) return false;
    coded_.columns = matrix[is_first ? 0 : 1];
    coded_.block = shape[shape.rank() - (is_first ? 1 : 2)];
    coded_.blocks = shape.rank() == 2 ? 1 : shape[is_first ? 1 : 0];
    return shape[is_first ? 0 : shape.rank() - 1] == coded_.columns &&
           coded_.block % prim::BlockLayout::kMinBlock == 0;
  }

  // The codes are bytes, or the parts of bytes, stacked along a last axis.
  bool FindCodes() {
    if (at_->shape().num_elements() < kMinLargeConstant) return false;
    while (Pass("Reshape") != nullptr) {
    }
    std::vector<const Value*> parts = {at_};
    if (const Node* pack = rewrite_.Match(at_, "Pack")) {
      const int64_t axis = pack->attrs().Int("axis");
      if (!HasValidOperands(*pack) || (axis != -1 && axis != at_->shape().rank() - 1)) return false;
      parts.assign(pack->inputs().begin(), pack->inputs().end());
    }
    if (!std::has_single_bit(parts.size()) || parts.size() > kMaxCodesInByte) return false;
    const Value* bytes = BytesBehind(parts[0]);
    for (const Value* part : parts) {
      if (bytes == nullptr || BytesBehind(part) != bytes) return false;
      std::optional<Tensor> table = Tabulate(part, bytes, rewrite_);
      if (!table) return false;
      coded_.tables.push_back(*std::move(table));
    }
    coded_.bytes = *bytes->constant();
    return true;
  }

  // An operand of weights of this rank, as one of three axes, if no block has two values of it.
  std::optional<Tensor> PerBlock(const Value* operand, int rank) {
    if (!operand->shape().is_static()) return std::nullopt;
    Dims dims = operand->shape().dims();
    dims.insert(dims.begin(), rank - dims.size(), 1);
    if (rank == 2) dims.insert(dims.begin() + (coded_.has_columns_first ? 1 : 0), 1);
    if (dims[coded_.has_columns_first ? 2 : 1] != 1) return std::nullopt;
    const std::optional<Tensor> values = EvaluateAhead(operand, rewrite_);
    return values ? std::optional(values->Reshaped(Shape(dims))) : std::nullopt;
  }

  Rewrite& rewrite_;
  const Value* at_;
  bool is_shared_ = false;
  CodedBlocks coded_;
};

Value* CastTo(DType dtype, Value* x, Rewrite& rewrite) {
  return x->dtype() == dtype ? x : rewrite.Add("Cast", {x}, {{"DstT", dtype}});
}

ValueList MultiplyBlocks(Node& root, Rewrite& rewrite) {
  const Value* weights = root.input(1);
  if (weights->constant() != nullptr || weights->shape().rank() != 2 ||
      !weights->shape().is_static() || !HasValidOperands(root) ||
      root.attrs().Bool(TransposeFlag(root, 0)) || root.attrs().HasFlag("_XlaCompile", false) ||
      root.input(0)->dtype() != weights->dtype() || root.output()->dtype() != weights->dtype()) {
    return {};
  }
  const std::optional<CodedBlocks> coded = BlockFinder(root, rewrite).Find();
  if (!coded) return {};
  const absl::StatusOr<PackedBlocks> packed = PackBlocks(*coded);
  if (!packed.ok()) return rewrite.Decline(packed.status().message());
  Value* product =
      rewrite.Add("_BlockMatMul",
                  {CastTo(DType::kFloat32, root.input(0), rewrite), rewrite.Constant(packed->words),
                   rewrite.Constant(packed->scales), rewrite.Constant(packed->zero_points)},
                  {{"bits", int64_t{packed->bits}},
                   {"columns", coded->columns},
                   {"allows_int8", root.attrs().HasFlag("_allows_int8", true)}});
  return {CastTo(root.output()->dtype(), product, rewrite)};
}

}  // namespace

absl::StatusOr<bool> KeepWeightsInBlocks(Module& module, PassContext& context) {
  return ApplyRules(module, context, {{"matmuls", {"MatMul", "BatchMatMul"}, MultiplyBlocks}});
}

}  // namespace planish
