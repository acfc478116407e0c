#include "api/cli/steps/prepared_model.h"

#include <utility>

#include "api/cli/flags/options.h"
#include "api/cli/output/pass_watcher.h"
#include "api/cli/output/report.h"
#include "api/cli/steps/chosen_run.h"
#include "api/model/interface.h"
#include "api/session/session.h"
#include "core/file.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "formats/foreign.h"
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
  std::string advice;
  if (absl::IsUnimplemented(error) && session != nullptr) {
    advice = ExplainForeignOps(session->module());
  } else if (absl::IsFailedPrecondition(error) && lacks_setup) {
    advice = "Give variables their values with --checkpoint, or run an initializer with --init.";
  }
  if (advice.empty()) return WithContext(error, path);
  return {error.code(), absl::StrCat(path, ": ", error.message(), "\n", advice)};
}

namespace {

absl::StatusOr<PreparedModel> LoadAndCompile(const Arguments& arguments,
                                             const SessionOptions& options, MissingValues missing) {
  ASSIGN_OR_RETURN(PipelineExtensions watching, WatchPasses(arguments));
  ASSIGN_OR_RETURN(ChosenRun chosen, ChooseRun(arguments, missing));
  const bool writes_trace = !arguments.chrome_trace.empty() || !arguments.run_metadata.empty();
  PreparedModel model{.path = arguments.model,
                      .trace_level = arguments.trace_level.value_or(
                          writes_trace ? TraceLevel::kSoftware : TraceLevel::kNone),
                      .lacks_setup = chosen.loaded.model.setup.empty(),
                      .fetches = chosen.fetches,
                      .load_ms = chosen.load_ms};

  const Stopwatch restoring;
  const auto start = [&] {
    return StartSession(std::move(chosen.loaded.model), chosen.loaded.source, options,
                        std::move(watching));
  };
  absl::StatusOr<std::unique_ptr<Session>> session =
      arguments.timeout_seconds ? start()
                                : Cancellable(Cancellation(options.timeout_seconds), start);
  RETURN_IF_ERROR(model.Explain(session.status()));
  model.session = *std::move(session);
  if (!arguments.cache.empty()) {
    model.session->UseCache(
        {arguments.cache, arguments.max_cache_bytes.value_or(CacheFolder::kDefaultMaxBytes)});
  }
  model.load_ms += restoring.milliseconds();
  model.load_peak_bytes = PeakBytes();

  const Stopwatch optimizing;
  const absl::StatusOr<Callable*> callable = model.session->MakeCallable(chosen.selection);
  RETURN_IF_ERROR(model.Explain(callable.status()));
  model.callable = *callable;
  model.prepare_ms = optimizing.milliseconds();

  ASSIGN_OR_RETURN(model.feeds, chosen.FitFeeds(model.callable->feed_types()));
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
  ASSIGN_OR_RETURN(const SessionOptions options, ResolveOptions(arguments));
  // A config's timeout is for initializers and runs alone, since no retry could finish compiling.
  if (!arguments.timeout_seconds) return LoadAndCompile(arguments, options, missing);
  const Cancellation deadline(arguments.timeout_seconds);
  absl::StatusOr<PreparedModel> model =
      Cancellable(deadline, [&] { return LoadAndCompile(arguments, options, missing); });
  if (model.ok()) model->first_deadline = deadline;
  if (!absl::IsDeadlineExceeded(model.status())) return model;
  return WithContext(model.status(), arguments.model, ": loading, initializing and compiling");
}

}  // namespace planish::cli
