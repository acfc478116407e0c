// The part of a model that a user names.
#pragma once

#include <string>
#include <vector>

#include "core/shape.h"

namespace planish {

// What messages tell the user to use.
struct Vocabulary {
  const char* feed = "the feeds";
  const char* fetch = "the fetches";
  const char* signature = "the signature argument";
  const char* inputs = "inputs";
  const char* saved_model = "a path that ends in /";
  const char* shapes = "shapes";
};

// A shape to compile an input for.
struct DeclaredShape {
  std::string input;
  Shape shape;
  // For each axis, the name of its dimension, or nothing. A named one is unknown in `shape`.
  std::vector<std::string> names;
};

struct Choice {
  // Only an export takes more than one.
  std::vector<std::string> signatures;
  // Keys of the signature, or names of tensors.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  Vocabulary words;
};

}  // namespace planish
