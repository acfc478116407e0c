#include "api/impact/contrast.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/impact/hot_spots.h"
#include "api/impact/warnings.h"
#include "api/impact/wording.h"
#include "api/model/pinning.h"
#include "core/status.h"
#include "offline/output_error.h"
#include "runtime/compare/difference.h"

namespace planish {
namespace {

absl::StatusOr<ConfigurationPtr> Prepare(const Contestant& contestant) {
  return WithContext(Configuration::Make(contestant.workload, contestant.recipe), contestant.name);
}

// Puts a new session in the place of `configuration`. Returns the outputs that both gave.
absl::StatusOr<std::vector<Tensor>> Renew(const Contestant& contestant,
                                          ConfigurationPtr& configuration) {
  ASSIGN_OR_RETURN(ConfigurationPtr again, Prepare(contestant));
  std::swap(configuration, again);
  return SteadyOutputs(*configuration, *again);
}

absl::StatusOr<Contrast::Side> Examine(Configuration& configuration) {
  ASSIGN_OR_RETURN(Profile profile, configuration.TakeProfile());
  return Contrast::Side{configuration.costs(), configuration.threads(),
                        Drawing(configuration.planned()).boxes, std::move(profile)};
}

Contrast::Output CompareOutput(const std::string& key, const Tensor& before, const Tensor& after) {
  if (!before.has_value() || !after.has_value()) return {key};
  const double change = Compare(before, after).relative;
  // The 2-norm passes over what is no float.
  if (!IsFloat(before.dtype()) || before.dtype() != after.dtype()) return {key, change, change};
  const std::vector<Tensor> expected = {before};
  const std::vector<Tensor> actual = {after};
  return {key, change, MeasureError({expected}, {actual}, 1).overall};
}

// Outputs are paired by key. If each side has just one, its key does not matter.
void CompareOutputs(const Workload& before, const std::vector<Tensor>& before_values,
                    const Workload& after, const std::vector<Tensor>& after_values,
                    Contrast& contrast) {
  const bool is_single = before_values.size() == 1 && after_values.size() == 1;
  std::vector<std::string> unpaired = before.output_keys;
  for (size_t i = 0; i < after.output_keys.size(); ++i) {
    const std::string& key = after.output_keys[i];
    const auto twin =
        is_single ? before.output_keys.begin() : std::ranges::find(before.output_keys, key);
    if (twin == before.output_keys.end()) {
      unpaired.push_back(key);
      continue;
    }
    std::erase(unpaired, *twin);
    contrast.outputs.push_back(
        CompareOutput(key, before_values[twin - before.output_keys.begin()], after_values[i]));
  }
  if (unpaired.empty()) return;
  contrast.warnings.push_back(
      absl::StrCat("Only one side has these outputs: '", absl::StrJoin(unpaired, "', '"), "'."));
}

std::vector<Contrast::Op> CompareOps(const Contrast& contrast) {
  std::map<std::string, Contrast::Op> by_name;
  const auto add = [&](const Contrast::Side& side, double run_us, auto use) {
    for (const Drawing::Box& box : side.boxes) {
      if (box.op != "Const" && box.op != "Input") ++(by_name[box.op].*use).nodes;
    }
    const HotSpots spots(side.profile);
    for (const ProfileRow& row : spots.ops)
      (by_name[row.name].*use).microseconds = spots.ShareOf(row.totals) * run_us;
  };
  add(contrast.before, contrast.latency.before_us(), &Contrast::Op::before);
  add(contrast.after, contrast.latency.after_us, &Contrast::Op::after);
  std::vector<Contrast::Op> ops;
  ops.reserve(by_name.size());
  for (const auto& [name, op] : by_name) ops.push_back({name, op.before, op.after});
  std::ranges::stable_sort(ops, std::greater(), [](const Contrast::Op& op) {
    return std::abs(op.after.microseconds - op.before.microseconds);
  });
  return ops;
}

std::string ListInputs(const Workload& workload) {
  std::vector<std::string> inputs;
  inputs.reserve(workload.inputs.size());
  for (const WorkloadInput& input : workload.inputs)
    inputs.push_back(absl::StrCat("'", input.key, "' ", input.type.shape.ToString()));
  std::ranges::sort(inputs);
  return inputs.empty() ? "none" : absl::StrJoin(inputs, ", ");
}

std::string DescribeTime(const Comparison& latency) {
  const std::string times =
      absl::StrFormat("a run takes %s, against %s for the baseline", FormatTime(latency.after_us),
                      FormatTime(latency.before_us()));
  const std::string interval = FormatInterval(latency);
  switch (latency.verdict()) {
    case Verdict::kFaster:
      return absl::StrCat("Faster: ", times, ", ", FormatChange(latency), ".");
    case Verdict::kSlower:
      return absl::StrCat("Slower: ", times, ", ", FormatChange(latency), ".");
    case Verdict::kNoDifference:
      return absl::StrCat("No difference: ", times, " (", interval, ").");
    case Verdict::kInconclusive:
      break;
  }
  return absl::StrCat("Inconclusive: the time of a run changes by anything from ", interval,
                      ". Measure for more seconds, or on a quieter machine.");
}

std::string DescribeOutputs(std::optional<double> change) {
  if (!change) return "No outputs could be compared.";
  if (*change == 0) return "The outputs are equal.";
  if (std::isinf(*change)) return "The outputs differ.";
  return absl::StrFormat("The outputs differ by up to %.2g of their largest value.", *change);
}

}  // namespace

std::optional<double> Contrast::OutputChange() const {
  std::optional<double> largest;
  for (const Output& output : outputs) largest = std::max(largest, output.change);
  return largest;
}

std::string Contrast::Summary() const {
  return absl::StrCat(DescribeTime(latency), " ", DescribeOutputs(OutputChange()));
}

// Each side gets two sessions in turn. That shows which outputs are random, and keeps a session
// whose memory lies badly from deciding the verdict.
absl::StatusOr<Contrast> MeasureContrast(const Contestant& before, const Contestant& after,
                                         const Timer& timer, Dialect dialect) {
  Contrast contrast{after.workload.inputs};
  ASSIGN_OR_RETURN(ConfigurationPtr old_run, Prepare(before));
  ASSIGN_OR_RETURN(ConfigurationPtr new_run, Prepare(after));
  ASSIGN_OR_RETURN(contrast.latency, timer(*old_run, *new_run));

  ASSIGN_OR_RETURN(const std::vector<Tensor> new_values, Renew(after, new_run));
  ASSIGN_OR_RETURN(const std::vector<Tensor> old_values, Renew(before, old_run));
  if (contrast.latency.verdict() != Verdict::kInconclusive) {
    ASSIGN_OR_RETURN(const Comparison again, timer(*old_run, *new_run));
    contrast.latency = Combine(contrast.latency, again);
  }
  contrast.warnings = WarningsAbout(contrast.inputs, contrast.latency, dialect);
  if (const std::string inputs = ListInputs(before.workload); inputs != ListInputs(after.workload))
    contrast.warnings.push_back(absl::StrCat("The baseline has other inputs: ", inputs, "."));
  CompareOutputs(before.workload, old_values, after.workload, new_values, contrast);
  // Of the second sessions, since the very first also pays for starting the compiler.
  ASSIGN_OR_RETURN(contrast.before, Examine(*old_run));
  ASSIGN_OR_RETURN(contrast.after, Examine(*new_run));
  contrast.ops = CompareOps(contrast);
  return contrast;
}

absl::StatusOr<Contrast> MeasureContrast(const ContrastRequest& request, const Timer& timer) {
  constexpr char kBaseline[] = "the baseline";
  ASSIGN_OR_RETURN(const Workload after,
                   MakeWorkload(request.model.Clone(), request.choice, request.arguments,
                                request.missing, request.settings));
  const Settings& settings = request.baseline_settings;
  Model baseline = request.baseline.Clone();
  RETURN_IF_ERROR(WithContext(ApplyPins(settings, request.choice.signatures, baseline), kBaseline));
  ASSIGN_OR_RETURN(
      const Workload before,
      WithContext(MakeWorkloadLike(after, std::move(baseline), request.choice, settings.session),
                  kBaseline));
  return MeasureContrast({before, RecipeOf(settings), kBaseline},
                         {after, RecipeOf(request.settings), "the model"}, timer,
                         request.settings.dialect);
}

}  // namespace planish
