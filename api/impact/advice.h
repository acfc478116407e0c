// What a user should change, from what `impact` measured.
#pragma once

#include <string>
#include <vector>

#include "api/impact/impact.h"

namespace planish {

struct Finding {
  // "options", "precision" or "op"
  const char* kind;
  // Of the time of a run.
  double share = 0;
  // A sentence that says what costs how much, and one that says what to do.
  std::string problem;
  std::string remedy;
  // The option that does it, if one does, by its name in the table of options.
  std::string option;
  std::string value;
};

struct Advice {
  // About the passes and the JIT level: "keep", "change" or "inconclusive".
  const char* verdict;
  // The verdict as a sentence, and another for the time of a run.
  std::string summary;
  std::string timing;
  // At most five, the costliest first.
  std::vector<Finding> findings;
  std::vector<std::string> warnings;
};

Advice Advise(const Impact& impact, Dialect dialect);

}  // namespace planish
