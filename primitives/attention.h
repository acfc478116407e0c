// Follows softmax(mask(Q K')) V through a builder, to leave out work that can't change its result.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/precision.h"
#include "primitives/array.h"

namespace planish::prim {

class Builder;

// Nothing is assumed of a mask. Each run bounds the scores, finds the keys whose probabilities must
// then be exactly 0, and limits both matmuls to the others.
class Attention {
 public:
  explicit Attention(Builder& builder) : b_(builder) {}

  // As the builder's.
  Array MatMul(const Array& lhs, const Array& rhs);
  Array Softmax(const Array& logits);
  // `result` is an elementwise function of the operands, which are not yet broadcast.
  void NoteMap(const Array& result, Opcode opcode, absl::Span<const Array> operands);

 private:
  // An operation that is monotone in the operand at `position`.
  struct Step {
    Opcode opcode;
    std::vector<Array> operands;
    int position;
    Array result;
  };
  // The product of queries and keys, and the steps that have scaled and masked it.
  struct Scores {
    Array queries;
    Array keys;
    Arithmetic arithmetic;
    Array product;
    std::vector<Step> steps;
  };
  struct Probabilities {
    int64_t keys;
    // What they are before the division by each row's sum, unless a mask has followed.
    std::optional<Array> powers;
    // For each row, the count of keys after which all are 0.
    std::optional<Array> visible;
  };

  void NoteScoresStep(const Array& result, Opcode opcode, absl::Span<const Array> operands);
  // The dimensions that the masks broadcast to, if skipping keys may pay.
  std::optional<SymDims> MaskedDims(const Scores& scores) const;
  Array BoundOfProduct(const Scores& scores);
  Array VisibleKeys(const Scores& scores, const SymDims& masked_dims);
  // The logits, if the product had the same value everywhere. They are no larger than the masks.
  Array LogitsAt(const Scores& scores, const Array& value);
  // The logits, of which only the visible need be right.
  Array VisibleLogits(const Scores& scores, const Array& visible);
  Array WeightedSum(const Probabilities& probabilities, const Array& lhs, const Array& values);

  Builder& b_;
  std::map<Id, Scores> scores_;
  std::map<Id, Probabilities> probabilities_;
};

}  // namespace planish::prim
