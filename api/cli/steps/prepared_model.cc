#include "api/cli/steps/prepared_model.h"

#include <utility>

#include "api/cli/output/precision_report.h"
#include "api/cli/output/report.h"
#include "api/cli/output/watchers.h"
#include "api/cli/steps/chosen_run.h"
#include "api/session/max_error.h"
#include "api/session/session.h"
#include "core/file.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "formats/report/drawing.h"

namespace planish::cli {

absl::StatusOr<std::vector<Tensor>> PreparedModel::Run() {
  const Cancellation deadline = std::exchange(first_deadline, std::nullopt)
                                    .value_or(Cancellation(session->timeout_seconds()));
  absl::StatusOr<std::vector<Tensor>> results =
      Cancellable(deadline, [&] { return callable->Run(feeds, {trace_level, &trace}); });
  if (!results.ok()) return Explain(results.status());
  return results;
}

absl::Status PreparedModel::Explain(const absl::Status& error) const {
  if (!absl::IsFailedPrecondition(error) || !lacks_setup) return WithContext(error, path);
  return FailedPrecondition(
      path, ": ", error.message(),
      "\nGive variables their values with --checkpoint, or run an initializer with --init.");
}

namespace {

absl::StatusOr<PreparedModel> LoadAndCompile(const Arguments& arguments, MissingValues missing) {
  Settings settings = arguments.settings;
  ASSIGN_OR_RETURN(Watchers watchers, MakeWatchers(arguments));
  ASSIGN_OR_RETURN(ChosenRun chosen, ChooseRun(arguments, missing));
  const bool writes_trace = !arguments.chrome_trace.empty() || !arguments.run_metadata.empty();
  PreparedModel model{.path = arguments.model,
                      .trace_level = arguments.trace_level.value_or(
                          writes_trace ? TraceLevel::kSoftware : TraceLevel::kNone),
                      .lacks_setup = chosen.loaded.model.setup.empty(),
                      .outputs = chosen.bound.outputs,
                      .load_ms = chosen.load_ms};

  auto precisions = ApplySamples(chosen.loaded.model, chosen.loaded.source, arguments, settings,
                                 ShowSearchProgress);
  RETURN_IF_ERROR(model.Explain(precisions.status()));
  model.precisions = *std::move(precisions);

  const Stopwatch restoring;
  const auto start = [&] {
    return StartSession(std::move(chosen.loaded.model), chosen.loaded.source, settings,
                        std::move(watchers.passes));
  };
  absl::StatusOr<std::unique_ptr<Session>> session =
      settings.timeout_seconds ? start()
                               : Cancellable(Cancellation(settings.session.timeout_seconds), start);
  RETURN_IF_ERROR(model.Explain(session.status()));
  model.session = *std::move(session);
  model.session->WatchClusters(std::move(watchers.clusters));
  model.load_ms += restoring.milliseconds();
  model.load_peak_bytes = PeakBytes();

  const Stopwatch optimizing;
  const absl::StatusOr<Callable*> callable = model.session->MakeCallable(chosen.bound.selection);
  RETURN_IF_ERROR(model.Explain(callable.status()));
  model.callable = *callable;
  model.prepare_ms = optimizing.milliseconds();

  ASSIGN_OR_RETURN(model.feeds,
                   chosen.bound.FitFeeds(model.callable->feed_types(), arguments.words.inputs));
  const Stopwatch compiling;
  const auto planned = model.callable->Prepare(TypesOf(model.feeds));
  RETURN_IF_ERROR(model.Explain(planned.status()));
  model.prepare_ms += compiling.milliseconds();
  if (!arguments.dot_file.empty()) {
    RETURN_IF_ERROR(WriteFile(arguments.dot_file, Drawing(**planned).ToDot()));
  }
  return model;
}

}  // namespace

absl::StatusOr<PreparedModel> PrepareModel(const Arguments& arguments, MissingValues missing) {
  const std::optional<double> timeout_seconds = arguments.settings.timeout_seconds;
  // A config's timeout is for initializers and runs alone, since no retry could finish compiling.
  if (!timeout_seconds) return LoadAndCompile(arguments, missing);
  const Cancellation deadline(timeout_seconds);
  absl::StatusOr<PreparedModel> model =
      Cancellable(deadline, [&] { return LoadAndCompile(arguments, missing); });
  if (model.ok()) model->first_deadline = deadline;
  if (!absl::IsDeadlineExceeded(model.status())) return model;
  return WithContext(model.status(), arguments.model, ": loading, initializing and compiling");
}

}  // namespace planish::cli
