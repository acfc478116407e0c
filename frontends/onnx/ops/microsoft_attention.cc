// The forms of attention that ONNX Runtime's optimizer writes.

#include "frontends/onnx/ops/heads.h"
#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

Expr Attend(const Call& call, Expr queries, Expr keys, Expr values,
            absl::FunctionRef<Expr(Expr scores)> mask) {
  const DType dtype = queries.dtype();
  const Expr scores = SoftCapped(
      call, MultiplyByHead(Widened(queries), Widened(keys), true) * ScaleOf(call, queries));
  return Cast(JoinHeads(MultiplyByHead(Op("Softmax", {mask(scores)}), Widened(values), false)),
              dtype);
}

// `mask` is a length for each sequence, or those and then their starts, or a flag for each key.
Expr UnpaddedKeys(Expr mask, Expr scores) {
  if (mask.rank() > 3) Refuse("a mask of rank ", mask.rank());
  if (mask.rank() > 1) return 0 < ExpandDims(mask.rank() == 2 ? ExpandDims(mask, 1) : mask, 1);
  const Size batch = SizeOf(scores, 0);
  const Expr key = Iota(*mask.emitter, SizeOf(scores, 3), mask.dtype());
  const Expr bounds = Concat({mask, Zeros(mask, {batch})}, 0);
  const auto part = [&](const Size& first) {
    return Along(Slice(bounds, 0, {first, first + batch}), 0, 4);
  };
  return (key < part(0)) & (part(batch) <= key);
}

Expr AttendUnpadded(const Call& call, const Exprs& operands, Expr mask, Expr bias) {
  if (call.Flag("do_rotary") || call.Flag("past_present_share_buffer"))
    Refuse("do_rotary or past_present_share_buffer");
  return Attend(call, operands[0], operands[1], operands[2], [&](Expr scores) {
    const Expr filler = Like(scores, call.Float("mask_filter_value", -10000));
    if (mask)
      bias = AddIfAny(Select(UnpaddedKeys(mask, scores), Like(scores, 0), filler), Widened(bias));
    scores = AddIfAny(scores, Widened(bias));
    if (!call.Flag("unidirectional")) return scores;
    const Size count = SizeOf(scores, 2);
    const Expr query =
        ExpandDims(Iota(call.emitter(), count), 1) + (SizeOf(scores, 3) - count).In(call.emitter());
    return Select(Iota(call.emitter(), SizeOf(scores, 3)) <= query, scores, Lowest(scores));
  });
}

// `packed` has the queries, keys and values side by side, and `past` the last two stacked.
Results AttendPacked(const Call& call, Expr packed, Expr mask, Expr past, Expr bias) {
  const Dims* sizes = call.Find<Dims>("qkv_hidden_sizes");
  Exprs operands = sizes != nullptr ? Split(packed, 2, AsSizes(*sizes)) : Split(packed, 2, 3);
  Require(operands.size() == 3, "qkv_hidden_sizes needs three sizes");
  for (int i = 0; i < 3; ++i) {
    operands[i] = SplitHeads(operands[i], call.Int("num_heads"));
    if (past && i > 0)
      operands[i] = AfterPast(Gather(past, call.emitter().Int(i - 1), 0), operands[i]);
  }
  return {AttendUnpadded(call, operands, mask, bias),
          call.wants(1) ? Stack({operands[1], operands[2]}, 0) : Expr()};
}

Results Attention(const Call& call) {
  const Expr packed = AddIfAny(MatMul(call.input(0), call.input(1)), call.optional(2));
  return AttendPacked(call, packed, call.optional(3), call.optional(4), call.optional(5));
}

Results QAttention(const Call& call) {
  const Expr sums = MultiplyCodes(call.input(0), call.optional(6), call.input(1), call.optional(7));
  const Expr scale = call.input(3) * call.input(4);
  const Expr packed =
      Cast(Cast(sums, DType::kFloat32) * Widened(scale), scale.dtype()) + call.input(2);
  return AttendPacked(call, packed, call.optional(5), call.optional(8), {});
}

Results MultiHeadAttention(const Call& call) {
  if (!call.optional(2)) Refuse("packed operands");
  if (call.optional(8) || call.optional(9)) Refuse("a shared cache");
  Exprs operands;
  const Size depth = SizeOf(call.input(), 2);
  for (int i = 0; i < 3; ++i) {
    Expr x = call.input(i);
    // Keys and values that come by head have their bias already.
    if (x.rank() == 3) {
      if (call.optional(3)) x = x + Slice(call.input(3), 0, {depth * i, depth * i + SizeOf(x, 2)});
      x = SplitHeads(x, call.Int("num_heads"));
    }
    operands.push_back(i > 0 ? AfterPast(call.optional(5 + i), x) : x);
  }
  return {AttendUnpadded(call, operands, call.optional(4), call.optional(5)), operands[1],
          operands[2]};
}

