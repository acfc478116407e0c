#include "api/compile/compile.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "api/compile/rehearsal.h"
#include "api/export/exporting.h"
#include "api/report/precision_json.h"
#include "api/report/tensor_json.h"
#include "api/session/max_error.h"
#include "core/file.h"
#include "core/host/cpu.h"
#include "core/status.h"
#include "formats/planish/packed_model.h"
#include "jit/aot/recorder.h"
#include "runtime/session.h"

namespace planish {
namespace {

Precision Narrowest(const OptimizerOptions& options) {
  Precision narrowest = options.precision;
  for (const auto& [layer, own] : options.layers) narrowest = std::max(narrowest, own.precision);
  return narrowest;
}

std::vector<jit::NamedTarget> ChooseTargets(const std::vector<std::string>& names,
                                            const OptimizerOptions& options) {
  if (names.empty()) return {jit::DefaultTarget(Narrowest(options))};
  std::vector<jit::NamedTarget> targets = jit::NamedTargets();
  std::erase_if(targets, [&](const jit::NamedTarget& target) {
    return std::ranges::count(names, target.name) == 0;
  });
  return targets;
}

absl::StatusOr<Container> OptimizeAndPack(Model model, const CompileRequest& request,
                                          const Settings& settings) {
  const OptimizerOptions& options = settings.session.optimizer;
  ASSIGN_OR_RETURN(const ExportRequest kept,
                   MakeRequest(request.choice, ModelFormat::kSavedModel, model));
  ASSIGN_OR_RETURN(
      ExportedModel exported,
      ExportModel(std::move(model), kept, options, settings.plugins.AddedTo(request.pass_watcher)));
  // Without its time, so that two runs write the same bytes.
  if (options.runs_further_passes()) exported.model.ahead_of_time_ms = 0;
  ASSIGN_OR_RETURN(const Model optimized, std::move(exported).ToModel());
  return PackModel(optimized);
}

// They have run by then, and no session that opens the file knows them.
void ForgetCustomPasses(Settings& settings) {
  OptimizerOptions& options = settings.session.optimizer;
  for (const Pass& pass : std::exchange(settings.plugins.passes, {})) {
    for (auto* names : {&options.pass_order, &options.enabled_passes, &options.disabled_passes})
      std::erase(*names, pass.name);
  }
}

absl::StatusOr<Container> Compile(Model original, const CompileRequest& request, Settings settings,
                                  CompileReport& report) {
  const SessionOptions& options = settings.session;
  const OpRegistry& ops = *original.module.ops;
  ASSIGN_OR_RETURN(Container container, OptimizeAndPack(std::move(original), request, settings));
  ForgetCustomPasses(settings);
  ASSIGN_OR_RETURN(Model model, UnpackModel(container, ops, ""));
  // The export renames layers, so the search is on the model that the file holds. Its signatures
  // are the feeds and fetches that were chosen.
  const Choice whole{.signatures = request.choice.signatures, .words = request.choice.words};
  ASSIGN_OR_RETURN(report.precisions,
                   ApplySamples(model, {}, whole, settings, request.search_progress));
  auto owned = std::make_unique<jit::Recorder>(
      container, ChooseTargets(request.targets, options.optimizer), request.prepack);
  jit::Recorder& recorder = *owned;
  ASSIGN_OR_RETURN(
      const std::unique_ptr<Session> session,
      Session::Load(std::move(model), options, std::move(owned), request.pass_watcher));
  session->WatchClusters(request.cluster_watcher);
  RETURN_IF_ERROR(Rehearse(request, whole, *session, recorder, report));
  ThreadPool pool(AvailableThreads());
  RETURN_IF_ERROR(recorder.AddCodeTo(container, options.optimizer, pool));
  container.shapes = report.shapes;
  report.clusters = recorder.clusters();
  for (const CodeSection& section : container.code) report.targets.push_back(section.target);
  return container;
}

}  // namespace

absl::StatusOr<CompileReport> CompileToFile(LoadedModel loaded, const std::string& name,
                                            const CompileRequest& request, const Settings& settings,
                                            const Destination& destination) {
  for (const std::string& target : request.targets) RETURN_IF_ERROR(jit::CheckTargetName(target));
  RETURN_IF_ERROR(
      destination.CheckExport(loaded, ModelFormat::kContainer, KeepsAll(request.choice, settings)));
  CompileReport report;
  ASSIGN_OR_RETURN(const Container container,
                   WithContext(Compile(std::move(loaded.model), request, settings, report), name));
  ASSIGN_OR_RETURN(const std::string bytes,
                   WithContext(SerializeContainer(container), destination.path));
  RETURN_IF_ERROR(WriteFile(destination.path, bytes));
  report.bytes = std::ssize(bytes);
  return report;
}

Json ToJson(const CompileReport& report) {
  std::vector<Json> gaps;
  gaps.reserve(report.gaps.size());
  for (const auto& [signature, reason] : report.gaps)
    gaps.push_back(Json::Object({{"signature", signature}, {"reason", reason}}));
  return Json::Object({{"bytes", report.bytes},
                       {"targets", Json::ArrayOf(report.targets)},
                       {"compiled_clusters", report.clusters},
                       {"shapes", DescribeCompiledShapes(report.shapes)},
                       {"no_code_for", Json::Array(gaps)},
                       {"precisions", DescribePrecisions(report.precisions)}});
}

}  // namespace planish
