// Our own op for a matmul whose weights stay in blocks of codes. See primitives/block_weights.h.

#include "primitives/block_products.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/quantized/register.h"

namespace planish::quantized {
namespace {

using prim::Array;
using prim::BlockLayout;

constexpr int64_t kWidth = BlockLayout::kPanelWidth;

BlockLayout LayoutOf(const OpContext& op) { return {static_cast<int>(op.attrs().Int("bits"))}; }

absl::Status BlockMatMulShape(OpContext& op) {
  if (const int64_t bits = op.attrs().Int("bits"); bits != 4 && bits != 8)
    return InvalidArgument("bits must be 4 or 8, not ", bits);
  if (op.input_dtype(3) != DType::kUInt8 && op.input_dtype(3) != DType::kFloat32)
    return InvalidArgument("zero_points must be uint8 or float32");
  RETURN_IF_ERROR(array::CheckRank(op, 1, "words", 4));
  RETURN_IF_ERROR(array::CheckMinRank(op, 0, "input", 2));
  const Shape& words = op.input_shape(1);
  if (!words.is_static() || !op.input_shape(0).has_rank()) return absl::OkStatus();
  const int64_t block = Product({words[2], LayoutOf(op).codes_in_word()});
  const int64_t columns = op.attrs().Int("columns");
  if (words.num_elements() == 0 || words[3] != kWidth || block % BlockLayout::kMinBlock != 0 ||
      columns > words[0] * kWidth || columns <= (words[0] - 1) * kWidth) {
    return InvalidArgument("words of shape ", words.ToString(), " are no blocks of ", columns,
                           " columns");
  }
  const Shape per_block{words[0], words[1], 1, kWidth};
  RETURN_IF_ERROR(array::CheckShape(op, 2, "scales", per_block));
  if (op.input_shape(3) != Shape{})
    RETURN_IF_ERROR(array::CheckShape(op, 3, "zero_points", per_block));
  Dims dims = op.input_shape(0).dims();
  dims.back() = words[1] * block;
  RETURN_IF_ERROR(array::CheckShape(op, 0, "input", Shape(dims)));
  dims.back() = columns;
  return array::SetOutputDims(op, dims);
}

// It runs only where compiled code can't.
class BlockKernel {
 public:
  explicit BlockKernel(const OpContext& op)
      : layout_(LayoutOf(op)),
        panels_(op.input_shape(1)[0]),
        blocks_(op.input_shape(1)[1]),
        words_in_block_(op.input_shape(1)[2]),
        k_(op.input_shape(0).dims().back()),
        rows_(op.input_shape(0).num_elements() / k_),
        columns_(op.attrs().Int("columns")) {}

  absl::Status operator()(const KernelArgs& args) const {
    std::fill_n(args.output().mutable_data<float>(), rows_ * columns_, 0.0F);
    args.pool().ParallelFor(panels_, static_cast<double>((rows_ + 1) * k_ * 4),
                            [&](int64_t begin, int64_t end) {
                              for (int64_t block = begin * blocks_; block < end * blocks_; ++block)
                                AddBlock(args, block);
                            });
    return absl::OkStatus();
  }

 private:
  using Line = std::array<float, kWidth>;

  static Line ZeroPoints(const Tensor& all, int64_t block) {
    Line line;
    for (int64_t i = 0; i < kWidth; ++i) {
      const int64_t at = all.size() == 1 ? 0 : block * kWidth + i;
      line[i] = all.dtype() == DType::kUInt8 ? static_cast<float>(all.data<uint8_t>()[at])
                                             : all.data<float>()[at];
    }
    return line;
  }

  // Blocks are counted through all panels.
  void AddBlock(const KernelArgs& args, int64_t block) const {
    const int codes = layout_.codes_in_word();
    const int64_t first_column = block / blocks_ * kWidth;
    const int64_t width = std::min(kWidth, columns_ - first_column);
    const float* scales = args.input(2).data<float>() + block * kWidth;
    const Line zero_points = ZeroPoints(args.input(3), block);
    for (int64_t step = 0; step < words_in_block_ * codes; ++step) {
      const uint32_t* words =
          args.input(1).data<uint32_t>() + (block * words_in_block_ + step / codes) * kWidth;
      const int shift = layout_.ShiftOf(static_cast<int>(step % codes));
      Line weights;
      for (int64_t i = 0; i < kWidth; ++i)
        weights[i] =
            (static_cast<float>(words[i] >> shift & layout_.mask()) - zero_points[i]) * scales[i];
      const float* x =
          args.input(0).data<float>() + block % blocks_ * words_in_block_ * codes + step;
      for (int64_t row = 0; row < rows_; ++row) {
        float* sums = args.output().mutable_data<float>() + row * columns_ + first_column;
        for (int64_t i = 0; i < width; ++i) sums[i] += x[row * k_] * weights[i];
      }
    }
  }

  BlockLayout layout_;
  int64_t panels_, blocks_, words_in_block_, k_, rows_, columns_;
};

std::vector<Array> LowerBlockMatMul(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  SymDims dims = op.input(0).dims;
  const SymInt rows = dims.first(dims.size() - 1).product();
  const Array padded = BlockMatMul(b, prim::Builder::Reshape(op.input(0), {rows, dims.back()}),
                                   {LayoutOf(op), op.input(1), op.input(2), op.input(3)},
                                   op.attrs().Bool("allows_int8"));
  dims.back() = op.attrs().Int("columns");
  return {prim::Builder::Reshape(
      b.View(padded, SymView::Dense(padded.dims).Sliced(1, 0, dims.back())), dims)};
}

}  // namespace

void RegisterBlockProductOps(OpTable& ops) {
  ops.Add({.signature = R"(_BlockMatMul(input: float32, words: uint32, scales: float32,
               zero_points: Tzero) -> (output: float32)
               {bits: int, columns: int, allows_int8: bool = false})",
           .traits = kSuperlinear | kFreeSizes,
           .shape = BlockMatMulShape,
           .kernel = [](const KernelSetup& op) { return Kernel{BlockKernel(op)}; },
           .lower = LowerBlockMatMul});
}

}  // namespace planish::quantized
