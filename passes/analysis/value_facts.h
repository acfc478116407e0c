// What can be proved of a value beyond its type: its elements, or the items of the list that it is.
#pragma once

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/tensor.h"
#include "graph/node.h"

namespace planish {

// What is known of a list's items, or of a TensorArray's from the writes behind one flow.
struct ItemFacts {
  // The element shape that it was made with, if exactly that is known.
  std::optional<Shape> declared;
  // What holds for each item that has been set. Nothing if none has.
  std::optional<Shape> stored;
  int64_t length = kUnknownDim;
  bool grows_on_write = false;
  // The node that made the TensorArray. A flow tells nothing about any other.
  const Node* array = nullptr;

  bool operator==(const ItemFacts& other) const = default;
};

struct ValueFacts {
  // What holds for a value that is one or the other.
  ValueFacts CommonWith(const ValueFacts& other) const;

  bool operator==(const ValueFacts& other) const = default;

  TensorType type;
  // Has no value if the elements are unknown.
  Tensor value;
  std::optional<ItemFacts> items;
};

using FactList = std::vector<ValueFacts>;

// The shape that a list op's `element_shape` input spells, if it is valid.
std::optional<Shape> SpelledShape(const Tensor& tensor);

// For a list or TensorArray op, adds to `outputs` what follows from `inputs`.
void InferItemFacts(const Node& node, const FactList& inputs, FactList& outputs);

}  // namespace planish
