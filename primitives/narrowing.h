// Float32 matmuls and convolutions on dot instructions: quantize, multiply words, and scale back.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "core/precision.h"
#include "primitives/array.h"

namespace planish::prim {

class Builder;

// Each function gives nothing where narrow arithmetic would not pay.
class Narrower {
 public:
  explicit Narrower(Builder& builder) : b_(builder) {}

  // As Builder::MatMul. Each row of the LHS has a scale of its own.
  std::optional<Array> MatMul(const Array& lhs, const Array& rhs, Precision precision);
  // As Builder::Conv. Windows share their elements, so each image has one scale.
  std::optional<Array> Conv(const Array& image, const Array& filter, const Window& window,
                            Precision precision);

 private:
  // value = (code - zero_point) * scale
  struct Quantized {
    // Small integers, or the bits of bfloat16s.
    Array codes;
    std::optional<Array> scale;
    std::optional<Array> zero_point;
  };
  // The RHS, as [..., words, columns] and two of [..., 1, columns].
  struct Columns {
    Array words;
    std::optional<Array> scale;
    std::optional<Array> sums;
  };

  // Each choice along the first `outer_rank` axes has a scale of its own. With a window, an int16
  // scale need only suit each patch.
  Quantized Quantize(const Array& x, int outer_rank, Precision precision,
                     const Window* window = nullptr);
  Quantized ToInt16(const Array& x, DimSpan axes, const Window* window);
  Quantized ToInt8(const Array& x, DimSpan axes);
  const Quantized& QuantizeRows(const Array& x, Precision precision);
  // Pads the axes but the last as asked, and the last to whole words.
  Array ToWords(const Quantized& x, Dims before, Dims after, Precision precision);
  Array RowWords(const Quantized& x, Precision precision);

  Columns EncodeColumns(const Array& weights, int64_t taps, Precision precision);
  Columns QuantizeColumns(const Array& rhs, Precision precision);
  Array Dequantize(Array sums, const Quantized& lhs, const Columns& rhs);

  Builder& b_;
  // Several matmuls often share an LHS, as attention's three do. By the array and its K.
  std::map<std::tuple<Id, int64_t, Precision>, Quantized> rows_;
};

}  // namespace planish::prim
