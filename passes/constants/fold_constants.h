// Runs now, on the real kernels, whatever needs only constants and known shapes.
//
// With %x of shape [2,3]:
//
//   %s = Shape(%x)
//   %one = Const() {value = int32[]{1}}            %t = Const() {value = int32[2]{3, 4}}
//   %t = AddV2(%s, %one)
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "passes/pass.h"

namespace planish {

// No new constant is larger than the options' cap, and together they stay within the growth budget;
// a view of an existing one is not new. A Fill, Tile or broadcast stays if its constant would be
// the larger. A result that stays is computed only if something that fits needs it. A node whose
// kernel fails is left to fail at run time. A new constant waits for all that the nodes behind it
// waited for.
class FoldConstants {
 public:
  // No tensor beyond this, or beyond the cap if that is larger, is computed even as a step.
  static constexpr int64_t kWorkingLimit = int64_t{256} << 20;

  // What it took an evaluation to learn, so that later rounds don't repeat it.
  struct Findings {
    // A function's name, which is empty for the main graph, and a node's id.
    using Key = std::pair<std::string, int>;
    absl::flat_hash_set<Key> failed;
    // Why a node whose value is known stays.
    absl::flat_hash_map<Key, std::string> refusals;
    // In bytes: what the constants may gain in all, and what they have gained.
    std::optional<int64_t> growth_budget;
    int64_t growth = 0;
    // The work of all evaluations so far, as BoundedEvaluator counts it.
    int64_t steps = 0;
  };

  // A file should be small too, so for an export elementwise ops that broadcast stay as well, and
  // so does the widening of large weights.
  explicit FoldConstants(bool is_for_export = false) : is_for_export_(is_for_export) {}

  absl::StatusOr<bool> operator()(Module& module, PassContext& context);

 private:
  bool is_for_export_;
  Findings findings_;
};

}  // namespace planish
