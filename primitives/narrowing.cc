#include "primitives/narrowing.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "primitives/builder.h"
#include "primitives/encoding.h"

namespace planish::prim {
namespace {

using enum Opcode;

// Quantizing an element pays if it then meets this many of the other operand's.
constexpr int64_t kMinReuse = 32;
// With a shorter K, scaling the sums back costs what the dots save.
constexpr int64_t kMinK = 24;
// Up to this K, or these channels of a convolution, int8 is hardly faster than int16. Such layers
// come first in a network, where errors count most.
constexpr int64_t kMaxKInInt16 = 64;
constexpr int64_t kMaxChannelsInInt16 = 4;
// With fewer, starting the nests that quantize takes longer than the matmul.
constexpr int64_t kMinProducts = 8192;
// One step is spare, since the zero point is rounded up to a whole number.
constexpr double kInt8Steps = 254;
constexpr double kLinearRangeOfErf = 0.08;
// A narrower or smaller table saves little, and is more likely to hold exact numbers than
// embeddings.
constexpr int64_t kMinTableWidth = 16;
constexpr int64_t kMinTableSize = 1 << 16;

// K bounds the sums, so it can't be free.
bool Pays(const Array& lhs, const SymInt& k, int64_t reuse_of_lhs, Precision precision) {
  return precision != Precision::kFloat32 && lhs.dtype == DType::kFloat32 && k.is_constant() &&
         k.typical() >= kMinK && k.typical() <= kMaxNarrowK && reuse_of_lhs >= kMinReuse &&
         (lhs.size() * reuse_of_lhs).typical() >= kMinProducts;
}

Opcode DotOf(Precision precision) {
  return precision == Precision::kInt8    ? kDotInt8
         : precision == Precision::kInt16 ? kDotInt16
                                          : kDotBFloat16;
}

// Knows a rectifier, also behind a cap, a factor, padding or max pooling.
bool IsNeverNegative(const Program& program, Id id, int depth = 8) {
  const Instruction& instruction = program[id];
  if (const auto* constant = instruction.As<Constant>())
    return instruction.size.typical() <= kMaxNarrowK &&
           std::ranges::all_of(constant->value.values<float>(),
                               [](float value) { return value >= 0; });
  const auto operand_is = [&](Id operand) {
    return depth > 0 && IsNeverNegative(program, operand, depth - 1);
  };
  const auto* map = instruction.As<Elementwise>();
  if (map != nullptr && map->opcode == kMax)
    return std::ranges::any_of(instruction.operands, operand_is);
  const auto* reduce = instruction.As<Reduce>();
  const bool keeps_signs = instruction.As<View>() || instruction.As<Assemble>() ||
                           (map != nullptr && (map->opcode == kMin || map->opcode == kMul)) ||
                           (reduce != nullptr && reduce->combiner == kMax);
  return keeps_signs && std::ranges::all_of(instruction.operands, operand_is);
}

Array Vector(Builder& b, absl::Span<const float> values) {
  return b.Constant(Tensor::Vector<float>(values));
}

// Windows share their pixels, so a channel has one factor: the mean of those at its taps.
Calibration WithEqualTaps(Calibration calibration, int64_t channels) {
  std::vector<float>& factors = calibration.factors;
  const int64_t taps = std::ssize(factors) / channels;
  for (int64_t i = channels; i < std::ssize(factors); ++i) factors[i % channels] += factors[i];
  for (int64_t i = std::ssize(factors) - 1; i >= 0; --i)
    factors[i] = factors[i % channels] / static_cast<float>(taps);
  return calibration;
}

SymDims WithLast(const SymDims& dims, int64_t last) {
  return Joined(dims.first(dims.size() - 1), {last});
}

Array SwapLastAxes(Builder& b, const Array& x) {
  Dims order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 1], order[x.rank() - 2]);
  return b.Transpose(x, order);
}

}  // namespace

// NaN or infinity in x makes the scale so, and through it every result that x is part of.
Narrower::Quantized Narrower::Quantize(const Array& x, int outer_rank, Precision precision,
                                       const Window* window) {
  if (precision == Precision::kBFloat16) return {b_.Convert(x, DType::kBFloat16)};
  Dims axes(x.rank() - outer_rank);
  std::iota(axes.begin(), axes.end(), outer_rank);
  return precision == Precision::kInt8 ? ToInt8(x, axes) : ToInt16(x, axes, window);
}

