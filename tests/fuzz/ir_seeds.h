// Small graphs in the text form that between them have nearly every op.
#pragma once

#include <string>
#include <vector>

namespace planish::fuzz {

std::vector<std::string> SeedsFromOpCases();

}  // namespace planish::fuzz
