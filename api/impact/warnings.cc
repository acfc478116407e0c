#include "api/impact/warnings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/impact/wording.h"
#include "api/options/option.h"

namespace planish {

bool HasGuessedLength(const std::vector<WorkloadInput>& inputs) {
  return std::ranges::any_of(inputs, [](const WorkloadInput& input) {
    return !input.guessed_axes.empty() && input.guessed_axes.back() > 0;
  });
}

std::string WarnOfGuesses(const std::vector<WorkloadInput>& inputs, Dialect dialect) {
  std::vector<std::string> guessed;
  for (const WorkloadInput& input : inputs) {
    if (!input.guessed_axes.empty())
      guessed.push_back(absl::StrCat("'", input.key, "' is ", input.type.shape.ToString()));
  }
  if (guessed.empty()) return "";
  return absl::StrCat(
      "Free sizes were set to 1, so ", absl::StrJoin(guessed, ", "), ". ",
      HasGuessedLength(inputs) ? "For text that is one token, and for an image one pixel. " : "",
      "Give real sizes with ", FindOption("shape")->SpelledIn(dialect), ", or real inputs.");
}

std::vector<std::string> WarningsAbout(const std::vector<WorkloadInput>& inputs,
                                       const Comparison& headline, Dialect dialect) {
  constexpr double kBusyShare = 0.2;
  std::vector<std::string> warnings = {WarnOfGuesses(inputs, dialect)};
  std::erase(warnings, "");
  if (headline.wait_share > kBusyShare) {
    warnings.push_back(absl::StrCat("The machine is busy: the runs waited for a CPU ",
                                    FormatShare(headline.wait_share),
                                    " of the time. An idle one may give other figures."));
  }
  return warnings;
}

}  // namespace planish
