// Recurrent layers, each a loop over time.

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

using Activation = std::function<Expr(Expr)>;

// Those that take an alpha or a beta take the next of its list.
std::vector<Activation> ActivationsOf(const Call& call, const std::vector<std::string>& defaults,
                                      size_t directions) {
  std::vector<std::string> names;
  for (size_t i = 0; i < directions; ++i)
    names.insert(names.end(), defaults.begin(), defaults.end());
  names = call.Get<std::vector<std::string>>("activations", names);
  Require(names.size() >= defaults.size() * directions, "it has too few activations");
  const auto taker = [&](const char* list) {
    return [values = call.Get<std::vector<float>>(list, std::vector<float>()),
            next = size_t{0}](double otherwise) mutable {
      return next < values.size() ? values[next++] : otherwise;
    };
  };
  auto alpha = taker("activation_alpha");
  auto beta = taker("activation_beta");
  const auto named = [&](const std::string& name) -> Activation {
    for (const char* op : {"Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"}) {
      if (absl::EqualsIgnoreCase(name, op)) return [op](Expr x) { return Op(op, {x}); };
    }
    const std::string kind = absl::AsciiStrToLower(name);
    if (kind == "affine") return [a = alpha(1), b = beta(0)](Expr x) { return x * a + b; };
    if (kind == "elu")
      return [a = alpha(1)](Expr x) { return Select(x < 0, Op("Expm1", {x}) * a, x); };
    if (kind == "hardsigmoid")
      return [a = alpha(0.2), b = beta(0.5)](Expr x) { return Clamp(x * a + b, 0, 1); };
    if (kind == "leakyrelu") return [a = alpha(0.01)](Expr x) { return Select(x < 0, x * a, x); };
    if (kind == "scaledtanh")
      return [a = alpha(1), b = beta(1)](Expr x) { return Op("Tanh", {x * b}) * a; };
    if (kind == "thresholdedrelu")
      return [a = alpha(1)](Expr x) { return Select(a < x, x, Like(x, 0)); };
    Refuse("activation ", name);
  };
  std::vector<Activation> activations(names.size());
  std::ranges::transform(names, activations.begin(), named);
  return activations;
}

// One direction of a layer.
struct Cell {
  Expr Activate(int which, Expr x) const {
    const auto* bound = call.Find<float>("clip");
    return activations[which](bound != nullptr ? Clamp(x, -*bound, *bound) : x);
  }

  const Call& call;
  absl::Span<const Activation> activations;
  // [hidden, gates * hidden], and its bias.
  Expr recurrence;
  Expr bias;
  Expr peepholes;
};

struct Kind {
  int gates;
  int states;
  std::vector<std::string> activations;
  // From the input's share of the gates and the state, to the next state.
  Exprs (*step)(const Cell&, Expr input, const Exprs& state);
};

Exprs PlainStep(const Cell& cell, Expr input, const Exprs& state) {
  return {cell.Activate(0, input + MatMul(state[0], cell.recurrence) + cell.bias)};
}

// The gates are: update, reset, candidate.
Exprs GruStep(const Cell& cell, Expr input, const Exprs& state) {
  const Expr hidden = state[0];
  const bool resets_last = cell.call.Flag("linear_before_reset");
  const Size size = SizeOf(cell.recurrence, 0);
  const Span early = resets_last ? Span() : Span{0, size * 2};
  const Exprs fed = Split(input, 1, 3);
  const Exprs recurring =
      Split(MatMul(hidden, Slice(cell.recurrence, 1, early)) + Slice(cell.bias, 0, early), 1,
            resets_last ? 3 : 2);
  const Expr update = cell.Activate(0, fed[0] + recurring[0]);
  const Expr reset = cell.Activate(0, fed[1] + recurring[1]);
  const Span late = {size * 2};
  const Expr recalled = resets_last ? reset * recurring[2]
                                    : MatMul(reset * hidden, Slice(cell.recurrence, 1, late)) +
                                          Slice(cell.bias, 0, late);
  return {(1 - update) * cell.Activate(1, fed[2] + recalled) + update * hidden};
}

