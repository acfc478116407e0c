// The sets of shapes that `compile` generates code for.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "core/free_type.h"
#include "graph/model.h"

namespace planish::cli {

// A type for each input of a signature, whose dimensions may have names.
struct FeedSet {
  struct Feed {
    TensorType type;
    // As DeclaredShape's.
    std::vector<std::string> names;
  };

  bool has_names() const;
  // A dimension that is unknown is 1.
  std::vector<TensorType> Exact() const;
  // A dimension that is unknown and has no name is 1. Fails on too many names.
  absl::StatusOr<ShapePattern> Pattern() const;

  std::vector<Feed> feeds;
};

// The n-th --shape of every input make the n-th set, and an input with fewer keeps its last. One
// with none takes the shape of an input that the model declares alike, or else its batch. There is
// no set if an input's rank is unknown.
absl::StatusOr<std::vector<FeedSet>> DeclaredFeeds(const Arguments& arguments,
                                                   const EntryPoint& signature);

// The set with names for the first `count` dimensions of each input that are free in the model. All
// inputs share the first, their batch, and those that the model declares alike share all.
FeedSet WithFreeDimensions(FeedSet set, const EntryPoint& signature, int count);

// Fails on a --shape that is for no input of any signature.
absl::Status CheckShapesAreForInputs(const Arguments& arguments, const Model& model);

}  // namespace planish::cli
