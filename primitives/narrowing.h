// Float32 matmuls and convolutions on dot instructions: quantize, multiply words, and scale back.
// Embedding tables are narrowed too.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/precision.h"
#include "primitives/array.h"

namespace planish::prim {

class Builder;

// Each function gives nothing where narrow arithmetic would not pay.
class Narrower {
 public:
  explicit Narrower(Builder& builder) : b_(builder) {}

  // As Builder::MatMul. Each row of the LHS has a scale of its own.
  std::optional<Array> MatMul(const Array& lhs, const Array& rhs, const Arithmetic& arithmetic,
                              TermLimits limits);
  // As Builder::Conv. Windows share their elements, so each image has one scale.
  std::optional<Array> Conv(const Array& image, const Array& filter, const Window& window,
                            const Arithmetic& arithmetic);
  // The rows of an embedding table at `indices`, which are in range. Each has a scale of its own.
  std::optional<Array> Rows(const Array& table, const Array& indices, Precision precision);

  // Erf or erfc of what an int8 layer gave, as in GELU. They would take a third as long as the
  // layer, to be a hundred times as accurate as their operand.
  std::optional<Array> ErrorFunction(Opcode opcode, const Array& x);

  // `result` is `powers`, which are at most 1, over their `sums` along the last axis.
  void NoteSoftmax(const Array& result, const Array& powers, const Array& sums) {
    softmaxes_[result.id] = {powers, sums};
  }

 private:
  // value = (code - zero_point) * scale
  struct Quantized {
    // Small integers, or the bits of bfloat16s.
    Array codes;
    std::optional<Array> scale;
    std::optional<Array> zero_point;
  };
  // The RHS, as [..., words, columns] and three of [..., 1, columns].
  struct Columns {
    Array words;
    std::optional<Array> scale;
    std::optional<Array> sums;
    std::optional<Array> bias;
  };
  struct Softmax {
    Array powers;
    Array sums;
  };
  struct QuantizedRows {
    int64_t k;
    Precision precision;
    Calibration calibration;
    Quantized rows;
  };

  // Each choice along the first `outer_rank` axes has a scale of its own. With a window, an int16
  // scale need only suit each patch.
  Quantized Quantize(const Array& x, int outer_rank, Precision precision,
                     const Window* window = nullptr);
  Quantized ToInt16(const Array& x, DimSpan axes, const Window* window);
  Quantized ToInt8(const Array& x, DimSpan axes);
  Quantized ToInt16(const Softmax& softmax);
  Quantized QuantizeRows(const Array& x, Precision precision, const Calibration& calibration = {});
  // Pads the axes but the last as asked, and the last to whole words.
  Array ToWords(const Quantized& x, Dims before, Dims after, Precision precision);
  Array RowWords(const Quantized& x, Precision precision);

  // `is_centered` says whether the LHS has had the calibration's means subtracted.
  Columns EncodeColumns(const Array& weights, int64_t taps, Precision precision,
                        const Calibration& calibration, bool is_centered);
  Columns QuantizeColumns(const Array& rhs, Precision precision);
  Array Dequantize(Array sums, const Quantized& lhs, const Columns& rhs);
  bool FollowsInt8Layer(Id id, int depth = 10) const;

  Builder& b_;
  // Several matmuls often share an LHS, as attention's three do.
  std::multimap<Id, QuantizedRows> rows_;
  std::map<Id, Softmax> softmaxes_;
  std::set<Id> int8_sums_;
};

}  // namespace planish::prim
