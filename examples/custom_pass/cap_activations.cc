#include "examples/custom_pass/cap_activations.h"

#include "passes/rewrite/rewriter.h"

namespace example {
namespace {

planish::ValueList CapAtSix(planish::Node& minimum, planish::Rewrite& rewrite) {
  const planish::Node* relu = rewrite.Match(minimum.input(0), "Relu");
  const planish::Tensor* cap = minimum.input(1)->constant();
  if (relu == nullptr || cap == nullptr || cap->dtype() != planish::DType::kFloat32) return {};
  if (!cap->shape().is_scalar() || *cap->data<float>() != 6) {
    return rewrite.Decline("its cap is not the scalar 6");
  }
  return {rewrite.Add("Relu6", {relu->input(0)})};
}

absl::StatusOr<bool> CapActivations(planish::Module& module, planish::PassContext& context) {
  return planish::ApplyRules(module, context, {{"activations capped", {"Minimum"}, CapAtSix}});
}

}  // namespace

planish::Pass CapActivationsPass() {
  return {.name = "cap-activations",
          .is_enabled = true,
          .run = CapActivations,
          .rounding = planish::Rounding::kExact,
          .summary = "Spells a capped Relu as Relu6"};
}

}  // namespace example
