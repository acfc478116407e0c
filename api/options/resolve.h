// From the options that a user gave to the settings that they add up to.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "api/options/option.h"
#include "api/options/settings.h"

namespace planish {

struct GivenOption {
  const Option* option;
  OptionValue value;
};

// Whether the option takes this value, whatever the other options are. It reads no file, and an
// error does not name the option.
absl::Status CheckValue(const GivenOption& given);

// The order of different options does not matter. If one is given twice, its lists are joined, and
// any other value is replaced. An error begins with the option, as `dialect` spells it.
absl::StatusOr<Settings> ResolveOptions(std::vector<GivenOption> given, Dialect dialect,
                                        Plugins plugins = {});

}  // namespace planish
