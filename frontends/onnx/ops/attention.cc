// ONNX's own attention and rotary embedding.

#include "frontends/onnx/ops/heads.h"
#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// Those that a query may see, or none if it may see all.
Expr VisibleKeys(const Call& call, Expr queries, Expr keys) {
  Emitter& emitter = call.emitter();
  const Size count = SizeOf(queries, 2);
  const Expr key = Iota(emitter, SizeOf(keys, 2));
  const Expr lengths = call.optional(6) ? Along(call.input(6), 0, 4) : Expr();
  const Expr first = call.optional(4) ? SizeOf(call.input(4), 2).In(emitter)
                     : lengths        ? lengths - count.In(emitter)
                                      : emitter.Int(0);
  const Expr query = ExpandDims(Iota(emitter, count), 1) + first;
  Expr visible;
  const auto require = [&](Expr condition) { visible = visible ? visible & condition : condition; };
  if (lengths) require(key < lengths);
  if (call.Flag("is_causal")) require(key <= query);
  if (const int64_t reach = call.Int("left_window_size", -1); reach >= 0)
    require(query - key <= emitter.Int(reach));
  if (const int64_t reach = call.Int("right_window_size", -1); reach >= 0)
    require(key - query <= emitter.Int(reach));
  return visible;
}

// What the masks add to the scores, or none.
Expr BiasOf(const Call& call, Expr queries, Expr keys) {
  const Expr hidden = Lowest(queries);
  Expr bias = call.optional(3);
  if (bias) {
    bias = bias.dtype() == DType::kBool ? Select(bias, Like(hidden, 0), hidden)
                                        : Cast(bias, hidden.dtype());
    // Before opset 24 a short mask broadcasts.
    if (call.opset() >= 24) bias = Pad(bias, -1, {0, SizeOf(keys, 2) - SizeOf(bias, -1)}, hidden);
  }
  const Expr visible = VisibleKeys(call, queries, keys);
  return visible ? Select(visible, bias ? bias : Like(hidden, 0), hidden) : bias;
}

// 16-bit floats are rounded after each step, as the op's definition has it.
Results Attention(const Call& call) {
  const bool has_heads = call.input().rank() == 4;
  const auto operand = [&](int index, const char* heads) {
    return has_heads ? call.input(index) : SplitHeads(call.input(index), call.Int(heads));
  };
  const Expr queries = operand(0, "q_num_heads");
  const Expr keys = AfterPast(call.optional(4), operand(1, "kv_num_heads"));
  const Expr values = AfterPast(call.optional(5), operand(2, "kv_num_heads"));
  const Expr scale = ScaleOf(call, queries);
  const Expr root = Cast(Op("Sqrt", {scale}), queries.dtype());
  const Expr products = scale.dtype() == queries.dtype()
                            ? MultiplyByHead(queries, keys, true) * scale
                            : MultiplyByHead(queries * root, keys * root, true);
  const Expr capped = SoftCapped(call, products);
  const Expr bias = BiasOf(call, queries, keys);
  const Expr scores = AddIfAny(capped, bias);
  Expr weights = Cast(Softmax(Cast(scores, call.Type("softmax_precision", scores.dtype())), -1),
                      scores.dtype());
  Expr result = MultiplyByHead(Cast(weights, values.dtype()), values, false);
  if (bias) {
    // A query that sees no key gives zeros.
    const Expr is_blind = Equal(Reduce("Max", bias, {-1}), Lowest(bias));
    weights = Select(is_blind, Like(weights, 0), weights);
    result = Select(is_blind, Like(result, 0), result);
  }
  const Exprs stages = {products, capped, scores, weights};
  const int64_t stage = call.Int("qk_matmul_output_mode", 0);
  Require(stage >= 0 && stage < std::ssize(stages), "qk_matmul_output_mode is out of range");
  return {Cast(has_heads ? result : JoinHeads(result), queries.dtype()), keys, values,
          stages[stage]};
}

Expr RotaryEmbedding(const Call& call) {
  const auto table = [&](int index) {
    return call.optional(3) ? Gather(call.input(index), call.input(3), 0) : call.input(index);
  };
  const Expr x = call.input();
  const Expr rotated = Rotate(x.rank() == 4 ? x : SplitHeads(x, call.Int("num_heads")), table(1),
                              table(2), call.Flag("interleaved"));
  return x.rank() == 4 ? rotated : JoinHeads(rotated);
}

}  // namespace

Translations AttentionOps() {
  return {
      {"Attention", 23,
       "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode "
       "right_window_size scale softcap softmax_precision",
       Attention},
      // The tables' width tells how much is rotated.
      {"RotaryEmbedding", 23, "interleaved num_heads rotary_embedding_dim", RotaryEmbedding},
  };
}

}  // namespace planish::onnx
