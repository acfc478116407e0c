#include "api/cli/steps/baseline.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "api/cli/steps/loading.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/tensorflow/config.h"

namespace planish::cli {
namespace {

// Only text counts, since almost any binary message passes for a ConfigProto.
bool IsConfig(const std::string& path) {
  constexpr uintmax_t kMostBytes = 1 << 16;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) ||
      std::filesystem::file_size(path, error) > kMostBytes) {
    return false;
  }
  const absl::StatusOr<std::string> text = ReadFile(path);
  const auto is_text = [](char c) { return !absl::ascii_iscntrl(c) || absl::ascii_isspace(c); };
  return text.ok() && !text->empty() && std::ranges::all_of(*text, is_text) &&
         ParseConfig(*text).ok();
}

}  // namespace

absl::StatusOr<Baseline> ChooseBaseline(const Arguments& arguments, const Model& model) {
  Arguments baseline = arguments;
  std::optional<std::vector<GivenOption>> own = arguments.against_options;
  const bool is_config = IsConfig(arguments.against);
  if (is_config) {
    if (!own) own.emplace();
    own->push_back({FindOption("config"), Config{.path = arguments.against}});
  }
  if (own) {
    std::erase_if(baseline.options,
                  [](const GivenOption& given) { return given.option->SteersOptimizer(); });
    baseline.options.insert(baseline.options.end(), own->begin(), own->end());
    ASSIGN_OR_RETURN(baseline.settings,
                     WithContext(ResolveOptions(baseline.options, Dialect::kCommandLine,
                                                {.expander = arguments.settings.plugins.expander}),
                                 "the baseline"));
  }
  if (!is_config && !arguments.against.empty()) baseline.model = arguments.against;
  // A stream can be read only once.
  if (baseline.model == arguments.model && DescriptorAt(arguments.model))
    return Baseline{model.Clone(), std::move(baseline.settings)};
  ASSIGN_OR_RETURN(LoadedModel loaded, Load(baseline));
  return Baseline{std::move(loaded.model), std::move(baseline.settings)};
}

}  // namespace planish::cli