Narrower::Quantized Narrower::ToInt16(const Array& x, DimSpan axes, const Window* window) {
  // In float32 the squares could overflow or vanish.
  const Array wide = b_.Convert(x, DType::kFloat64);
  Array squares = b_.Reduce(kAdd, b_.Binary(kMul, wide, wide), axes.last(1));
  if (window != nullptr)
    squares = b_.Reduce(kMax, b_.Pool(kAdd, squares, *window, b_.Scalar(wide.dtype, 0)), axes);
  // Each use computes it anew, in vectors across the rows, which a reduction's epilogue can't.
  const auto scale = [&] {
    const Array exact = b_.Binary(kMul, b_.Unary(kSqrt, squares), 1 / kInt16RowNorm);
    return b_.Binary(kMax, b_.Convert(exact, DType::kFloat32), kMinScale);
  };
  const Array codes = b_.Unary(kToInt32, b_.Binary(kMul, x, b_.Binary(kDiv, 1, scale())));
  return {b_.Convert(codes, DType::kInt16), scale()};
}

// The extremes are found among the floats' bits, with fewer instructions. Those of positive floats
// have their order, those of negative ones are larger if unsigned, and a NaN's lie beyond
// infinity's.
Narrower::Quantized Narrower::ToInt8(const Array& x, DimSpan axes) {
  const auto largest_as = [&](DType integer, const Array& values) {
    return b_.Bitcast(b_.Reduce(kMax, b_.Bitcast(values, integer), axes), DType::kFloat32);
  };
  const auto steps = [&](const Array& inverse) {
    return b_.Unary(kToInt32, b_.Binary(kMul, x, inverse));
  };
  if (IsNeverNegative(b_.program_, x.id)) {
    const Array highest = largest_as(DType::kInt32, b_.Unary(kAbs, x));
    const Array scale = b_.Binary(kMax, b_.Binary(kMul, highest, 1.0 / UINT8_MAX), kMinScale);
    return {b_.Convert(steps(b_.Binary(kDiv, 1, scale)), DType::kUInt8), scale};
  }
  const Array above =
      b_.Binary(kMul, b_.Binary(kMax, largest_as(DType::kInt32, x), 0), 1 / kInt8Steps);
  const Array below =
      b_.Binary(kMul, b_.Binary(kMin, largest_as(DType::kUInt32, x), 0), 1 / kInt8Steps);
  const Array scale = b_.Binary(kMax, b_.Binary(kSub, above, below), kMinScale);
  const Array inverse = b_.Binary(kDiv, 1, scale);
  const Array zero_point = b_.Unary(
      kToInt32, b_.Unary(kCeil, b_.Binary(kMul, b_.Binary(kMul, below, inverse), -kInt8Steps)));
  return {b_.Convert(b_.Binary(kAdd, steps(inverse), zero_point), DType::kUInt8), scale,
          zero_point};
}

// No power exceeds its square root, so their sum bounds their norm, and the probabilities
// themselves are never computed.
Narrower::Quantized Narrower::ToInt16(const Softmax& softmax) {
  const auto steps = [&] { return b_.Binary(kDiv, kInt16RowNorm, b_.Unary(kSqrt, softmax.sums)); };
  const Array codes = b_.Unary(kToInt32, b_.Binary(kMul, softmax.powers, steps()));
  return {b_.Convert(codes, DType::kInt16),
          b_.Binary(kDiv, 1, b_.Binary(kMul, steps(), softmax.sums))};
}

Narrower::Quantized Narrower::QuantizeRows(const Array& x, Precision precision,
                                           const Calibration& calibration) {
  const int64_t k = x.shape().back();
  const auto quantize = [&] {
    const auto softmax = softmaxes_.find(x.id);
    if (precision == Precision::kInt16 && softmax != softmaxes_.end() &&
        softmax->second.powers.dims.back() == k)
      return ToInt16(softmax->second);
    if (!calibration.Fits(k)) return Quantize(x, x.rank() - 1, precision);
    const Array centered =
        IsNeverNegative(b_.program_, x.id) ? x : b_.Binary(kSub, x, Vector(b_, calibration.means));
    return Quantize(b_.Binary(kMul, centered, Vector(b_, calibration.factors)), x.rank() - 1,
                    precision);
  };
  auto [entry, end] = rows_.equal_range(x.id);
  entry = std::find_if(entry, end, [&](const auto& each) {
    return each.second.k == k && each.second.precision == precision &&
           each.second.calibration == calibration;
  });
  if (entry == end)
    entry = rows_.emplace(x.id, QuantizedRows{k, precision, calibration, quantize()});
  Quantized rows = entry->second.rows;
  rows.codes.dims = x.dims;
  for (std::optional<Array>* each : {&rows.scale, &rows.zero_point}) {
    if (*each) (*each)->dims = WithLast(x.dims, 1);
  }
  return rows;
}

