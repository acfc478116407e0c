// The changes of options that `impact` tries. None alters what a model means.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/impact/configuration.h"

namespace planish {

struct Change {
  // What costs the time that the change may save, as the subject of a sentence.
  std::string cause;
  // The option's name in the table of options, and its value. Without one, the change is to leave
  // out the options that switch passes off.
  std::string option;
  std::string value;
  std::function<void(Recipe&)> apply;
};

Change DisablePass(const std::string& pass);
Change SetJitLevel(JitLevel from, JitLevel to);
Change RunAsWritten();
Change RunDefaultPasses();
// Lets in the largest fold that the log has as over the cap. Nothing if it has none.
std::optional<Change> RaiseFoldCap(const Configuration::Log& log);

}  // namespace planish
