#include "passes/constants/evaluate_ahead.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph/control_flow.h"
#include "passes/constants/bounded_evaluator.h"
#include "passes/constants/fold_constants.h"

namespace planish {
namespace {

constexpr int kMaxNodes = 32;

class Evaluation {
 public:
  Evaluation(Rewrite& rewrite, const Probe& probe) : rewrite_(rewrite), probe_(probe) {}

  std::optional<Tensor> Of(const Value* value) {
    if (value == probe_.value) return probe_.tensor;
    if (value->constant() != nullptr) return *value->constant();
    const Node& node = *value->node();
    if (!outputs_.contains(&node) && !Run(*rewrite_.LookThrough(value))) return std::nullopt;
    return outputs_[&node][value->index()];
  }

 private:
  bool Run(const Node& node) {
    if (++nodes_ > kMaxNodes || node.num_inputs() == 0 || IsDataflowControl(node) ||
        node.Has(kFeedable | kStateful | kOpaque | kCall | kControlFlow)) {
      return false;
    }
    std::vector<Tensor> tensors;
    for (const Value* input : node.inputs()) {
      std::optional<Tensor> tensor = Of(input);
      if (!tensor) return false;
      tensors.push_back(*std::move(tensor));
    }
    absl::InlinedVector<const Tensor*, 4> inputs;
    for (const Tensor& tensor : tensors) inputs.push_back(&tensor);
    absl::StatusOr<std::vector<Tensor>> outputs =
        BoundedEvaluator(rewrite_.context().evaluator(), FoldConstants::kWorkingLimit, steps_)
            .Evaluate(rewrite_.module(), node, inputs);
    if (outputs.ok()) outputs_[&node] = *std::move(outputs);
    return outputs_.contains(&node);
  }

  Rewrite& rewrite_;
  const Probe& probe_;
  absl::flat_hash_map<const Node*, std::vector<Tensor>> outputs_;
  int nodes_ = 0;
  int64_t steps_ = 0;
};

}  // namespace

std::optional<Tensor> EvaluateAhead(const Value* value, Rewrite& rewrite, const Probe& probe) {
  return Evaluation(rewrite, probe).Of(value);
}

}  // namespace planish