Array Narrower::ToWords(const Quantized& x, Dims before, Dims after, Precision precision) {
  before.push_back(0);
  const int64_t k = x.codes.shape().back();
  after.push_back(RoundUp(k, ElementsInWord(precision)) - k);
  const Array zero =
      x.zero_point ? b_.Convert(*x.zero_point, x.codes.dtype) : b_.Scalar(x.codes.dtype, 0);
  return b_.Words(b_.Pad(x.codes, before, after, zero));
}

Array Narrower::RowWords(const Quantized& x, Precision precision) {
  const Dims none(x.codes.rank() - 1);
  return ToWords(x, none, none, precision);
}

Narrower::Columns Narrower::EncodeColumns(const Array& weights, int64_t taps, Precision precision,
                                          const Calibration& calibration, bool is_centered) {
  const Dims shape = weights.shape();
  const DimSpan batch = DimSpan(shape).first(weights.rank() - 2);
  const auto part = [&](Encode::Part which) {
    const Array encoded =
        b_.Encoded(weights, {precision, which, Product(batch), taps, shape[batch.size()] / taps,
                             shape.back(), calibration});
    return Builder::Reshape(encoded, Joined(batch, encoded.dims.last(2)));
  };
  Columns columns{part(Encode::Part::kWords)};
  if (precision != Precision::kBFloat16) columns.scale = part(Encode::Part::kScales);
  if (precision == Precision::kInt8) columns.sums = part(Encode::Part::kSums);
  if (!calibration.means.empty())
    columns.bias = part(is_centered ? Encode::Part::kMeanResults : Encode::Part::kMeanErrors);
  return columns;
}

Narrower::Columns Narrower::QuantizeColumns(const Array& rhs, Precision precision) {
  const Quantized rows = QuantizeRows(SwapLastAxes(b_, rhs), precision);
  Columns columns{SwapLastAxes(b_, RowWords(rows, precision))};
  if (rows.scale) columns.scale = SwapLastAxes(b_, *rows.scale);
  return columns;
}

Array Narrower::Dequantize(Array sums, const Quantized& lhs, const Columns& rhs) {
  if (!lhs.scale) return sums;
  if (lhs.codes.dtype == DType::kUInt8) int8_sums_.insert(sums.id);
  if (lhs.zero_point) sums = b_.Binary(kSub, sums, b_.Binary(kMul, *lhs.zero_point, *rhs.sums));
  const Array scaled =
      b_.Binary(kMul, b_.Binary(kMul, b_.Convert(sums, DType::kFloat32), *rhs.scale), *lhs.scale);
  return rhs.bias ? b_.Binary(kAdd, scaled, *rhs.bias) : scaled;
}

std::optional<Array> Narrower::MatMul(const Array& lhs, const Array& rhs,
                                      const Arithmetic& arithmetic, TermLimits limits) {
  Precision precision = arithmetic.precision;
  if (!Pays(lhs, lhs.dims.back(), rhs.shape().back(), precision)) return std::nullopt;
  if (precision == Precision::kInt8 && lhs.shape().back() <= kMaxKInInt16)
    precision = Precision::kInt16;
  const bool has_weights = b_.IsConstant(rhs);
  if (!has_weights) {
    if (lhs.shape()[lhs.rank() - 2] < kMinReuse) return std::nullopt;
    // Two activations in int8, as in attention, would lose too much for the time that they take.
    if (precision == Precision::kInt8) precision = Precision::kInt16;
  }
  const bool is_calibrated =
      precision == Precision::kInt8 && arithmetic.calibration.Fits(lhs.shape().back());
  const Calibration calibration = is_calibrated ? arithmetic.calibration : Calibration{};
  const Quantized rows = QuantizeRows(lhs, precision, calibration);
  const Columns columns = has_weights ? EncodeColumns(rhs, 1, precision, calibration,
                                                      !IsNeverNegative(b_.program_, lhs.id))
                                      : QuantizeColumns(rhs, precision);
  if (limits) {
    const auto group = static_cast<double>(ElementsInWord(precision));
    limits = b_.Binary(kDiv, b_.Binary(kAdd, *limits, group - 1), group);
  }
  return Dequantize(
      b_.SumOfProducts(DotOf(precision), RowWords(rows, precision), columns.words, limits), rows,
      columns);
}

