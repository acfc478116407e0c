#include "passes/pass_choice.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/suggest.h"
#include "passes/prepare/lower_inplace_updates.h"
#include "passes/prepare/lower_references.h"
#include "passes/prepare/prune.h"
#include "passes/prepare/raise_loops.h"
#include "passes/prepare/restore_names.h"

namespace planish {
namespace {

const Pass* Find(const std::vector<Pass>& passes, absl::string_view name) {
  const auto found = std::ranges::find(passes, name, &Pass::name);
  return found != passes.end() ? &*found : nullptr;
}

absl::StatusOr<const Pass*> Find(const PassList& list, absl::string_view name) {
  if (const Pass* pass = list.Find(name)) return pass;
  if (name == kPrunePass || name == kLowerReferencesPass || name == kRaiseLoopsPass ||
      name == kLowerInplaceUpdatesPass || name == kRestoreNamesPass) {
    return InvalidArgument("pass '", name, "' always runs, in its own place");
  }
  const std::vector<absl::string_view> names = list.Names();
  const std::string near = SuggestNames(name, names);
  return InvalidArgument("there is no pass '", name, "'",
                         near.empty() ? "; the passes are " + absl::StrJoin(names, ", ") : near);
}

absl::Status CheckCanRun(const PassList& list, const std::string& name,
                         const OptimizerOptions& options, Purpose purpose) {
  ASSIGN_OR_RETURN(const Pass* pass, Find(list, name));
  if (Find(list.lowering, name) != nullptr) {
    return InvalidArgument("pass '", name, "' runs last, when the JIT level says");
  }
  if (purpose == Purpose::kExport &&
      (pass->is_only_for_runs || Find(list.specializing, name) != nullptr)) {
    return InvalidArgument("pass '", name, "' is only for a run: its result can't be exported");
  }
  if (options.strict_math && pass->rounding == Rounding::kChanged) {
    return InvalidArgument("pass '", name, "' changes rounding, which strict math forbids");
  }
  return absl::OkStatus();
}

// What is enabled by name but has no place in the order goes first.
void Order(PassList& list, const std::vector<std::string>& order) {
  std::vector<Pass> unplaced;
  for (const auto* phase : {&list.opening, &list.simplifying}) {
    std::ranges::copy_if(*phase, std::back_inserter(unplaced), [&](const Pass& pass) {
      return std::ranges::count(order, pass.name) == 0;
    });
  }
  std::vector<Pass> simplifying;
  std::vector<Pass> specializing;
  for (const std::string& name : order) {
    (Find(list.specializing, name) != nullptr ? specializing : simplifying)
        .push_back(**Find(list, name));
  }
  std::ranges::copy_if(list.specializing, std::back_inserter(specializing),
                       [&](const Pass& pass) { return std::ranges::count(order, pass.name) == 0; });
  list.opening = std::move(unplaced);
  list.simplifying = std::move(simplifying);
  list.specializing = std::move(specializing);
}

}  // namespace

absl::StatusOr<PassList> ChoosePasses(PassList list, const OptimizerOptions& options,
                                      const std::vector<Pass>* custom_passes, Purpose purpose) {
  if (custom_passes != nullptr) {
    for (const Pass& pass : *custom_passes) {
      if (Find(list, pass.name).ok())
        return InvalidArgument("two passes are named '", pass.name, "'");
      list.opening.push_back(pass);
    }
  }
  for (const std::string& name : options.disabled_passes)
    RETURN_IF_ERROR(Find(list, name).status());
  for (const auto* names : {&options.enabled_passes, &options.pass_order}) {
    for (const std::string& name : *names)
      RETURN_IF_ERROR(CheckCanRun(list, name, options, purpose));
  }
  for (auto* phase : {&list.opening, &list.simplifying, &list.specializing}) {
    for (Pass& pass : *phase)
      pass.is_enabled = options.RunsPass(std::string(pass.name), pass.is_enabled);
  }
  if (!options.pass_order.empty()) Order(list, options.pass_order);
  return list;
}

}  // namespace planish
