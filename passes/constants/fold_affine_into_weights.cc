#include "passes/constants/fold_affine_into_weights.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/float_mode.h"
#include "core/status.h"
#include "passes/constants/affine_chain.h"
#include "passes/constants/scaled_weights.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

Tensor BiasOf(const AffineChain& chain) {
  if (chain.weights->dtype() == DType::kFloat64) return Tensor::Vector<double>(chain.shift);
  return Tensor::Vector<float>(std::vector<float>(chain.shift.begin(), chain.shift.end()));
}

class AffineFolder {
 public:
  AffineFolder(const OpRegistry& ops, Graph& graph, PassContext& context, int64_t max_bytes)
      : ops_(ops), graph_(graph), context_(context), max_bytes_(max_bytes) {}

  absl::StatusOr<bool> Run() {
    bool changed = false;
    for (Node* node : graph_.Operations()) {
      const std::optional<AffineChain> chain = MatchAffineChain(*node);
      if (!chain) continue;
      ASSIGN_OR_RETURN(const bool folded, Fold(*node, *chain));
      changed |= folded;
    }
    return changed;
  }

 private:
  absl::StatusOr<bool> Fold(Node& head, const AffineChain& chain) {
    std::vector<AffineChain::Link> steps = chain.links;
    std::erase_if(steps, [](const AffineChain::Link& link) { return link.node->Has(kView); });
    // A lone BiasAdd is what this pass would make of it.
    if (steps.empty() || (steps.size() == 1 && steps[0].node->Is("BiasAdd"))) return false;

    if (std::ranges::any_of(chain.scale, [](double scale) { return scale != 1; })) {
      ASSIGN_OR_RETURN(const bool is_scaled, ReplaceWeights(head, chain));
      if (!is_scaled) return false;
    }
    Node* heir = &head;
    if (chain.has_shift) {
      ASSIGN_OR_RETURN(heir, AddBias(head, chain, *steps.back().node));
    }
    for (const auto& [node, input] : steps) {
      if (!chain.has_shift || node != steps.back().node) heir->AddOriginsOf(*node);
      if (chain.has_shift && node->attrs().HasFlag("_XlaCompile", false)) {
        heir->mutable_attrs().Set("_XlaCompile", false);
      }
      node->output()->ReplaceAllUsesWith(node->input(input));
    }
    context_.Count("chains folded");
    return true;
  }

  absl::StatusOr<bool> ReplaceWeights(Node& head, const AffineChain& chain) {
    absl::StatusOr<Tensor> scaled = ScaleWeights(*head.input(1), {chain.scale, chain.weight_run},
                                                 max_bytes_, context_.options());
    if (!scaled.ok()) {
      context_.Refuse(head, scaled.status().message());
      return false;
    }
    ASSIGN_OR_RETURN(Node * constant, InsertStandIn(ops_, graph_, *head.input(1)->node(), "Const",
                                                    {}, {{"value", *std::move(scaled)}}, &head));
    constant->set_name(head.name() + "/scaled_weights");
    head.SetInput(1, constant->output());
    return true;
  }

  // It goes straight after the head, ahead of any view, where a kernel can take it in.
  absl::StatusOr<Node*> AddBias(Node& head, const AffineChain& chain, Node& last_step) {
    const auto [reader, input] = chain.links.front();
    ASSIGN_OR_RETURN(Node * bias, InsertStandIn(ops_, graph_, last_step, "Const", {},
                                                {{"value", BiasOf(chain)}}, reader));
    bias->set_name(head.name() + "/bias");
    const char* format = chain.is_channels_first ? "NCHW" : "NHWC";
    ASSIGN_OR_RETURN(Node * add, InsertStandIn(ops_, graph_, last_step, "BiasAdd",
                                               {head.output(), bias->output()},
                                               {{"data_format", format}}, reader));
    reader->SetInput(input, add->output());
    return add;
  }

  const OpRegistry& ops_;
  Graph& graph_;
  PassContext& context_;
  const int64_t max_bytes_;
};

}  // namespace

absl::StatusOr<bool> FoldAffineIntoWeights::operator()(Module& module, PassContext& context) const {
  // A denormal counts as zero here because it will in the kernels.
  const ScopedKernelFloatMode float_mode;
  const auto may_be_head = [](const OpDef& op) { return op.Has(kSuperlinear); };
  return RewriteGraphsWith(may_be_head, module, [&](Graph& graph) {
    return AffineFolder(*module.ops, graph, context, max_bytes).Run();
  });
}

}  // namespace planish
