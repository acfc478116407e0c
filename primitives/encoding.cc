#include "primitives/encoding.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/cancellation.h"
#include "core/status.h"
#include "primitives/narrow_floats.h"

namespace planish::prim {
namespace {

// The largest 2-norm of an int16 column. Rounding adds up to sqrt(k) / 2 to a norm.
double Int16ColumnNorm(int64_t k) {
  const double rounding = std::sqrt(static_cast<double>(k)) / 2;
  return INT32_MAX / (INT16_MAX + rounding) - rounding - 1;
}

// One [taps * channels, columns] matrix of the batch.
class MatrixEncoder {
 public:
  MatrixEncoder(const float* weights, const Encode& encode)
      : weights_(weights), encode_(encode), k_(encode.taps * encode.channels) {}

  void WriteScales(float* scales) const {
    std::vector<float> largest(encode_.columns);
    std::vector<double> squares(encode_.columns);
    for (int64_t step = 0; step < k_; ++step) {
      const float* row = Row(step);
      for (int64_t i = 0; i < encode_.columns; ++i) {
        largest[i] = std::max(largest[i], std::abs(row[i]));
        squares[i] += static_cast<double>(row[i]) * row[i];
      }
    }
    for (int64_t i = 0; i < encode_.columns; ++i) {
      const double norm = std::sqrt(squares[i]);
      const double scale = encode_.precision == Precision::kInt8
                               ? largest[i] / double{INT8_MAX}
                               : std::max(largest[i] / kInt16RowNorm, norm / Int16ColumnNorm(k_));
      // An infinite weight has no code, so it shows in every result of its column.
      scales[i] = std::isfinite(norm)
                      ? std::max(static_cast<float>(scale), std::numeric_limits<float>::min())
                      : std::numeric_limits<float>::quiet_NaN();
    }
  }

  void WriteSums(int32_t* sums) const {
    ForEachRowOfCodes([&](int64_t /*step*/, const std::vector<int32_t>& codes) {
      for (int64_t i = 0; i < encode_.columns; ++i) sums[i] += codes[i];
    });
  }

  void WriteWords(uint32_t* words) const {
    const int64_t group = ElementsInWord(encode_.precision);
    const int64_t bits = 32 / group;
    const uint32_t mask = (1U << bits) - 1;
    ForEachRowOfCodes([&](int64_t step, const std::vector<int32_t>& codes) {
      const int64_t channel = step % encode_.channels;
      const int64_t word =
          step / encode_.channels * CeilDiv(encode_.channels, group) + channel / group;
      const auto shift = static_cast<uint32_t>(channel % group * bits);
      uint32_t* row = words + word * encode_.columns;
      for (int64_t i = 0, end = encode_.columns; i < end; ++i) row[i] |= (codes[i] & mask) << shift;
    });
  }

 private:
  const float* Row(int64_t step) const {
    poller_.Advance(encode_.columns);
    return weights_ + step * encode_.columns;
  }

  void ForEachRowOfCodes(
      absl::FunctionRef<void(int64_t step, const std::vector<int32_t>&)> take) const {
    const bool is_scaled = encode_.precision != Precision::kBFloat16;
    std::vector<float> inverses(encode_.columns);
    if (is_scaled) WriteScales(inverses.data());
    for (float& scale : inverses) scale = 1 / scale;
    std::vector<int32_t> codes(encode_.columns);
    for (int64_t step = 0; step < k_; ++step) {
      const float* row = Row(step);
      for (int64_t i = 0; i < encode_.columns; ++i) {
        const float scaled = row[i] * inverses[i];
        codes[i] = is_scaled ? static_cast<int32_t>(std::rint(std::isnan(scaled) ? 0 : scaled))
                             : BFloat16(row[i]).bits;
      }
      take(step, codes);
    }
  }

  const float* const weights_;
  const Encode& encode_;
  const int64_t k_;
  mutable Poller poller_;
};

}  // namespace

TensorType EncodedType(const Encode& encode) {
  const auto [precision, part, batch, taps, channels, columns] = encode;
  const int64_t rows = part == Encode::Part::kWords
                           ? Product({taps, CeilDiv(channels, ElementsInWord(precision))})
                           : 1;
  return {part == Encode::Part::kScales ? DType::kFloat32 : DType::kInt32, {batch, rows, columns}};
}

absl::StatusOr<Tensor> EncodeWeights(const Tensor& weights, const Encode& encode) {
  const TensorType type = EncodedType(encode);
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(type.dtype, type.shape));
  std::fill_n(result.mutable_raw(), result.byte_size(), std::byte{0});
  for (int64_t matrix = 0; matrix < encode.batch; ++matrix) {
    const MatrixEncoder encoder(weights.data<float>() + matrix * (weights.size() / encode.batch),
                                encode);
    const int64_t start = matrix * (result.size() / encode.batch);
    switch (encode.part) {
      case Encode::Part::kWords:
        encoder.WriteWords(result.mutable_data<uint32_t>() + start);
        break;
      case Encode::Part::kScales:
        encoder.WriteScales(result.mutable_data<float>() + start);
        break;
      case Encode::Part::kSums:
        encoder.WriteSums(result.mutable_data<int32_t>() + start);
        break;
    }
  }
  return result;
}

}  // namespace planish::prim
