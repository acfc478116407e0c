#include "api/impact/change.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/str_cat.h"
#include "api/impact/wording.h"
#include "core/option_names.h"

namespace planish {

Change DisablePass(const std::string& pass) {
  return {absl::StrCat("The pass ", pass), "disable_passes", pass,
          [pass](Recipe& recipe) { recipe.options.optimizer.disabled_passes.push_back(pass); }};
}

Change SetJitLevel(JitLevel from, JitLevel to) {
  return {absl::StrCat("JIT level ", NameOf(from)), "jit", std::string(NameOf(to)),
          [to](Recipe& recipe) { recipe.options.optimizer.global_jit_level = to; }};
}

Change RunAsWritten() {
  return {"Optimizing", "opt_level", "L0",
          [](Recipe& recipe) { recipe = {AsWritten(recipe.options)}; }};
}

Change RunDefaultPasses() {
  return {.cause = "Switching passes off", .apply = [](Recipe& recipe) {
            const OptimizerOptions defaults = OptimizerOptions::Best();
            OptimizerOptions& options = recipe.options.optimizer;
            options.opt_level = defaults.opt_level;
            options.do_function_inlining = defaults.do_function_inlining;
            options.disable_meta_optimizer = defaults.disable_meta_optimizer;
            options.disabled_passes.clear();
            options.pass_order.clear();
          }};
}

std::optional<Change> RaiseFoldCap(const Configuration::Log& log) {
  // A trial holds the constant in memory.
  constexpr int64_t kMostBytes = int64_t{256} << 20;
  constexpr std::string_view kOverCap = "): its result of ";
  int64_t folds = 0;
  int64_t largest = 0;
  for (const auto& [pass, refusal] : log.refusals) {
    const size_t at = refusal.rfind(kOverCap);
    if (pass != "fold-constants" || at == std::string::npos) continue;
    int64_t bytes = 0;
    std::from_chars(&refusal[at + kOverCap.size()], std::to_address(refusal.end()), bytes);
    if (bytes > kMostBytes) continue;
    ++folds;
    largest = std::max(largest, bytes);
  }
  if (folds == 0) return std::nullopt;
  return Change{
      absl::StrCat("Computing ", CountOf(folds, "constant"), " over the folding cap in each run"),
      "max_folded_constant_bytes", absl::StrCat(largest), [largest](Recipe& recipe) {
        recipe.options.optimizer.max_folded_constant_in_bytes = largest;
      }};
}

}  // namespace planish