// The gates are: input, output, forget, candidate.
Exprs LstmStep(const Cell& cell, Expr input, const Exprs& state) {
  const Exprs sums = Split(input + MatMul(state[0], cell.recurrence) + cell.bias, 1, 4);
  const auto gate = [&](int which, Expr memory) {
    return cell.Activate(0, cell.peepholes
                                ? sums[which] + Split(cell.peepholes, 0, 3)[which] * memory
                                : sums[which]);
  };
  const Expr admitted = gate(0, state[1]);
  const Expr kept = cell.call.Flag("input_forget") ? 1 - admitted : gate(2, state[1]);
  const Expr memory = kept * state[1] + admitted * cell.Activate(1, sums[3]);
  return {gate(1, memory) * cell.activations[2](memory), memory};
}

// `x` is [time, batch, inputs]. Returns the outputs, and then the last state.
Exprs RunDirection(const Call& call, const Kind& kind, Expr x, int direction, bool is_reversed,
                   absl::Span<const Activation> activations) {
  Emitter& emitter = call.emitter();
  const auto own = [&](int input, int axis = 0) {
    const Expr all = input <= 2 ? call.input(input) : call.optional(input);
    return all ? Widened(Squeeze(Slice(all, axis, {direction, direction + 1}), {axis})) : all;
  };
  const Expr recurrence = Transpose(own(2), {1, 0});
  const Size hidden = SizeOf(recurrence, 0);
  const Exprs biases = Split(own(3) ? own(3) : Zeros(x, {hidden * 2 * kind.gates}), 0, 2);
  const Cell cell{call, activations, recurrence, biases[1], own(7)};
  const Expr lengths = call.optional(4);
  const auto in_order = [&](Expr steps) {
    if (!is_reversed) return steps;
    return lengths ? Op("ReverseSequence", {steps, lengths}, {{"seq_dim", 0}, {"batch_dim", 1}})
                   : Reverse(steps, {0});
  };
  Exprs state;
  for (int i = 0; i < kind.states; ++i) {
    const Expr given = own(5 + i, call.Flag("layout") ? 1 : 0);
    state.push_back(given ? given : Zeros(x, {SizeOf(x, 1), hidden}));
  }
  Exprs sequences = {MatMul(in_order(x), Transpose(own(1), {1, 0})) + biases[0]};
  if (lengths)
    sequences.push_back(
        ExpandDims(Along(Iota(emitter, SizeOf(x, 0), lengths.dtype()), 0, 2) < lengths, 2));
  Exprs results = Scan(state, sequences, [&](const Exprs& now) {
    Exprs next = kind.step(cell, now[kind.states], now);
    next.push_back(lengths ? Select(now.back(), next[0], Like(x, 0)) : next[0]);
    for (int i = 0; lengths && i < kind.states; ++i) next[i] = Select(now.back(), next[i], now[i]);
    return next;
  });
  results.insert(results.begin(), in_order(results.back()));
  results.pop_back();
  return results;
}

auto Layer(const Kind& kind) {
  return [kind](const Call& call) {
    const std::string way = call.Choice("direction", {"forward", "reverse", "bidirectional"});
    const int directions = way == "bidirectional" ? 2 : 1;
    const bool is_batch_first = call.Flag("layout");
    const Expr x =
        MoveAxis(Widened(Ensure(call.input(), Shape::OfRank(3))), is_batch_first ? 1 : 0, 0);
    const std::vector<Activation> activations = ActivationsOf(call, kind.activations, directions);
    std::vector<Exprs> parts(1 + kind.states);
    for (int direction = 0; direction < directions; ++direction) {
      const Exprs results =
          RunDirection(call, kind, x, direction, way == "reverse" || direction == 1,
                       absl::MakeSpan(activations).subspan(direction * kind.activations.size()));
      for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(results[i]);
    }
    Exprs outputs;
    for (const Exprs& part : parts) {
      const Expr all = Cast(Stack(part, outputs.empty() ? 1 : 0), call.input().dtype());
      outputs.push_back(is_batch_first ? MoveAxis(all, -2, 0) : all);
    }
    return outputs;
  };
}