// Writes each sequence's new rows at its own place, in a cache of `capacity` rows. It keeps to ops
// that take free sizes, so that a decoder is not compiled for each step.
Expr Store(Expr past, Expr rows, Expr starts, const Size& capacity) {
  Emitter& emitter = *rows.emitter;
  const Expr at = Iota(emitter, capacity) - starts;
  const Expr count = SizeOf(rows, 2).Like(at);
  const auto where = [](Expr flags) { return ExpandDims(ExpandDims(flags, 1), 3); };
  const Expr firsts = ExpandDims(Iota(emitter, SizeOf(rows, 0)), 1) * count;
  const Expr picked =
      Gather(MergeAxes(MoveAxis(rows, 2, 1), 0, 2), firsts + Clamp(at, Like(at, 0), count - 1), 0);
  const Expr added = Select(where(at < count), MoveAxis(picked, 1, 2), Like(rows, 0));
  const Expr old = past ? Slice(AfterPast(past, rows), 2, {0, capacity}) : Like(rows, 0);
  return Select(where(at < 0), old, added);
}

Results GroupQueryAttention(const Call& call) {
  if (call.optional(11) || call.Int("smooth_softmax", 0) > 0) Refuse("a smooth softmax");
  if (call.optional(12) || call.wants(3)) Refuse("a quantized cache, or an output of scores");
  Emitter& emitter = call.emitter();
  const Sizes heads = {call.Int("num_heads"), call.Int("kv_num_heads"), call.Int("kv_num_heads")};
  Exprs operands;
  if (!call.optional(1))
    operands = Split(SplitHeads(call.input(), heads[0] + heads[1] * 2), 1, heads);
  for (size_t i = operands.size(); i < 3; ++i)
    operands.push_back(SplitHeads(call.input(i), heads[i]));
  const Size count = SizeOf(operands[0], 2);
  const Size longest = call.input(6);
  const Expr lengths = Reshape(Cast(call.input(5), DType::kInt64), {-1, 1}) + 1;
  // Prompts are padded at their ends.
  const Expr starts = Select(Equal(longest.In(emitter), count.In(emitter)), Like(lengths, 0),
                             lengths - count.In(emitter));
  const Expr positions = starts + Iota(emitter, count);
  for (int i = 0; call.Flag("do_rotary") && i < 2; ++i) {
    const Expr at = call.optional(9) ? call.input(9) : positions;
    operands[i] = Rotate(operands[i], Gather(call.input(7), at, 0), Gather(call.input(8), at, 0),
                         call.Flag("rotary_interleaved"));
  }
  const Size capacity = call.optional(3) ? Max(longest, SizeOf(call.input(3), 2)) : longest;
  const Expr keys = Store(call.optional(3), operands[1], starts, capacity);
  const Expr values = Store(call.optional(4), operands[2], starts, capacity);
  const auto mask = [&](Expr scores) {
    const Expr age = ExpandDims(ExpandDims(positions, 1), 3) - Iota(emitter, capacity);
    const int64_t window = call.Int("local_window_size", -1);
    if (const Expr bias = call.optional(10))
      scores = scores + Pad(Widened(bias), 3, {0, capacity - SizeOf(bias, 3)});
    return Select(window > 0 ? (0 <= age) & (age < emitter.Int(window)) : 0 <= age, scores,
                  Lowest(scores));
  };
  return {Attend(call, operands[0], keys, values, mask), keys, values};
}

Expr RotaryEmbedding(const Call& call) {
  if (call.Flag("is_packed_batching")) Refuse("is_packed_batching");
  const Expr x = call.input();
  const Size heads = call.Flag("num_heads") ? call.Int("num_heads")
                                            : SizeOf(x, 2) / (SizeOf(call.input(2), 1) * 2);
  const Expr by_head = x.rank() == 4 ? x : SplitHeads(x, heads);
  Expr at = call.input(1);
  // One number is the first position.
  if (at.rank() < 2 || at.shape().num_elements() == 1)
    at = ExpandDims(Iota(call.emitter(), SizeOf(by_head, 2)) + Reshape(at, {}), 0);
  const Expr rotated = Rotate(by_head, Gather(call.input(2), at, 0), Gather(call.input(3), at, 0),
                              call.Flag("interleaved"));
  return x.rank() == 4 ? rotated : JoinHeads(rotated);
}

}  // namespace

Translations MicrosoftAttentionOps() {
  return {
      {"com.microsoft.Attention", 1,
       "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
       "rotary_embedding_dim scale unidirectional",
       Attention},
      {"com.microsoft.GroupQueryAttention", 1,
       "do_rotary kv_num_heads local_window_size num_heads qk_output rotary_interleaved scale "
       "smooth_softmax softcap",
       GroupQueryAttention},
      {"com.microsoft.MultiHeadAttention", 1, "mask_filter_value num_heads scale unidirectional",
       MultiHeadAttention},
      {"com.microsoft.QAttention", 1,
       "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional",
       QAttention},
      // ONNX Runtime ignores `scale`.
      {"com.microsoft.RotaryEmbedding", 1,
       "interleaved is_packed_batching num_heads rotary_embedding_dim scale", RotaryEmbedding},
  };
}

}  // namespace planish::onnx