std::optional<Array> Narrower::Conv(const Array& image, const Array& filter, const Window& window,
                                    const Arithmetic& arithmetic) {
  const int64_t taps = Product(window.sizes);
  const int64_t channels = filter.shape()[filter.rank() - 2];
  const int64_t groups = image.shape().back() / channels;
  const int64_t outputs = filter.shape().back();
  const bool is_short = channels <= kMaxChannelsInInt16 || taps * channels <= kMaxKInInt16;
  const Precision precision = is_short && arithmetic.precision == Precision::kInt8
                                  ? Precision::kInt16
                                  : arithmetic.precision;
  const int64_t group = ElementsInWord(precision);
  // A word can't span taps or groups, so with one channel it would save nothing.
  if (channels == 1 || (groups > 1 && channels % group != 0) || !b_.IsConstant(filter) ||
      !Pays(image, taps * channels, taps * outputs / groups / Product(window.strides), precision)) {
    return std::nullopt;
  }
  // The image is not centered, since its padding would then differ from channel to channel.
  Calibration calibration;
  Array smoothed = image;
  if (precision == Precision::kInt8 && groups == 1 &&
      arithmetic.calibration.Fits(taps * channels)) {
    calibration = WithEqualTaps(arithmetic.calibration, channels);
    smoothed =
        b_.Binary(kMul, image, Vector(b_, absl::MakeSpan(calibration.factors).first(channels)));
  }
  const Quantized pixels = Quantize(smoothed, 1, precision, &window);
  const Array words = ToWords(pixels, Concatenated({0}, window.padding_before),
                              Concatenated({0}, window.padding_after), precision);
  Window unpadded = window;
  unpadded.padding_before = unpadded.padding_after = Dims(window.sizes.size());
  const Columns columns = EncodeColumns(Builder::Reshape(filter, {taps * channels, outputs}), taps,
                                        precision, calibration, /*is_centered=*/false);
  const Array sums = b_.DirectConv(
      words,
      Builder::Reshape(columns.words,
                       Concatenated(window.sizes, {CeilDiv(channels, group), outputs})),
      unpadded, [&](const Array& lhs, const Array& rhs) {
        return b_.SumOfProducts(DotOf(precision), lhs, rhs);
      });
  return Dequantize(sums, pixels, columns);
}

bool Narrower::FollowsInt8Layer(Id id, int depth) const {
  if (int8_sums_.contains(id)) return true;
  const Instruction& instruction = b_.program_[id];
  return depth > 0 && (instruction.As<Elementwise>() || instruction.As<View>()) &&
         std::ranges::any_of(instruction.operands,
                             [&](Id operand) { return FollowsInt8Layer(operand, depth - 1); });
}

std::optional<Array> Narrower::ErrorFunction(Opcode opcode, const Array& x) {
  if ((opcode != kErf && opcode != kErfc) || x.dtype != DType::kFloat32 || !FollowsInt8Layer(x.id))
    return std::nullopt;
  Array erfc = b_.Unary(kCoarseErfc, x);
  if (opcode == kErfc) return erfc;
  // Near 0 the difference has no digits left.
  return b_.Select(b_.Binary(kLess, b_.Unary(kAbs, x), kLinearRangeOfErf),
                   b_.Binary(kMul, x, 2 * std::numbers::inv_sqrtpi), b_.Binary(kSub, 1, erfc));
}

std::optional<Array> Narrower::Rows(const Array& table, const Array& indices, Precision precision) {
  const Dims shape = table.shape();
  const int64_t width = Product(DimSpan(shape).subspan(1));
  if (precision == Precision::kFloat32 || table.dtype != DType::kFloat32 || !b_.IsConstant(table) ||
      b_.IsConstant(indices) || width < kMinTableWidth || Product(shape) < kMinTableSize) {
    return std::nullopt;
  }
  const auto pick = [&](Encode::Part part) {
    const Array encoded = b_.Encoded(table, {precision, part, 1, 1, shape[0], width});
    return b_.Convert(b_.DirectGather(Builder::Reshape(encoded, encoded.dims.last(2)), indices, 0),
                      DType::kFloat32);
  };
  b_.RoundDifferently();
  Array rows = pick(Encode::Part::kRowCodes);
  if (precision != Precision::kBFloat16)
    rows = b_.Binary(kMul, rows, pick(Encode::Part::kRowScales));
  return Builder::Reshape(rows, Joined(indices.dims, table.dims.from(1)));
}

}  // namespace planish::prim
