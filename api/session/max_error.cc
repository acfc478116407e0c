#include "api/session/max_error.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/model/binding.h"
#include "api/model/interface.h"
#include "api/model/samples.h"
#include "api/options/option.h"
#include "api/session/session.h"
#include "core/free_memory.h"
#include "core/status.h"

namespace planish {
namespace {

absl::StatusOr<std::unique_ptr<Session>> StartFloat32Session(const Model& model,
                                                             SessionOptions options) {
  options.optimizer.precision = Precision::kFloat32;
  options.profiling = 0;
  return Session::Load(model.Clone(), options, MakeDefaultCompiler());
}

absl::Status BindSamples(const Model& model, const Interface& interface,
                         std::vector<Endpoint> outputs, const Samples& samples, Session& session,
                         PrecisionSearch& search) {
  ASSIGN_OR_RETURN(const std::vector<Input> given,
                   ReadSamples(samples, interface, model.module.main));
  ASSIGN_OR_RETURN(const BoundRun all, BindRun(model.module, interface, given, std::move(outputs),
                                               MissingValues::kFail));
  ASSIGN_OR_RETURN(const Callable* callable, session.MakeCallable(all.selection));
  ASSIGN_OR_RETURN(SampleBatches runs, SplitIntoRuns(all, given.size(), callable->feed_types()));
  search.selection = all.selection;
  search.runs = std::move(runs.feeds);
  search.samples_per_run = runs.samples_per_run;
  return absl::OkStatus();
}

std::string OptionToBlame(const Settings& settings) {
  return FindOption(settings.max_error ? "max_error" : "samples")->SpelledIn(settings.dialect);
}

absl::StatusOr<PrecisionSearch> MakeSearch(const Model& model, const Choice& choice,
                                           const Settings& settings) {
  PrecisionSearch search{
      .start_session = [&] { return StartFloat32Session(model, settings.session); },
      .jit_level = settings.session.optimizer.jit_level(),
      .max_error = settings.max_error,
      .compiler = MakeDefaultCompiler()};
  const std::string option = OptionToBlame(settings);
  ASSIGN_OR_RETURN(const Interface interface, WithContext(ChooseInterface(choice, model), option));
  ASSIGN_OR_RETURN(std::vector<Endpoint> outputs,
                   WithContext(interface.Fetches(choice, model.module.main), option));
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   WithContext(search.start_session(), option));
  RETURN_IF_ERROR(WithContext(
      BindSamples(model, interface, std::move(outputs), *settings.samples, *session, search),
      FindOption("samples")->SpelledIn(settings.dialect)));
  return search;
}

}  // namespace

absl::StatusOr<std::optional<PrecisionChoice>> ApplySamples(const Model& model,
                                                            const ModelSource& source,
                                                            const Choice& choice,
                                                            Settings& settings,
                                                            SearchProgress progress) {
  if (!settings.samples) return std::nullopt;
  const std::string option = OptionToBlame(settings);
  if (source.is_compiled)
    return InvalidArgument(option,
                           ": a compiled file runs the precisions that it was compiled with");
  ASSIGN_OR_RETURN(PrecisionSearch search, MakeSearch(model, choice, settings));
  search.progress = std::move(progress);
  ASSIGN_OR_RETURN(PrecisionChoice chosen, WithContext(ChoosePrecisions(search), option));
  chosen.ApplyTo(settings.session.optimizer);
  // The trials' sessions have left many times the weights with malloc.
  ReturnFreeMemory();
  return chosen;
}

}  // namespace planish