Results LinearAttention(const Call& call) {
  const std::string rule = call.Choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  const Size key_heads = call.Int("kv_num_heads");
  const Size value_heads = call.Flag("v_num_heads") ? call.Int("v_num_heads") : key_heads;
  // [time, batch, key heads, heads of each, depth], so that all broadcast.
  const auto by_head = [&](int input, const Size& heads) {
    const Expr x = Cast(call.input(input), DType::kFloat32);
    return MoveAxis(
        SplitAxis(x, 2, {Min(heads, key_heads), Max(heads / key_heads, 1), SizeOf(x, 2) / heads}),
        1, 0);
  };
  const Expr keys = by_head(1, key_heads);
  const Expr values = by_head(2, value_heads);
  Exprs sequences = {by_head(0, call.Int("q_num_heads")), keys, values};
  if (rule.starts_with("gated")) sequences.push_back(Op("Exp", {by_head(4, value_heads)}));
  if (rule.ends_with("delta")) sequences.push_back(by_head(5, SizeOf(call.input(5), 2)));
  const Sizes state_sizes =
      Joined(Part(SizesOf(values), 1, 4), {SizeOf(keys, 4), SizeOf(values, 4)});
  const Expr past = call.optional(3);
  const auto read = [](Expr state, Expr key) {
    return Reduce("Sum", state * ExpandDims(key, -1), {3}, /*keeps_dims=*/false);
  };
  const Exprs results =
      Scan({past ? Reshape(Cast(past, DType::kFloat32), state_sizes) : Zeros(keys, state_sizes)},
           sequences, [&](const Exprs& now) -> Exprs {
             Expr state = rule.starts_with("gated") ? now[0] * ExpandDims(now[4], -1) : now[0];
             const Expr value =
                 rule.ends_with("delta") ? now.back() * (now[3] - read(state, now[2])) : now[3];
             state = state + ExpandDims(now[2], -1) * ExpandDims(value, -2);
             if (call.wants(2)) return {state, read(state, now[1]), state};
             return {state, read(state, now[1])};
           });
  const double given = call.Float("scale", 0);
  const Expr scale = given != 0 ? Like(keys, given) : Op("Rsqrt", {SizeOf(keys, 4).Like(keys)});
  const DType state_dtype = (past ? past : call.input()).dtype();
  return {Cast(MoveAxis(MergeAxes(results[1], 2, 5), 0, 1) * scale, call.input().dtype()),
          Cast(MergeAxes(results[0], 1, 3), state_dtype),
          call.wants(2) ? Cast(MoveAxis(MergeAxes(results[2], 2, 4), 0, 1), state_dtype) : Expr()};
}

}  // namespace

Translations RecurrentOps() {
  return {
      {"GRU", 7,
       "activation_alpha activation_beta activations clip direction hidden_size layout "
       "linear_before_reset",
       Layer({3, 1, {"Sigmoid", "Tanh"}, GruStep})},
      {"LSTM", 7,
       "activation_alpha activation_beta activations clip direction hidden_size input_forget "
       "layout",
       Layer({4, 2, {"Sigmoid", "Tanh", "Tanh"}, LstmStep})},
      // `chunk_size` is only a hint.
      {"LinearAttention", 27, "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads",
       LinearAttention},
      {"RNN", 7, "activation_alpha activation_beta activations clip direction hidden_size layout",
       Layer({1, 1, {"Tanh"}, PlainStep})},
  };
}

}  // namespace planish::onnx
