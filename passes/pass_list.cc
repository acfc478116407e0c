#include "passes/pass_list.h"

#include <algorithm>
#include <utility>

#include "passes/algebra/cse.h"
#include "passes/algebra/fold_shape_arithmetic.h"
#include "passes/algebra/fold_transposes_into_products.h"
#include "passes/algebra/forward_identities.h"
#include "passes/algebra/pack_before_concat.h"
#include "passes/algebra/propagate_layouts.h"
#include "passes/algebra/remove_idle_dropout.h"
#include "passes/algebra/remove_no_ops.h"
#include "passes/algebra/simplify_algebra.h"
#include "passes/algebra/simplify_casts.h"
#include "passes/algebra/simplify_concats.h"
#include "passes/algebra/simplify_float_arithmetic.h"
#include "passes/algebra/simplify_reshapes.h"
#include "passes/algebra/simplify_transposes.h"
#include "passes/cluster/cluster.h"
#include "passes/cluster/defer_regions.h"
#include "passes/constants/fold_affine_into_weights.h"
#include "passes/constants/fold_constants.h"
#include "passes/constants/fold_input_scales.h"
#include "passes/constants/fold_pads_into_convolutions.h"
#include "passes/constants/gather_before_decoding.h"
#include "passes/constants/keep_weights_in_blocks.h"
#include "passes/constants/keep_weights_narrow.h"
#include "passes/constants/restore_dilations.h"
#include "passes/constants/scaled_weights.h"
#include "passes/constants/use_integer_products.h"
#include "passes/control/batch_products.h"
#include "passes/control/fold_branches.h"
#include "passes/control/forward_list_items.h"
#include "passes/control/hoist_invariants.h"
#include "passes/control/inline_functions.h"
#include "passes/control/merge_functions.h"
#include "passes/control/reduce_control_edges.h"
#include "passes/control/relax_control_edges.h"
#include "passes/control/remove_passed_asserts.h"
#include "passes/control/sink_into_branches.h"
#include "passes/control/specialize_bodies.h"
#include "passes/control/trim_bodies.h"
#include "passes/control/unroll_loops.h"
#include "passes/prepare/drop_asserts.h"
#include "passes/prepare/shape_table_lookups.h"

