// Ops on codes of a few bits, which have a scale and a zero point for each block.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// The `accuracy_level` that lets activations be rounded to eight bits.
constexpr int64_t kInt8Accuracy = 4;

// The numbers of so many bits in the bytes of the last axis, the lowest bits first.
Expr Unpacked(Expr bytes, int64_t bits) {
  Exprs parts;
  for (int64_t shift = 0; shift < 8; shift += bits)
    parts.push_back(Op("FloorDiv", {bytes, Like(bytes, 1 << shift)}) &
                    Like(bytes, (1 << bits) - 1));
  return MergeAxes(Stack(parts, bytes.rank()), bytes.rank() - 1, bytes.rank() + 1);
}

int64_t BitsOf(const Call& call) {
  const int64_t bits = call.Int("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) Refuse("bits=", bits);
  return bits;
}

// Only the slices that are picked are decoded. An index out of range picks zeros.
Expr GatherBlockQuantized(const Call& call) {
  const Expr table = call.input();
  const int axis = table.Axis(call.Int("gather_axis", 0));
  int block_axis = table.Axis(call.Int("quantize_axis", 1));
  const int64_t block = call.Int("block_size", 128);
  const bool is_packed = !call.has_four_bits();
  Require(block > 0, "block_size must be positive");
  if (block_axis == axis || (is_packed && axis == table.rank() - 1)) Refuse("gather_axis=", axis);
  const Size count = SizeOf(table, axis);
  const Expr wanted = Wrapped(call.input(1), count);
  const Expr indices = Clamp(wanted, Like(wanted, 0), (count - 1).Like(wanted));
  if (block_axis > axis) block_axis += indices.rank() - 1;
  const auto pick_codes = [&](Expr all) {
    const Expr picked = Gather(all, indices, axis);
    return is_packed ? Unpacked(picked, BitsOf(call)) : picked;
  };
  const Expr codes = pick_codes(table);
  const Expr scales = SpreadBlocks(Gather(call.input(2), indices, axis), codes, block_axis, block);
  const Expr zeros = call.optional(3)
                         ? SpreadBlocks(pick_codes(call.input(3)), codes, block_axis, block)
                         : Like(codes, is_packed ? 1 << (BitsOf(call) - 1) : 0);
  const Expr y = Cast(Dequantize(codes, scales, zeros), scales.dtype());
  Expr is_in_range = Equal(wanted, indices);
  for (int after = axis + 1; after < table.rank(); ++after)
    is_in_range = ExpandDims(is_in_range, -1);
  return Select(is_in_range, y, Like(y, 0));
}

// The pass keep-weights-in-blocks finds the codes again.
Expr MatMulNBits(const Call& call) {
  const int64_t bits = BitsOf(call);
  if (call.optional(4)) Refuse("g_idx");
  const Size columns = call.Int("N");
  const Size depth = call.Int("K");
  const Size block = call.Int("block_size");
  const Size blocks = (depth + block - 1) / block;
  const Expr codes = Reshape(Unpacked(call.input(1), bits), {columns, blocks, block});
  Expr zeros = Like(codes, 1 << (bits - 1));
  if (call.optional(3)) {
    zeros = Reshape(call.input(3), {columns, -1});
    zeros = ExpandDims(
        IsFloat(zeros.dtype()) ? zeros : Slice(Unpacked(zeros, bits), 1, {0, blocks}), 2);
  }
  const Expr weights = Dequantize(codes, Reshape(call.input(2), {columns, blocks, 1}), zeros);
  const Expr x = Pad(call.input(), -1, {0, blocks * block - depth});
  const Expr y = MatMul(x, Cast(MergeAxes(weights, 1, 3), x.dtype()), false, true);
  if (call.Int("accuracy_level", 0) == kInt8Accuracy)
    y.value->node()->mutable_attrs().Set("_allows_int8", true);
  return AddIfAny(y, call.optional(5));
}

}  // namespace

Expr SpreadBlocks(Expr parameter, Expr x, int axis, int64_t block) {
  return Gather(parameter, Iota(*x.emitter, SizeOf(x, axis)) / x.emitter->Int(block), axis);
}

Translations BlockQuantizationOps() {
  return {
      {"com.microsoft.GatherBlockQuantized", 1, "bits block_size gather_axis quantize_axis",
       GatherBlockQuantized, /*takes_four_bits=*/true},
      {"com.microsoft.MatMulNBits", 1, "K N accuracy_level bits block_size", MatMulNBits},
  };
}

}  // namespace planish::onnx
