// What casts doubt on a measurement.
#pragma once

#include <string>
#include <vector>

#include "api/impact/comparison.h"
#include "api/impact/workload.h"

namespace planish {

// Whether a size other than a batch's was guessed, which makes a run unlike any real one.
bool HasGuessedLength(const std::vector<WorkloadInput>& inputs);

// Says which sizes were guessed, and how to give them. Empty if none were.
std::string WarnOfGuesses(const std::vector<WorkloadInput>& inputs, Dialect dialect);

// Of guessed sizes, and of a machine that was busy during the headline's comparison.
std::vector<std::string> WarningsAbout(const std::vector<WorkloadInput>& inputs,
                                       const Comparison& headline, Dialect dialect);

}  // namespace planish
