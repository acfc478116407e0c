#include "passes/constants/block_packing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/cancellation.h"
#include "core/status.h"
#include "core/strided_view.h"
#include "primitives/block_weights.h"
#include "primitives/encoding.h"

namespace planish {
namespace {

using prim::BlockLayout;
using prim::kCodesOfByte;

constexpr int64_t kWidth = BlockLayout::kPanelWidth;

// The codes as they are stored: unsigned, and so `offset` more than the model's.
class Recoder {
 public:
  explicit Recoder(const CodedBlocks& coded)
      : bytes_(reinterpret_cast<const uint8_t*>(coded.bytes.raw())),
        place_bits_(std::countr_zero(coded.tables.size())) {
    std::array<bool, kCodesOfByte> occurs{};
    for (int64_t i = 0; i < coded.bytes.size(); ++i) occurs[bytes_[i]] = true;
    int lowest = 0;
    int highest = 0;
    for (const Tensor& table : coded.tables) {
      for (int byte = 0; byte < kCodesOfByte; ++byte) {
        const int code = table.dtype() == DType::kInt8 ? table.data<int8_t>()[byte]
                                                       : table.data<uint8_t>()[byte];
        codes_.push_back(code);
        if (!occurs[byte]) continue;
        lowest = std::min(lowest, code);
        highest = std::max(highest, code);
      }
    }
    offset_ = -lowest;
    layout_.bits = highest - lowest < 16 ? 4 : 8;
  }

  const BlockLayout& layout() const { return layout_; }
  int offset() const { return offset_; }

  // Of the codes from `first` on, which lie `stride` apart.
  uint32_t Word(int64_t first, int64_t stride) const {
    uint32_t word = 0;
    for (int i = 0, count = layout_.codes_in_word(); i < count; ++i) {
      const int64_t at = first + i * stride;
      const int64_t place = at & ((1 << place_bits_) - 1);
      const uint32_t code = codes_[place * kCodesOfByte + bytes_[at >> place_bits_]] + offset_;
      word |= code << layout_.ShiftOf(i);
    }
    return word;
  }

 private:
  const uint8_t* bytes_;
  int place_bits_;
  std::vector<int> codes_;
  int offset_ = 0;
  BlockLayout layout_{};
};

// How an operand that broadcasts over the weights lies along [columns, blocks, block].
Dims StridesOf(const Shape& shape, const CodedBlocks& coded) {
  const Dims dims = {coded.columns, coded.blocks, coded.block};
  const StridedView dense = StridedView::Dense(shape.dims());
  return coded.has_columns_first
             ? dense.BroadcastTo(dims).strides
             : dense.BroadcastTo({dims[1], dims[2], dims[0]}).Transposed({2, 0, 1}).strides;
}

// [panels, blocks, lines, kWidth], from element(column, block, line). The last column is repeated
// to fill its panel.
template <typename T>
absl::StatusOr<Tensor> InPanels(const CodedBlocks& coded, int64_t lines, const auto& element) {
  const int64_t panels = CeilDiv(coded.columns, kWidth);
  ASSIGN_OR_RETURN(Tensor packed,
                   Tensor::Allocate(kDTypeOf<T>, {panels, coded.blocks, lines, kWidth}));
  T* next = packed.mutable_data<T>();
  for (int64_t first = 0; first < coded.columns; first += kWidth) {
    Poll();
    for (int64_t block = 0; block < coded.blocks; ++block) {
      for (int64_t line = 0; line < lines; ++line) {
        for (int64_t column = first; column < first + kWidth; ++column)
          *next++ = static_cast<T>(element(std::min(column, coded.columns - 1), block, line));
      }
    }
  }
  return packed;
}

template <typename T>
absl::StatusOr<Tensor> PerBlock(const CodedBlocks& coded, const Tensor& values, float added) {
  const Dims strides = StridesOf(values.shape(), coded);
  return InPanels<T>(coded, 1, [&](int64_t column, int64_t block, int64_t /*line*/) {
    return values.data<float>()[column * strides[0] + block * strides[1]] + added;
  });
}

absl::StatusOr<Tensor> PackZeroPoints(const CodedBlocks& coded, float offset) {
  const absl::Span<const float> all = coded.zero_points.values<float>();
  const bool fit_bytes = std::ranges::all_of(all, [&](float zero) {
    return zero == std::trunc(zero) && zero + offset >= 0 && zero + offset <= UINT8_MAX;
  });
  if (std::ranges::count(all, all[0]) == std::ssize(all)) {
    const float zero = all[0] + offset;
    return fit_bytes ? Tensor::Scalar(static_cast<uint8_t>(zero)) : Tensor::Scalar(zero);
  }
  return fit_bytes ? PerBlock<uint8_t>(coded, coded.zero_points, offset)
                   : PerBlock<float>(coded, coded.zero_points, offset);
}

}  // namespace

absl::StatusOr<PackedBlocks> PackBlocks(const CodedBlocks& coded) {
  const Recoder recoder(coded);
  const int codes = recoder.layout().codes_in_word();
  const int64_t k = coded.blocks * coded.block;
  const int64_t column_stride = coded.has_columns_first ? k : 1;
  const int64_t step_stride = coded.has_columns_first ? 1 : coded.columns;
  const auto word = [&](int64_t column, int64_t block, int64_t line) {
    const int64_t step = block * coded.block + line * codes;
    return recoder.Word(column * column_stride + step * step_stride, step_stride);
  };
  PackedBlocks packed{recoder.layout().bits};
  ASSIGN_OR_RETURN(packed.words, InPanels<uint32_t>(coded, coded.block / codes, word));
  ASSIGN_OR_RETURN(packed.scales, PerBlock<float>(coded, coded.scales, 0));
  ASSIGN_OR_RETURN(packed.zero_points, PackZeroPoints(coded, static_cast<float>(recoder.offset())));
  return packed;
}

}  // namespace planish
