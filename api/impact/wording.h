// How `impact` puts its figures into words.
#pragma once

#include <string>

#include "api/impact/comparison.h"

namespace planish {

// "48.9 us" or "5.21 ms"
std::string FormatTime(double microseconds);
// "41%" or "2.5%"
std::string FormatShare(double share);
// "-12.0% to +3.1%"
std::string FormatInterval(const Comparison& comparison);
// "-12.0% (-13.2% to -11.5%)", or the verdict in place of a change that was not found.
std::string FormatChange(const Comparison& comparison);
// "1 run" or "2 runs"
std::string CountOf(int64_t count, const char* noun);

}  // namespace planish
