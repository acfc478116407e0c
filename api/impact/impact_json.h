// What `impact` found, as JSON. docs/impact.md has the fields.
#pragma once

#include <string>

#include "api/impact/impact.h"
#include "formats/report/json.h"

namespace planish {

const char* NameOf(Verdict verdict);

// A ConfigProto as text.
std::string ConfigOf(const Impact& impact);

Json ToJson(const Impact& impact);

}  // namespace planish
