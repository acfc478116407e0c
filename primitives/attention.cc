#include "primitives/attention.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "primitives/builder.h"
#include "primitives/narrowing.h"

namespace planish::prim {
namespace {

using enum Opcode;

// With fewer, attention is too small a part of a network to repay the passes that bound it.
constexpr int64_t kMinKeysToSkip = 256;
constexpr int64_t kMinQueriesToSkip = 64;
constexpr int64_t kMinKeysToDivideLast = 128;
// Below this the exponential is 0 in float32.
constexpr double kVanishingLogit = -105;
// Covers the rounding of a sum, in any precision.
constexpr double kSlackOfBound = 1.25;
// More than the squares that were flushed to zero.
constexpr double kLostSquares = 0x1p-100;

SymDims OneForEachRow(const SymDims& dims) { return Joined(dims.first(dims.size() - 1), {1}); }

Array ReduceAll(Builder& b, Opcode combiner, const Array& x) {
  return Builder::Reshape(b.Reduce(combiner, Builder::Reshape(x, {x.size()}), {0}), {});
}

// Whether the elements, as [outer, extent, inner], are plainly equal along the middle axis.
bool Repeats(const Program& program, Id id, int64_t extent, int64_t inner, int depth = 4) {
  const Instruction& instruction = program[id];
  if (instruction.As<Elementwise>() != nullptr) {
    return depth > 0 && std::ranges::all_of(instruction.operands, [&](Id operand) {
             return Repeats(program, operand, extent, inner, depth - 1);
           });
  }
  const View* view = instruction.As<View>();
  if (view == nullptr) return false;
  const auto& [dims, strides, offset] = view->view;
  int64_t below = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    const int64_t above = below * dims[axis].typical();
    if (strides[axis] == 0 && inner % below == 0 && above % (inner * extent) == 0) return true;
    below = above;
  }
  return false;
}

// The part of a mask that broadcasts to the whole.
SymView Unrepeated(const Program& program, const Array& mask) {
  SymView view = SymView::Dense(mask.dims);
  for (int axis = 0; axis < mask.rank(); ++axis) {
    if (Repeats(program, mask.id, view.dims[axis].typical(), view.strides[axis].typical()))
      view.dims[axis] = 1;
  }
  return view;
}

bool IsZero(const Program& program, Id id) {
  const Constant* constant =
      program[program[id].As<View>() ? program[id].operands[0] : id].As<Constant>();
  return constant != nullptr && constant->value.size() == 1 && *constant->value.data<float>() == 0;
}

}  // namespace

Array Attention::MatMul(const Array& lhs, const Array& rhs) {
  if (lhs.dtype != DType::kFloat32 || b_.IsConstant(rhs)) return b_.Multiply(lhs, rhs);
  const auto found = probabilities_.find(lhs.id);
  if (found != probabilities_.end() && lhs.dims.back() == found->second.keys)
    return WeightedSum(found->second, lhs, rhs);
  const Array product = b_.Multiply(lhs, rhs);
  if (product.dims.is_constant() && lhs.dims.is_constant() &&
      product.shape().back() >= kMinKeysToSkip && product.shape().back() <= Builder::kMaxCount &&
      product.shape()[product.rank() - 2] >= kMinQueriesToSkip) {
    scores_[product.id] = {lhs, rhs, b_.arithmetic_, product};
  }
  return product;
}

void Attention::NoteMap(const Array& result, Opcode opcode, absl::Span<const Array> operands) {
  NoteScoresStep(result, opcode, operands);
  // Keras masks the probabilities too.
  if (opcode != kSelect || operands[1].size() != result.size()) return;
  const auto found = probabilities_.find(operands[1].id);
  if (found != probabilities_.end() && IsZero(b_.program_, operands[2].id))
    probabilities_[result.id] = {.keys = found->second.keys, .visible = found->second.visible};
}

void Attention::NoteScoresStep(const Array& result, Opcode opcode,
                               absl::Span<const Array> operands) {
  for (int position = 0; position < std::ssize(operands); ++position) {
    const bool is_monotone = opcode == kAdd || opcode == kSub || opcode == kMul ||
                             opcode == kSelect || (opcode == kDiv && position == 0);
    const auto found = scores_.find(operands[position].id);
    if (!is_monotone || found == scores_.end() || operands[position].size() != result.size())
      continue;
    Scores scores = found->second;
    scores.steps.push_back({opcode, {operands.begin(), operands.end()}, position, result});
    scores_[result.id] = std::move(scores);
    return;
  }
}

std::optional<SymDims> Attention::MaskedDims(const Scores& scores) const {
  std::optional<SymDims> dims;
  SymDims mask;
  std::vector<Id> operands;
  for (const Step& step : scores.steps) {
    for (int i = 0; i < std::ssize(step.operands); ++i) {
      if (i == step.position) continue;
      operands.push_back(step.operands[i].id);
      const SymDims own = Unrepeated(b_.program_, step.operands[i]).dims;
      if (own.product() == 1) continue;
      if (dims && *dims != step.result.dims) return std::nullopt;
      dims = step.result.dims;
      mask = BroadcastDims(mask, own);
    }
  }
  const SymDims& all = scores.product.dims;
  if (!dims || mask.back() != all.back() || b_.program_.Needs(operands)[scores.product.id])
    return std::nullopt;
  // What differs for every head is a bias rather than a mask, and as large as the scores.
  const bool is_bias = mask.product() == all.product() && all.first(all.size() - 2).product() != 1;
  return is_bias ? std::nullopt : dims;
}

