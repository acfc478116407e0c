#include "api/options/resolve.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "passes/pass_choice.h"

namespace planish {
namespace {

// As in TensorFlow, a value that is no count of threads is ignored.
int ThreadsFromEnvironment() {
  const char* text = std::getenv("TF_NUM_INTRAOP_THREADS");
  int threads = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &threads)) return 0;
  return std::clamp(threads, 0, Settings::kMaxThreads);
}

std::vector<std::string> SplitAtCommas(const std::vector<std::string>& texts) {
  std::vector<std::string> words;
  for (const std::string& text : texts) {
    for (const absl::string_view word : absl::StrSplit(text, ',')) words.emplace_back(word);
  }
  return words;
}

absl::Status Apply(const GivenOption& given, Settings& settings) {
  const auto& [option, value] = given;
  if (option->type == OptionType::kSwitch && !std::get<bool>(value)) return absl::OkStatus();
  if (option->type == OptionType::kBytes && std::get<int64_t>(value) < 0)
    return InvalidArgument(std::get<int64_t>(value), " is not a size in bytes");
  if (option->type == OptionType::kWords)
    return option->set(SplitAtCommas(std::get<std::vector<std::string>>(value)), settings);
  return option->set(value, settings);
}

absl::Status CheckPassesCanRun(const Settings& settings) {
  const OptimizerOptions& options = settings.session.optimizer;
  return ChoosePasses(BuiltinPasses(options), options, &settings.plugins.passes, Purpose::kSession)
      .status();
}

// No setter can tell whether another option was given.
absl::Status CheckCombination(const std::vector<GivenOption>& given, const Settings& settings) {
  const auto has = [&](absl::string_view name) {
    return std::ranges::count(given, FindOption(name), &GivenOption::option) > 0;
  };
  const auto spelled = [&](absl::string_view name) {
    return FindOption(name)->SpelledIn(settings.dialect);
  };
  if (has("max_error") && has("precision")) {
    return InvalidArgument(spelled("max_error"), ": it chooses the precisions, so leave out ",
                           spelled("precision"));
  }
  if (has("max_error") && !has("samples"))
    return InvalidArgument(spelled("max_error"), ": it needs ", spelled("samples"),
                           " to measure on");
  if (has("samples") && !has("max_error") &&
      settings.session.optimizer.precision != Precision::kInt8)
    return InvalidArgument(spelled("samples"), ": they are only for ", spelled("max_error"),
                           " and for int8");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckValue(const GivenOption& given) {
  if (given.option->type == OptionType::kConfig) return absl::OkStatus();
  Settings unused;
  return Apply(given, unused);
}

absl::StatusOr<Settings> ResolveOptions(std::vector<GivenOption> given, Dialect dialect,
                                        Plugins plugins) {
  std::ranges::stable_sort(given, {}, &GivenOption::option);
  Settings settings{.dialect = dialect, .plugins = std::move(plugins)};
  if (!settings.plugins.passes.empty()) RETURN_IF_ERROR(CheckPassesCanRun(settings));
  for (const GivenOption& each : given) {
    absl::Status status = Apply(each, settings);
    // Checking after each option blames the one that contradicts those before it.
    if (status.ok()) status = CheckPassesCanRun(settings);
    const auto* config = std::get_if<Config>(&each.value);
    const bool names_its_file = config != nullptr && !config->path.empty();
    RETURN_IF_ERROR(names_its_file ? status : WithContext(status, each.option->SpelledIn(dialect)));
  }
  RETURN_IF_ERROR(CheckCombination(given, settings));
  int& threads = settings.session.threads;
  if (threads == 0) threads = ThreadsFromEnvironment();
  // Only a config can have asked for so many, and only now is it known that nothing overrides it.
  if (threads > Settings::kMaxThreads) {
    return InvalidArgument(FindOption("config")->SpelledIn(dialect), ": it asks for ", threads,
                           " threads, but ", Settings::kMaxThreads, " is the most");
  }
  return settings;
}

}  // namespace planish
