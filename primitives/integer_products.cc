#include "primitives/integer_products.h"

#include <numeric>
#include <utility>

#include "primitives/encoding.h"
#include "primitives/narrow_floats.h"

namespace planish::prim {
namespace {

using enum Opcode;

constexpr int64_t kCodesInWord = 4;
constexpr int32_t kWordOfOnes = 0x01010101;
// Flipping the top bit adds this to an int8 code, and takes it from a uint8 one.
constexpr int kTopBit = 128;

SymDims Leading(const Array& x, int dropped) { return x.dims.first(x.rank() - dropped); }

// The 8-bit integers that x is a conversion of, in x's order.
std::optional<Array> BytesUnder(Builder& b, const Array& x) {
  const Instruction instruction = b.program()[x.id];
  if (instruction.operands.size() != 1) return std::nullopt;
  const Instruction& source = b.program()[instruction.operands[0]];
  const Array operand{instruction.operands[0], source.dtype, {source.size}};
  if (const auto* view = instruction.As<View>()) {
    const std::optional<Array> bytes = BytesUnder(b, operand);
    if (bytes) return Builder::Reshape(b.View(*bytes, view->view), x.dims);
  }
  const auto* map = instruction.As<Elementwise>();
  if (map == nullptr || map->opcode != kConvert || !Is8BitInteger(operand.dtype))
    return std::nullopt;
  return Builder::Reshape(operand, x.dims);
}

}  // namespace

// The dots take uint8 codes a on the left and int8 codes b on the right, so the zero points follow:
//
//   sum((a - za) * (b - zb)) = sum(a * b) - za * sum(b) - zb * (sum(a) - za * K)
class IntegerProduct {
 public:
  IntegerProduct(Builder& builder, const Coded& lhs, const Coded& rhs)
      : b_(builder),
        lhs_(lhs.codes.dtype == DType::kUInt8
                 ? lhs
                 : Coded{Flipped(lhs.codes), Moved(lhs.zero_point, kTopBit)}),
        rhs_codes_(rhs.codes),
        rhs_zero_(rhs.codes.dtype == DType::kInt8 ? rhs.zero_point
                                                  : Moved(rhs.zero_point, -kTopBit)) {}

  Array MatMul() {
    const Array rows = ToWords(lhs_.codes);
    const Columns columns = ColumnsOf(rhs_codes_, /*taps=*/1);
    return Corrected(Multiply(rows, columns.words), columns, b_.Fixed(lhs_.codes.dims.back()),
                     [&] { return SumOfCodes(rows); });
  }

  Array Conv(const Window& window) {
    const int64_t taps = Product(window.sizes);
    const int64_t channels = b_.Fixed(rhs_codes_.dims)[rhs_codes_.rank() - 2];
    const int64_t outputs = rhs_codes_.shape().back();
    const int64_t groups = b_.Fixed(lhs_.codes.dims.back()) / channels;
    // [batch, spatial..., groups, words]. A word spans neither taps nor groups.
    const Array pixels =
        ToWords(Builder::Reshape(lhs_.codes, Joined(Leading(lhs_.codes, 1), {groups, channels})),
                window.padding_before, window.padding_after);
    const auto as_image = [](const Array& x) {
      return Builder::Reshape(x, Joined(Leading(x, 2), {x.dims.last(2).product()}));
    };
    Window unpadded = window;
    unpadded.padding_before = unpadded.padding_after = Dims(window.sizes.size());
    const Columns columns =
        ColumnsOf(Builder::Reshape(rhs_codes_, {taps * channels, outputs}), taps);
    const Array dots = b_.DirectConv(
        as_image(pixels),
        Builder::Reshape(columns.words, Joined(window.sizes, {pixels.dims.back(), outputs})),
        unpadded, [&](const Array& lhs, const Array& rhs) { return Multiply(lhs, rhs); });
    // The codes that fill a pixel's last word are zero points or zeros, as ToWords chose.
    const int64_t k = taps * (IsPadded(window.padding_before, window.padding_after)
                                  ? pixels.shape().back() * kCodesInWord
                                  : channels);
    return Corrected(dots, columns, k, [&] {
      const Array sums =
          b_.Pool(kAdd, as_image(SumOfCodes(pixels)), unpadded, b_.Scalar(DType::kInt32, 0));
      return Builder::Reshape(b_.Broadcast(Builder::Reshape(sums, Joined(sums.dims, {1})),
                                           Joined(sums.dims, {outputs / groups})),
                              dots.dims);
    });
  }

 private:
  // The RHS, as [..., words, columns] and [..., 1, columns].
  struct Columns {
    Array words;
    Array sums;
  };

  static bool IsPadded(DimSpan before, DimSpan after) {
    const auto is_some = [](int64_t margin) { return margin != 0; };
    return std::ranges::any_of(before, is_some) || std::ranges::any_of(after, is_some);
  }

