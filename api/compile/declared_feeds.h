// The sets of shapes that `compile` generates code for.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/model/choice.h"
#include "core/free_type.h"
#include "formats/planish/container.h"
#include "graph/model.h"

namespace planish {

// A type for each input of a signature, whose dimensions may have names.
struct FeedSet {
  bool has_names() const;
  // A dimension that is unknown is 1.
  std::vector<TensorType> Exact() const;
  // A dimension that is unknown and has no name is 1. Fails on too many names.
  absl::StatusOr<ShapePattern> Pattern() const;

  std::vector<DeclaredType> feeds;
};

// The n-th shapes of every input make the n-th set, and an input with fewer keeps its last. One
// with none takes the shape of an input that the model declares alike, or else its batch. There is
// no set if an input's rank is unknown.
absl::StatusOr<std::vector<FeedSet>> DeclaredFeeds(absl::Span<const DeclaredShape> shapes,
                                                   const EntryPoint& signature);

// The set with names for the first `count` dimensions of each input that are free in the model. All
// inputs share the first, their batch, and those that the model declares alike share all.
FeedSet WithFreeDimensions(FeedSet set, const EntryPoint& signature, int count);

// Fails on a shape that is for no input of any signature.
absl::Status CheckShapesAreForInputs(absl::Span<const DeclaredShape> shapes, const Model& model);

}  // namespace planish
