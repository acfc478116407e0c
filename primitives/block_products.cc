#include "primitives/block_products.h"

#include <bit>
#include <optional>

#include "primitives/encoding.h"

namespace planish::prim {
namespace {

using enum Opcode;

constexpr int64_t kWidth = BlockLayout::kPanelWidth;
constexpr int kCodesInDot = BlockLayout::kBytesInWord;
constexpr int kBitsInHalf = 16;
constexpr int kBitsInFraction = 23;
constexpr uint32_t kLowBitOfEachByte = 0x01010101;
// The steps of K that one int32 sum takes in before it is scaled. More would be too much code.
constexpr int64_t kMaxStepsOfDots = 32;

}  // namespace

class BlockProduct {
 public:
  BlockProduct(Builder& builder, const Array& x, const BlockWeights& weights)
      : b_(builder),
        x_(x),
        weights_(weights),
        layout_(weights.layout),
        rows_(x.dims[0]),
        panels_(weights.words.shape()[0]),
        blocks_(weights.words.shape()[1]),
        block_(weights.words.shape()[2] * layout_.codes_in_word()) {}

  Array Run(bool allows_int8) {
    return allows_int8 || b_.arithmetic_.precision == Precision::kInt8 ? SumDots() : SumFloats();
  }

 private:
  // A sum has a term for each of [rows, panels, kWidth, blocks, terms of a block]. Both operands
  // are broadcast to that before any arithmetic, which lets all of it fuse into the sum's nest.
  // There the rows of a tile share the decoding.
  SymDims TermDims() const { return {rows_, panels_, kWidth, blocks_, terms_}; }

  // Of `array`, which is [rows, blocks, terms or 1, parts], that part for each term.
  Array FromRows(const Array& array, int64_t part = 0) {
    const SymDims strides = array.dims.strides();
    return b_.View(
        array,
        SymView{
            TermDims(), {strides[0], 0, 0, strides[1], array.dims[2] == 1 ? 0 : strides[2]}, part});
  }

  // The same for [panels, blocks, terms * parts or 1, kWidth], or a scalar.
  Array FromColumns(const Array& array, int64_t part = 0) {
    if (array.rank() == 0) return b_.Broadcast(array, TermDims());
    const SymDims strides = array.dims.strides();
    const int64_t parts = array.shape()[2] / terms_;
    return b_.View(
        array, SymView{TermDims(), {0, strides[0], 1, strides[1], parts * kWidth}, part * kWidth});
  }

  Array ZeroPoints() { return b_.Convert(FromColumns(weights_.zero_points), DType::kFloat32); }

  Array Bits(const Array& words, int shift, uint32_t mask) {
    return b_.Binary(kAnd, b_.Binary(kShiftRight, words, shift), mask);
  }

  Array MulAdd(const Array& a, const Array& b, const Array& c) {
    return b_.Map(kMulAdd, a.dtype, {a, b, c});
  }

  // In a nest of its own: a reader's loops might not follow the panels, and then the terms would go
  // to memory.
  Array Sum(const Array& terms) {
    const SymDims dims = {rows_, panels_ * kWidth};
    return b_.Emit(Assemble{{SymView::Dense({dims.product()})}}, {b_.Reduce(kAdd, terms, {3, 4})},
                   terms.dtype, dims);
  }

  // Code i of each word, less its zero point. Under the right exponent the code's bits are a
  // float's units where they lie, which saves a shift and a conversion.
  Array Steps(const Array& words, int i, const Array& zero_points) {
    const int place = layout_.ShiftOf(i) % kBitsInHalf;
    const auto base = static_cast<float>(1 << (kBitsInFraction - place));
    const Array code = Bits(words, layout_.ShiftOf(i) - place, layout_.mask() << place);
    const Array raised =
        b_.Bitcast(b_.Binary(kOr, code, std::bit_cast<uint32_t>(base)), DType::kFloat32);
    // The base would round a fraction away.
    return weights_.zero_points.dtype == DType::kUInt8
               ? b_.Binary(kSub, raised, b_.Binary(kAdd, zero_points, base))
               : b_.Binary(kSub, b_.Binary(kSub, raised, base), zero_points);
  }

  // A term is a word.
  Array SumFloats() {
    const int codes = layout_.codes_in_word();
    terms_ = block_ / codes;
    const Array x = Builder::Reshape(x_, {rows_, blocks_, terms_, codes});
    const Array words = FromColumns(weights_.words);
    const Array zero_points = ZeroPoints();
    std::optional<Array> sum;
    for (int i = 0; i < codes; ++i) {
      const Array steps = Steps(words, i, zero_points);
      sum = sum ? MulAdd(FromRows(x, i), steps, *sum) : b_.Binary(kMul, FromRows(x, i), steps);
    }
    return Sum(b_.Binary(kMul, *sum, FromColumns(weights_.scales)));
  }

  // A term is sum(a * code) - sum(a) * zero point, times both scales. NaN or infinity in x makes
  // its scale so.
  Array SumDots() {
    const int64_t steps = block_ % kMaxStepsOfDots == 0 ? kMaxStepsOfDots : BlockLayout::kMinBlock;
    terms_ = block_ / steps;
    const Array x = Builder::Reshape(x_, {rows_, blocks_, terms_, steps});
    const Array largest =
        b_.Bitcast(b_.Reduce(kMax, b_.Bitcast(b_.Unary(kAbs, x), DType::kInt32), {2, 3}), x.dtype);
    const Array scales = b_.Binary(kMax, b_.Binary(kDiv, largest, INT8_MAX), kMinScale);
    const Array a = b_.Convert(b_.Unary(kToInt32, b_.Binary(kMul, x, b_.Binary(kDiv, 1, scales))),
                               DType::kInt8);
    const Array negated_sums = b_.Unary(
        kNeg, b_.Convert(b_.Reduce(kAdd, b_.Convert(a, DType::kInt32), {3}), DType::kFloat32));

    const Array a_words = b_.Words(a);
    const int codes = layout_.codes_in_word();
    Array dots = b_.Scalar(DType::kInt32, 0);
    for (int first = 0; first < steps; first += codes) {
      const Array words = FromColumns(weights_.words, first / codes);
      for (int i = 0; i < codes; i += kCodesInDot) {
        const Array bytes = b_.Bitcast(
            Bits(words, layout_.ShiftOf(i), layout_.mask() * kLowBitOfEachByte), dots.dtype);
        dots = b_.Map(kDotInt8Add, dots.dtype,
                      {bytes, FromRows(a_words, (first + i) / kCodesInDot), dots});
      }
    }
    const Array centered = MulAdd(FromRows(negated_sums), ZeroPoints(), b_.Convert(dots, x.dtype));
    return Sum(
        b_.Binary(kMul, b_.Binary(kMul, centered, FromRows(scales)), FromColumns(weights_.scales)));
  }

  Builder& b_;
  const Array& x_;
  const BlockWeights& weights_;
  const BlockLayout layout_;
  const SymInt rows_;
  const int64_t panels_;
  const int64_t blocks_;
  // Its steps of K, and its terms of the sum.
  const int64_t block_;
  int64_t terms_ = 1;
};

Array BlockMatMul(Builder& b, const Array& x, const BlockWeights& weights, bool allows_int8) {
  b.RoundDifferently();
  return BlockProduct(b, x, weights).Run(allows_int8);
}

}  // namespace planish::prim