  Array Flipped(const Array& codes) {
    const bool is_signed = codes.dtype == DType::kInt8;
    return b_.Convert(b_.Binary(kXor, codes, is_signed ? -kTopBit : kTopBit),
                      is_signed ? DType::kUInt8 : DType::kInt8);
  }

  Array Moved(const std::optional<Array>& zero_point, int distance) {
    return zero_point ? b_.Binary(kAdd, *zero_point, distance) : b_.Scalar(DType::kInt32, distance);
  }

  // Fills the last axis up to whole words. With margins, which are those of the axes after the
  // first, it pads with the zero point.
  Array ToWords(const Array& codes, DimSpan margins_before = {}, DimSpan margins_after = {}) {
    Dims before(codes.rank());
    Dims after(codes.rank());
    std::ranges::copy(margins_before, before.begin() + 1);
    std::ranges::copy(margins_after, after.begin() + 1);
    const int64_t k = b_.Fixed(codes.dims.back());
    after.back() = RoundUp(k, kCodesInWord) - k;
    const Array padding = lhs_.zero_point && IsPadded(margins_before, margins_after)
                              ? b_.Convert(*lhs_.zero_point, codes.dtype)
                              : b_.Scalar(codes.dtype, 0);
    return b_.Words(b_.Pad(codes, before, after, padding));
  }

  Array SumOfCodes(const Array& words) {
    return b_.Reduce(kAdd, b_.Binary(kDotInt8, words, kWordOfOnes), {words.rank() - 1});
  }

  // `codes` is [..., taps * channels, columns].
  Columns ColumnsOf(Array codes, int64_t taps) {
    const SymDims batch = Leading(codes, 2);
    const int64_t channels = b_.Fixed(codes.dims[batch.size()]) / taps;
    const SymInt columns = codes.dims.back();
    const auto as_matrices = [&](const Array& x) {
      return Builder::Reshape(
          x, Joined(batch, {DivMod(x.size(), batch.product() * columns).first, columns}));
    };
    if (b_.IsConstant(codes)) {
      const auto part = [&](Encode::Part which) {
        return as_matrices(b_.Encoded(codes, {Precision::kInt8, which, batch.product().typical(),
                                              taps, channels, columns.typical()}));
      };
      return {part(Encode::Part::kWords), part(Encode::Part::kSums)};
    }
    if (codes.dtype == DType::kUInt8) codes = Flipped(codes);
    const Array by_tap = Builder::Reshape(codes, {batch.product() * taps, channels, columns});
    return {as_matrices(b_.Transpose(ToWords(b_.Transpose(by_tap, {0, 2, 1})), {0, 2, 1})),
            b_.Reduce(kAdd, b_.Convert(codes, DType::kInt32), {codes.rank() - 2})};
  }

  Array Multiply(const Array& lhs, const Array& rhs) {
    return b_.DirectProduct(kDotInt8, lhs, rhs);
  }

  // `row_sums` gives sum(a) over `k` codes.
  Array Corrected(Array dots, const Columns& columns, int64_t k,
                  absl::FunctionRef<Array()> row_sums) {
    if (lhs_.zero_point)
      dots = b_.Binary(kSub, dots, b_.Binary(kMul, *lhs_.zero_point, columns.sums));
    if (!rhs_zero_) return dots;
    Array sums = row_sums();
    if (lhs_.zero_point)
      sums = b_.Binary(kSub, sums, b_.Binary(kMul, *lhs_.zero_point, static_cast<double>(k)));
    return b_.Binary(kSub, dots, b_.Binary(kMul, sums, *rhs_zero_));
  }

  Builder& b_;
  // In uint8.
  const Coded lhs_;
  // In either type, with the zero point that they will have in int8.
  const Array rhs_codes_;
  const std::optional<Array> rhs_zero_;
};

Array IntegerMatMul(Builder& b, const Coded& lhs, const Coded& rhs) {
  return b.status().ok() ? IntegerProduct(b, lhs, rhs).MatMul() : lhs.codes;
}

Array IntegerConv(Builder& b, const Coded& image, const Coded& filter, const Window& window) {
  return b.status().ok() ? IntegerProduct(b, image, filter).Conv(window) : image.codes;
}

std::optional<Array> MultiplyBeforeConverting(Builder& b, const Array& lhs, const Array& rhs) {
  if (!lhs.dims.back().is_constant()) return std::nullopt;
  const int64_t k = lhs.shape().back();
  const bool suits_float32 = lhs.dtype == DType::kFloat32 && k >= kMinCodedK && k <= kMaxNarrowK;
  if (!suits_float32 && lhs.dtype != DType::kInt32) return std::nullopt;
  const std::optional<Array> left = BytesUnder(b, lhs);
  const std::optional<Array> right = left ? BytesUnder(b, rhs) : std::nullopt;
  if (!right) return std::nullopt;
  // Beyond 2^24 the kernel's sum rounds at each step.
  if (suits_float32) b.RoundDifferently();
  return b.Convert(IntegerMatMul(b, {*left}, {*right}), lhs.dtype);
}

}  // namespace planish::prim
