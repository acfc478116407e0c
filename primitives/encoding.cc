#include "primitives/encoding.h"

#include <algorithm>
#include <bit>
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

// A weight that is not finite has no code, so it shows in all that shares its scale.
float UsableScale(float scale, bool is_finite) {
  return is_finite ? std::max(scale, std::numeric_limits<float>::min())
                   : std::numeric_limits<float>::quiet_NaN();
}

int32_t CodeOf(float scaled) {
  return static_cast<int32_t>(std::rint(std::isnan(scaled) ? 0 : scaled));
}

// One [taps * channels, columns] matrix of the batch.
class MatrixEncoder {
 public:
  MatrixEncoder(const Tensor& weights, int64_t matrix, const Encode& encode)
      : weights_(weights),
        encode_(encode),
        k_(encode.taps * encode.channels),
        first_row_(matrix * k_),
        smoothed_(encode.columns) {}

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
      scales[i] = UsableScale(static_cast<float>(scale), std::isfinite(norm));
    }
  }

  void WriteSums(int32_t* sums) const {
    ForEachRowOfCodes([&](int64_t /*step*/, const std::vector<int32_t>& codes) {
      for (int64_t i = 0; i < encode_.columns; ++i) sums[i] += codes[i];
    });
  }

  // The means times the weights, less the means times what the codes stand for if `of_errors`.
  void WriteMeanResults(bool of_errors, float* results) const {
    const auto& [means, factors] = encode_.calibration;
    std::vector<float> scales(encode_.columns);
    if (of_errors) WriteScales(scales.data());
    std::vector<double> sums(encode_.columns);
    ForEachRowOfCodes([&](int64_t step, const std::vector<int32_t>& codes) {
      const float* row = Row(step);
      const double mean = double{means[step]} * factors[step];
      for (int64_t i = 0; i < encode_.columns; ++i)
        sums[i] += mean * (row[i] - scales[i] * static_cast<float>(codes[i]));
    });
    std::ranges::copy(sums, results);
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
  using RowTaker = absl::FunctionRef<void(int64_t step, const std::vector<int32_t>& codes)>;

  template <typename T>
  const T* StoredRow(int64_t step) const {
    poller_.Advance(encode_.columns);
    return weights_.data<T>() + (first_row_ + step) * encode_.columns;
  }

  // Valid until the next call.
  const float* Row(int64_t step) const {
    const float* row = StoredRow<float>(step);
    if (encode_.calibration.factors.empty()) return row;
    const float inverse = 1 / encode_.calibration.factors[step];
    for (int64_t i = 0; i < encode_.columns; ++i) smoothed_[i] = row[i] * inverse;
    return smoothed_.data();
  }

  void ForEachRowOfCodes(RowTaker take) const {
    if (weights_.dtype() == DType::kFloat32) return ForEachRoundedRow(take);
    const int flipped = weights_.dtype() == DType::kUInt8 ? 0x80 : 0;
    std::vector<int32_t> codes(encode_.columns);
    for (int64_t step = 0; step < k_; ++step) {
      const auto* row = StoredRow<uint8_t>(step);
      std::transform(row, row + encode_.columns, codes.begin(),
                     [=](uint8_t code) { return static_cast<int8_t>(code ^ flipped); });
      take(step, codes);
    }
  }

  void ForEachRoundedRow(RowTaker take) const {
    const bool is_scaled = encode_.precision != Precision::kBFloat16;
    std::vector<float> inverses(encode_.columns);
    if (is_scaled) WriteScales(inverses.data());
    for (float& scale : inverses) scale = 1 / scale;
    std::vector<int32_t> codes(encode_.columns);
    for (int64_t step = 0; step < k_; ++step) {
      const float* row = Row(step);
      for (int64_t i = 0; i < encode_.columns; ++i) {
        codes[i] = is_scaled ? CodeOf(row[i] * inverses[i]) : BFloat16(row[i]).bits;
      }
      take(step, codes);
    }
  }

  const Tensor& weights_;
  const Encode& encode_;
  const int64_t k_;
  const int64_t first_row_;
  mutable std::vector<float> smoothed_;
  mutable Poller poller_;
};