// By Cauchy-Schwarz, which holds for any part of a sum too. It is NaN or infinite if an operand is.
Array Attention::BoundOfProduct(const Scores& scores) {
  const auto largest_norm = [&](const Array& x, int axis) {
    const Array squares = ReduceAll(b_, kMax, b_.Reduce(kAdd, b_.Binary(kMul, x, x), {axis}));
    return b_.Unary(kSqrt, b_.Binary(kAdd, squares, kLostSquares));
  };
  const Array of_queries = largest_norm(scores.queries, scores.queries.rank() - 1);
  const Array of_keys = largest_norm(scores.keys, scores.keys.rank() - 2);
  return b_.Binary(kMul, b_.Binary(kMul, of_queries, of_keys), kSlackOfBound);
}

Array Attention::LogitsAt(const Scores& scores, const Array& value) {
  Array logits = value;
  for (Step step : scores.steps) {
    for (int i = 0; i < std::ssize(step.operands); ++i) {
      Array& operand = step.operands[i];
      operand = i == step.position ? logits : b_.View(operand, Unrepeated(b_.program_, operand));
      if (operand.size() == 1) operand.dims = {};
    }
    logits = b_.Map(step.opcode, DType::kFloat32, step.operands);
  }
  return logits;
}

// A key is hidden if its logit at best is far below another's at worst, which NaN never is.
Array Attention::VisibleKeys(const Scores& scores, const SymDims& masked_dims) {
  const Array bound = BoundOfProduct(scores);
  const auto extreme = [&](Opcode which) {
    const Array at_highest = LogitsAt(scores, bound);
    return b_.Binary(which, at_highest, LogitsAt(scores, b_.Unary(kNeg, bound)));
  };
  const Array worst = extreme(kMin);
  const Dims axes = {worst.rank() - 1};
  const Array least_maximum = b_.Reduce(kMax, worst, axes);
  const Array is_hidden =
      b_.Binary(kLess, b_.Binary(kSub, extreme(kMax), least_maximum), kVanishingLogit);
  const Array ordinals = b_.Counting(1, worst.shape().back());
  const Array visible =
      b_.Reduce(kMax, b_.Select(is_hidden, b_.Scalar(DType::kInt32, 0), ordinals), axes);
  return Builder::Reshape(b_.Broadcast(visible, OneForEachRow(masked_dims)),
                          OneForEachRow(scores.product.dims));
}

// A sum that stops early is within the bound, so its key stays hidden.
Array Attention::VisibleLogits(const Scores& scores, const Array& visible) {
  const Array is_visible =
      b_.Binary(kLessEqual, b_.Counting(1, scores.keys.shape().back()), visible);
  const Array all_terms = b_.SizeValue(DType::kInt32, scores.queries.dims.back());
  const Array limits = b_.Select(is_visible, all_terms, b_.Scalar(DType::kInt32, 0));

  const int source = std::exchange(b_.source_, b_.program_[scores.product.id].source);
  Arithmetic arithmetic = std::exchange(b_.arithmetic_, scores.arithmetic);
  Array logits = b_.Multiply(scores.queries, scores.keys, limits);
  for (Step step : scores.steps) {
    step.operands[step.position].id = logits.id;
    logits = b_.Map(step.opcode, DType::kFloat32, step.operands);
  }
  b_.source_ = source;
  b_.arithmetic_ = std::move(arithmetic);
  return logits;
}

Array Attention::Softmax(const Array& logits) {
  Array x = logits;
  std::optional<Array> visible;
  const auto found = scores_.find(logits.id);
  if (found != scores_.end() && found->second.product.dims.back() == logits.dims.back()) {
    if (const std::optional<SymDims> masked_dims = MaskedDims(found->second)) {
      visible = VisibleKeys(found->second, *masked_dims);
      x.id = VisibleLogits(found->second, *visible).id;
    }
  }
  const Dims axes = {x.rank() - 1};
  const Array powers = b_.Unary(kExp, b_.Binary(kSub, x, b_.Reduce(kMax, x, axes)));
  const Array sums = b_.Reduce(kAdd, powers, axes);
  const Array result = b_.Binary(kMul, powers, b_.Binary(kDiv, 1, sums));
  b_.narrower_->NoteSoftmax(result, powers, sums);
  if (x.dtype == DType::kFloat32 && x.dims.back().is_constant())
    probabilities_[result.id] = {x.shape().back(), powers, visible};
  return result;
}

Array Attention::WeightedSum(const Probabilities& probabilities, const Array& lhs,
                             const Array& values) {
  const auto& [keys, powers, visible] = probabilities;
  std::optional<Array> limits;
  if (visible) {
    // 0 times infinity is NaN.
    const Array are_finite =
        ReduceAll(b_, kAnd, b_.Binary(kLess, b_.Unary(kAbs, values), INFINITY));
    limits = b_.Select(are_finite, Builder::Reshape(*visible, OneForEachRow(lhs.dims)),
                       b_.SizeValue(DType::kInt32, keys));
  }
  if (!powers || keys < kMinKeysToDivideLast || b_.arithmetic_.precision != Precision::kFloat32)
    return b_.Multiply(lhs, values, limits);

  // Dividing the results saves a pass over the probabilities. The weights still add up to at most
  // 1, so that no sum overflows.
  const auto scale = 1 / static_cast<double>(std::bit_ceil(static_cast<uint64_t>(keys)));
  const int source = std::exchange(b_.source_, b_.program_[powers->id].source);
  const Array weights = b_.Binary(kMul, Builder::Reshape(*powers, lhs.dims), scale);
  const Array inverses = b_.Binary(kDiv, 1, b_.Reduce(kAdd, weights, {lhs.rank() - 1}));
  b_.source_ = source;
  return b_.Binary(kMul, b_.Multiply(weights, values, limits), inverses);
}

}  // namespace planish::prim
