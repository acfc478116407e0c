// Losses.

#include <limits>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/decomposition/decomposition.h"
#include "ops/nn/register.h"
#include "ops/support/broadcast.h"

namespace planish {
namespace {

enum Input { kLogits, kLabels };

absl::Status L2LossShape(OpContext& op) {
  op.set_output_shape(0, Shape());
  return absl::OkStatus();
}

Terms L2Loss(Decomposer& d) {
  const Term x = d.Reshape(d.input(0), {d.op().input_shape(0).num_elements()});
  return {d.Apply("Sum", {x * x * 0.5, d.Int(0)})};
}

// The outputs are each row's loss, and its gradient with respect to the logits.
void SetCrossEntropyShapes(OpContext& op, const Shape& logits) {
  op.set_output_shape(0, {logits[0]});
  op.set_output_shape(1, logits);
}

absl::Status CrossEntropyShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Shape logits,
                   BroadcastShapes(op.input_shape(kLogits), op.input_shape(kLabels)));
  if (logits.rank() != 2) {
    return InvalidArgument("the logits and the labels must broadcast to a matrix, not to ",
                           logits.ToString());
  }
  SetCrossEntropyShapes(op, logits);
  return absl::OkStatus();
}

Terms CrossEntropy(Decomposer& d) {
  const Shape& shape = d.op().output_shape(1);
  Term logits = d.input(kLogits);
  if (d.type(logits).shape != shape)
    logits = d.Apply("BroadcastTo", {logits, d.Ints(shape.dims())});
  const Term surprises = 0 - Map("LogSoftmax", logits);
  return {d.Apply("Sum", {d.input(kLabels) * surprises, d.Int(1)}),
          Map("Softmax", logits) - d.input(kLabels)};
}

absl::Status SparseCrossEntropyShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, kLogits, "the logits", 2));
  const Shape& logits = op.input_shape(kLogits);
  RETURN_IF_ERROR(array::CheckShape(op, kLabels, "the labels", {logits[0]}));
  if (logits[1] == 0 || logits[1] > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("the logits can't have ", logits[1], " classes");
  }
  SetCrossEntropyShapes(op, logits);
  return absl::OkStatus();
}

Terms SparseCrossEntropy(Decomposer& d) {
  const Term logits = d.input(kLogits);
  const DType dtype = d.op().output_dtype();
  const Term classes = d.Int(static_cast<int32_t>(d.op().input_shape(kLogits)[1]));
  const Term chosen = d.Apply("GatherV2", {Map("LogSoftmax", logits), d.input(kLabels), d.Int(1)},
                              {{"batch_dims", 1}});
  const Term targets =
      d.Apply("OneHot", {d.input(kLabels), classes, d.Scalar(dtype, 1), d.Scalar(dtype, 0)});
  return {0 - chosen, Map("Softmax", logits) - targets};
}

}  // namespace

void RegisterLossOps(OpTable& ops) {
  ops.Needs({"LogSoftmax", "OneHot", "Sum"});
  ops.Add(DecomposedOp(ops, "L2Loss(t: T) -> (output: T)", L2Loss, L2LossShape));
  ops.Add(DecomposedOp(
      ops, "SoftmaxCrossEntropyWithLogits(features: T, labels: T) -> (loss: T, backprop: T)",
      CrossEntropy, CrossEntropyShape));
  ops.Add(DecomposedOp(ops, R"(SparseSoftmaxCrossEntropyWithLogits(features: T, labels: Tlabels)
                              -> (loss: T, backprop: T) {Tlabels: type = int64})",
                       SparseCrossEntropy, SparseCrossEntropyShape));
}

}  // namespace planish
