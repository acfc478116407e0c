#include "core/option_names.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/status.h"

namespace planish {
namespace {

template <typename T>
using Named = std::pair<absl::string_view, T>;

constexpr Named<OptLevel> kOptLevels[] = {{"L0", OptLevel::kL0}, {"L1", OptLevel::kL1}};
constexpr Named<JitLevel> kJitLevels[] = {{"DEFAULT", JitLevel::kDefault},
                                          {"OFF", JitLevel::kOff},
                                          {"ON_1", JitLevel::kOn1},
                                          {"ON_2", JitLevel::kOn2}};
constexpr Named<TraceLevel> kTraceLevels[] = {{"NO_TRACE", TraceLevel::kNone},
                                              {"SOFTWARE_TRACE", TraceLevel::kSoftware},
                                              {"HARDWARE_TRACE", TraceLevel::kHardware},
                                              {"FULL_TRACE", TraceLevel::kFull}};
constexpr Named<ProfilingMode> kProfilingModes[] = {{"DISABLED", 0},
                                                    {"NAN_PANIC", kNanPanic},
                                                    {"INF_PANIC", kInfPanic},
                                                    {"ANY_PANIC", kAnyPanic},
                                                    {"SCOPE_PANIC", kScopePanic},
                                                    {"OPERATIONS", kProfileOperations},
                                                    {"METHODS", kProfileMethods},
                                                    {"BANDWIDTH", kProfileBandwidth},
                                                    {"ALL", kScopePanic | kProfileTimes}};

template <typename T>
absl::StatusOr<T> Parse(absl::Span<const Named<T>> choices, absl::string_view text) {
  for (const auto& [name, meaning] : choices) {
    if (absl::EqualsIgnoreCase(name, absl::StripAsciiWhitespace(text))) return meaning;
  }
  const auto append_name = [](std::string* out, const Named<T>& choice) {
    absl::StrAppend(out, choice.first);
  };
  return InvalidArgument("is not one of ", absl::StrJoin(choices, "|", append_name));
}

}  // namespace

absl::StatusOr<OptLevel> ParseOptLevel(absl::string_view text) {
  return Parse<OptLevel>(kOptLevels, text);
}

absl::StatusOr<JitLevel> ParseJitLevel(absl::string_view text) {
  return Parse<JitLevel>(kJitLevels, text);
}

absl::StatusOr<Precision> ParsePrecision(absl::string_view text) {
  std::vector<Named<Precision>> choices;
  choices.reserve(kPrecisionNames.size());
  for (const absl::string_view name : kPrecisionNames)
    choices.emplace_back(name, static_cast<Precision>(choices.size()));
  return Parse<Precision>(choices, text);
}

absl::StatusOr<TraceLevel> ParseTraceLevel(absl::string_view text) {
  return Parse<TraceLevel>(kTraceLevels, text);
}

absl::StatusOr<ProfilingMode> ParseProfilingMode(absl::string_view text) {
  ProfilingMode modes = 0;
  for (const absl::string_view word : absl::StrSplit(text, absl::ByAnyChar(",|"))) {
    ASSIGN_OR_RETURN(const ProfilingMode mode, Parse<ProfilingMode>(kProfilingModes, word));
    modes |= mode;
  }
  return modes;
}

absl::string_view NameOf(JitLevel level) {
  return std::ranges::find(kJitLevels, level, &Named<JitLevel>::second)->first;
}

absl::string_view NameOf(TraceLevel level) {
  return std::ranges::find(kTraceLevels, level, &Named<TraceLevel>::second)->first;
}

}  // namespace planish
