// Changes to the text form that leave it well formed, so that they get as far as an op.
#pragma once

#include <random>
#include <string>

namespace planish::fuzz {

// Changes a number, a flag, a dtype or a tensor's shape, or has a constant fed instead.
void MutateIr(std::string& text, std::minstd_rand& random);

}  // namespace planish::fuzz