float ScaleOfRow(absl::Span<const float> row, Precision precision) {
  // The bits of magnitudes have their order, and those of a NaN are the largest.
  uint32_t bits = 0;
  for (const float weight : row) bits = std::max(bits, std::bit_cast<uint32_t>(std::abs(weight)));
  const auto largest = std::bit_cast<float>(bits);
  const float steps = precision == Precision::kInt8 ? INT8_MAX : INT16_MAX;
  return UsableScale(largest / steps, std::isfinite(largest));
}

template <typename Code>
void WriteRow(absl::Span<const float> row, Precision precision, Code* codes) {
  const float inverse = 1 / ScaleOfRow(row, precision);
  for (size_t i = 0; i < row.size(); ++i) codes[i] = static_cast<Code>(CodeOf(row[i] * inverse));
}

void EncodeTable(const Tensor& table, const Encode& encode, Tensor& result) {
  Poller poller;
  for (int64_t start = 0; start < table.size(); start += encode.columns) {
    poller.Advance(encode.columns);
    const absl::Span<const float> row = table.values<float>().subspan(start, encode.columns);
    if (encode.part == Encode::Part::kRowScales) {
      result.mutable_data<float>()[start / encode.columns] = ScaleOfRow(row, encode.precision);
    } else if (encode.precision == Precision::kInt8) {
      WriteRow(row, encode.precision, result.mutable_data<int8_t>() + start);
    } else if (encode.precision == Precision::kInt16) {
      WriteRow(row, encode.precision, result.mutable_data<int16_t>() + start);
    } else {
      std::ranges::transform(row, result.mutable_data<BFloat16>() + start,
                             [](float weight) { return BFloat16(weight); });
    }
  }
}

void EncodeMatrices(const Tensor& weights, const Encode& encode, Tensor& result) {
  using enum Encode::Part;
  std::fill_n(result.mutable_raw(), result.byte_size(), std::byte{0});
  for (int64_t matrix = 0; matrix < encode.batch; ++matrix) {
    const MatrixEncoder encoder(weights, matrix, encode);
    const int64_t start = matrix * (result.size() / encode.batch);
    if (encode.part == kWords) {
      encoder.WriteWords(result.mutable_data<uint32_t>() + start);
    } else if (encode.part == kScales) {
      encoder.WriteScales(result.mutable_data<float>() + start);
    } else if (encode.part == kSums) {
      encoder.WriteSums(result.mutable_data<int32_t>() + start);
    } else {
      encoder.WriteMeanResults(encode.part == kMeanErrors, result.mutable_data<float>() + start);
    }
  }
}

}  // namespace

TensorType EncodedType(const Encode& encode) {
  const auto& [precision, part, batch, taps, channels, columns, calibration] = encode;
  switch (part) {
    case Encode::Part::kWords:
      return {DType::kInt32,
              {batch, Product({taps, CeilDiv(channels, ElementsInWord(precision))}), columns}};
    case Encode::Part::kSums:
      return {DType::kInt32, {batch, 1, columns}};
    case Encode::Part::kRowCodes:
      return {precision == Precision::kInt8    ? DType::kInt8
              : precision == Precision::kInt16 ? DType::kInt16
                                               : DType::kBFloat16,
              {batch, Product({taps, channels}), columns}};
    case Encode::Part::kRowScales:
      return {DType::kFloat32, {batch, Product({taps, channels}), 1}};
    default:
      return {DType::kFloat32, {batch, 1, columns}};
  }
}

Tensor Reinterpreted(Tensor codes, DType dtype) {
  return Tensor::Wrap(dtype, codes.shape(), codes.mutable_raw(), codes.owner());
}

absl::StatusOr<Tensor> EncodeWeights(const Tensor& weights, const Encode& encode) {
  const TensorType type = EncodedType(encode);
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(type.dtype, type.shape));
  const bool is_table =
      encode.part == Encode::Part::kRowCodes || encode.part == Encode::Part::kRowScales;
  (is_table ? EncodeTable : EncodeMatrices)(weights, encode, result);
  return result;
}

absl::StatusOr<Tensor> DecodeWeights(const Tensor& codes, const Decode& decode) {
  ASSIGN_OR_RETURN(Tensor weights, Tensor::Allocate(DType::kFloat32, codes.shape()));
  std::ranges::transform(codes.values<uint8_t>(), weights.mutable_data<float>(),
                         [&](uint8_t code) { return decode.values[code]; });
  return weights;
}

}  // namespace planish::prim
