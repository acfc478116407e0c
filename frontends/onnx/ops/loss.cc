// Losses of classifiers.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// `logs` is [batch, classes, ...].
Expr NegativeLogLikelihood(const Call& call, Expr logs) {
  Expr labels = Cast(call.input(1), DType::kInt64);
  const auto* ignored = call.Find<int64_t>("ignore_index");
  const Expr is_ignored =
      ignored != nullptr ? Equal(labels, call.emitter().Int(*ignored)) : labels < labels;
  labels = Wrapped(Select(is_ignored, Like(labels, 0), labels), SizeOf(logs, 1));
  const Expr given = call.optional(2) ? Gather(Widened(call.input(2)), labels, 0) : Like(logs, 1);
  const Expr weights = Select(is_ignored, Like(logs, 0), given);
  const Expr picked = Gather(MoveAxis(logs, 1, -1), labels, -1, labels.rank());
  Expr losses = Select(is_ignored, Like(logs, 0), -picked * weights);
  const auto total = [](Expr x) {
    return Reduce("Sum", x, Axes(0, x.rank()), /*keeps_dims=*/false);
  };
  const std::string reduction = call.Choice("reduction", {"mean", "none", "sum"});
  if (reduction != "none")
    losses = reduction == "sum" ? total(losses) : total(losses) / total(weights);
  return Cast(losses, call.input().dtype());
}

Results SoftmaxCrossEntropy(const Call& call) {
  const Expr logs = LogSoftmax(Widened(call.input()), 1);
  return {NegativeLogLikelihood(call, logs), Cast(logs, call.input().dtype())};
}

}  // namespace

Translations LossOps() {
  return {
      {"NegativeLogLikelihoodLoss", 12, "ignore_index reduction",
       [](const Call& call) { return NegativeLogLikelihood(call, Widened(call.input())); }},
      {"SoftmaxCrossEntropyLoss", 12, "ignore_index reduction", SoftmaxCrossEntropy},
  };
}

}  // namespace planish::onnx
