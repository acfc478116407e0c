#include "tests/random/experiment.h"

#include <algorithm>
#include <cmath>

#include "core/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "graph/text/printer.h"
#include "offline/export.h"
#include "runtime/compare/difference.h"
#include "runtime/session.h"
#include "tests/jit/harness.h"

namespace planish::random_graphs {
namespace {

using Tensors = std::vector<Tensor>;

constexpr int kThreads = 2;
// The rounding error allowed in values that are about 1.
constexpr float kRounding = 1e-4F;

const OptimizerOptions kAsWritten = {.opt_level = OptLevel::kL0};

Selection SelectionOf(const Experiment& experiment) {
  Selection selection;
  for (const auto& [name, value] : experiment.feeds[0]) selection.feeds.push_back(name);
  for (const Fetch& fetch : experiment.fetches) selection.fetches.push_back(fetch.name);
  return selection;
}

// Stops at the first run that fails, which is then the last.
std::vector<absl::StatusOr<Tensors>> RunAll(const Experiment& experiment, Model model,
                                            const OptimizerOptions& options,
                                            const Selection& selection) {
  const bool compiles = options.jit_level() != JitLevel::kOff;
  const auto session = Session::Load(
      std::move(model), {options, kThreads},
      compiles ? MakeCheckedCompiler(experiment.target) : nullptr,
      options.opt_level == OptLevel::kL0 ? PipelineExtensions() : experiment.extensions);
  if (!session.ok()) return {session.status()};
  std::vector<absl::StatusOr<Tensors>> results;
  for (const Feeds& feeds : experiment.feeds) {
    if (!results.emplace_back((*session)->Run(feeds, selection.fetches)).ok()) break;
  }
  return results;
}

absl::StatusOr<Model> ExportAndRead(const Experiment& experiment, Model model) {
  ASSIGN_OR_RETURN(ExportedModel exported,
                   ExportModel(std::move(model), {.selection = SelectionOf(experiment)},
                               experiment.options, experiment.extensions));
  if (!exported.report.converged) return Internal("the passes do not converge");
  ASSIGN_OR_RETURN(std::string bytes, SerializeGraphDef(exported.model.module, Encoding::kBinary));
  ASSIGN_OR_RETURN(exported.model.module,
                   ParseGraphDef(std::move(bytes), *exported.model.module.ops));
  return std::move(exported.model);
}

absl::StatusOr<Model> ExportTwice(const Experiment& experiment) {
  ASSIGN_OR_RETURN(Model once, ExportAndRead(experiment, experiment.model.Clone()));
  ASSIGN_OR_RETURN(const Model twice, ExportAndRead(experiment, once.Clone()));
  const auto bytes_of = [](const Model& model) {
    return SerializeGraphDef(model.module, Encoding::kBinary);
  };
  if (bytes_of(once) == bytes_of(twice)) return once;
  return Internal("optimizing again turns\n", PrintModule(once.module, {.max_elements = 8}),
                  "into\n", PrintModule(twice.module, {.max_elements = 8}));
}

// Exact sums may still differ in the sign of a zero.
bool IsClose(const Tensor& expected, const Tensor& actual, float tolerance) {
  return expected.type() == actual.type() &&
         std::ranges::equal(expected.values<float>(), actual.values<float>(),
                            [&](float a, float b) {
                              return a == b || std::abs(a - b) <= tolerance * (1 + std::abs(a));
                            });
}

}  // namespace

std::optional<std::string> FindMismatch(const Experiment& experiment) {
  const Selection selection = SelectionOf(experiment);
  const auto expected = RunAll(experiment, experiment.model.Clone(), kAsWritten, selection);
  if (!expected[0].ok()) return std::nullopt;
  absl::StatusOr<Model> model =
      experiment.exports ? ExportTwice(experiment) : experiment.model.Clone();
  if (!model.ok()) return model.status().ToString();
  const auto actual = RunAll(experiment, *std::move(model),
                             experiment.exports ? kAsWritten : experiment.options, selection);
  for (size_t run = 0; run < expected.size() && expected[run].ok(); ++run) {
    if (!actual[run].ok()) return absl::StrCat("run ", run, ": ", actual[run].status().ToString());
    for (size_t i = 0; i < experiment.fetches.size(); ++i) {
      const Tensor& wanted = (*expected[run])[i];
      const Tensor& given = (*actual[run])[i];
      const Difference difference = Compare(wanted, given);
      const Fetch& fetch = experiment.fetches[i];
      if (difference.has_same_bits) continue;
      if (!experiment.options.strict_math && IsClose(wanted, given, fetch.is_exact ? 0 : kRounding))
        continue;
      return absl::StrCat("run ", run, ", ", fetch.name, ": ", Describe(difference, wanted, given));
    }
  }
  return std::nullopt;
}

absl::StatusOr<Tensors> ReferenceValues(const Experiment& experiment,
                                        std::vector<std::string> tensors) {
  return RunAll(experiment, experiment.model.Clone(), kAsWritten, {.fetches = std::move(tensors)})
      .back();
}

}  // namespace planish::random_graphs
