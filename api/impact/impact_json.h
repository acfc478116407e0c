// What `impact` found, as JSON. docs/impact.md has the fields.
#pragma once

#include <string>

#include "api/impact/contrast.h"
#include "api/impact/impact.h"
#include "formats/report/json.h"

namespace planish {

// A ConfigProto as text.
std::string ConfigOf(const Impact& impact);

Json ToJson(const Impact& impact, Dialect dialect);
Json ToJson(const Contrast& contrast);

}  // namespace planish
