// What `impact` found, as text.
#pragma once

#include <string>

#include "api/impact/contrast.h"
#include "api/impact/impact.h"

namespace planish::cli {

std::string ToText(const Impact& impact);
std::string ToText(const Contrast& contrast);

}  // namespace planish::cli