namespace planish {

std::vector<absl::string_view> PassList::Names() const {
  std::vector<absl::string_view> names;
  for (const auto* phase : {&opening, &simplifying, &specializing, &lowering}) {
    for (const Pass& pass : *phase) names.push_back(pass.name);
  }
  return names;
}

const Pass* PassList::Find(absl::string_view name) const {
  for (const auto* phase : {&opening, &simplifying, &specializing, &lowering}) {
    const auto pass = std::ranges::find(*phase, name, &Pass::name);
    if (pass != phase->end()) return &*pass;
  }
  return nullptr;
}

PassList BuiltinPasses(const OptimizerOptions& options, Purpose purpose, FreezeVariables freeze) {
  using enum Rounding;
  const bool further = options.runs_further_passes();
  const bool compiles = purpose == Purpose::kSession && options.jit_level() != JitLevel::kOff;
  const bool unrolls = further && options.runs_inlining() && options.jit_level() == JitLevel::kOn2;
  const bool is_for_export = purpose == Purpose::kExport;
  const int64_t max_scaled_bytes = compiles ? kMaxBytesScaledForCompiling : INT64_MAX;
  PassList list;
  list.opening = {
      // Before inlining, which would have to order each read as an effect.
      {kFreezeVariablesPass, options.runs_folding(), std::move(freeze), kExact,
       "Turns variables that are only read into constants"},
      // Before inlining too, since a call then has no effect to order.
      {kDropAssertsPass, false, DropAsserts, kExact,
       "Removes Assert and CheckNumerics, on request"},
  };
  list.simplifying = {
      // First, so that the rest see across calls. They may remove what kept a call in its place.
      {kInlineFunctionsPass, options.runs_inlining(), InlineFunctions(), kExact,
       "Replaces calls with their bodies"},
      // Early, since an identity that waits for something can't be forwarded.
      {"relax-control-edges", further, RelaxControlEdges, kExact,
       "Drops control edges that order nothing"},
      {"reduce-control-edges", further, ReduceControlEdges, kExact,
       "Drops control edges that others imply"},
      // Before folding, which would copy idle control edges onto each new constant.
      {"forward-identities", further, ForwardIdentities, kExact, "Removes identities"},
      // These four come before folding, which would expand the weights.
      {"gather-before-decoding", further, GatherBeforeDecoding, kExact,
       "Lets gathers read tables from before their casts"},
      {"use-integer-products", further && compiles, UseIntegerProducts, kChanged,
       "Multiplies fake-quantized operands as 8-bit codes", /*is_only_for_runs=*/true},
      {"keep-weights-narrow", further && compiles, KeepWeightsNarrow, kChanged,
       "Lets matmuls and convolutions read weights from before their casts",
       /*is_only_for_runs=*/true},
      {"keep-weights-in-blocks", further && compiles, KeepWeightsInBlocks, kChanged,
       "Lets matmuls read codes that have a scale for each block", /*is_only_for_runs=*/true},
      {"fold-constants", options.runs_folding(), FoldConstants(is_for_export), kExact,
       "Runs what needs only constants and known shapes"},
      // After folding, which makes predicates constant.
      {"fold-branches", further, FoldBranches(), kExact,
       "Takes the branch that a constant selects"},
      {"remove-passed-asserts", further, RemovePassedAsserts, kExact,
       "Removes an Assert whose condition is always true"},
      // After folding, which turns different expressions into equal constants.
      {"cse", options.runs_cse(), EliminateCommonSubexpressions, kExact,
       "Merges nodes that compute the same"},
      {"remove-idle-dropout", further, RemoveIdleDropout, kExact,
       "Removes dropout that keeps everything"},
      // Before the rest of the algebra, whose rules need constant targets, axes and margins.
      {"fold-shape-arithmetic", further, FoldShapeArithmetic, kExact,
       "Folds what is known of shapes with unknown dimensions"},
      {"remove-no-ops", further, RemoveNoOps, kExact,
       "Removes slices, pads and tiles that change nothing"},
      {"simplify-casts", further, SimplifyCasts, kExact, "Removes and merges casts"},
      {"simplify-concats", further, SimplifyConcats, kExact,
       "Flattens concatenations, and cancels them against splits"},
      {"pack-before-concat", further && compiles, PackBeforeConcat, kExact,
       "Extends a stack of keys and values as a whole", /*is_only_for_runs=*/true},
      {"propagate-layouts", further, PropagateLayouts, kChanged,
       "Puts the channels of convolutional networks last"},
      {"simplify-transposes", further, SimplifyTransposes, kExact,
       "Composes and cancels transposes"},
      // After those before it, which leave reshapes.
      {"simplify-reshapes", further, SimplifyReshapes, kExact,
       "Merges reshapes, and makes their targets constant"},
      {"simplify-algebra", further, SimplifyAlgebra, kExact,
       "Applies identities that keep every bit"},
      {"simplify-float-arithmetic", further, SimplifyFloatArithmetic, kChanged,
       "Applies identities of floats, such as x * 1"},
      {"fold-transposes-into-products", further, FoldTransposesIntoProducts, kChanged,
       "Lets matrix products transpose their operands"},
      {"restore-dilations", further, RestoreDilations{is_for_export}, kChanged,
       "Turns SpaceToBatch and BatchToSpace into dilation"},
      {"fold-pads-into-convolutions", further, FoldPadsIntoConvolutions{is_for_export}, kChanged,
       "Lets convolutions pad their inputs"},
      // After folding, which makes scales constant, and after CSE, which could no longer merge two
      // convolutions once they had been scaled apart.
      {"fold-affine-into-weights", further, FoldAffineIntoWeights{max_scaled_bytes}, kChanged,
       "Moves batch norms, scales and shifts into weights"},
      // Second choice, since the pass before it takes the shifts too.
      {"fold-input-scales", further, FoldInputScales{max_scaled_bytes}, kChanged,
       "Moves the scale of an input into the weights after it"},
      {"hoist-invariants", further, HoistInvariants, kExact,
       "Computes before a loop what no trip changes"},
      // After hoisting, which leaves variables unused.
      {"trim-bodies", further, TrimBodies, kExact,
       "Removes unused loop variables, arguments and results"},
      // After the two before it, which leave a shared function alone.
      {kMergeFunctionsPass, further, MergeFunctions, kExact, "Merges equal functions"},
      // After forward-identities, which leaves nothing between a table and its look-ups.
      {"shape-table-lookups", further, ShapeTableLookups, kExact,
       "Gives look-ups the shapes of their tables"},
  };
  list.specializing = {
      // Not on export, where a weight that both sides read would be written twice.
      {"sink-into-branches", further, SinkIntoBranches, kExact,
       "Copies constants behind each Switch"},
      {"specialize-bodies", further, SpecializeBodies(), kExact,
       "Follows shapes and constants into functions and loops"},
      {kUnrollLoopsPass, unrolls, UnrollLoops(), kExact, "Unrolls loops of a constant length"},
      {"forward-list-items", unrolls, ForwardListItems, kExact,
       "Takes tensors past the lists that held them"},
      {"batch-products", unrolls, BatchProducts, kChanged,
       "Joins products that share their weights"},
  };
  // Last: a cluster hides its nodes from their neighbours.
  list.lowering = {
      {"defer-regions", compiles, DeferRegions, kExact,
       "Groups nodes to be compiled once their shapes are known"},
      // Second, since it would take a region's shape arithmetic from it.
      {kClusterPass, compiles, FormClusters, kExact, "Groups nodes to be compiled"},
  };
  return list;
}

}  // namespace planish
