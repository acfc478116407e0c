// TensorFlow's fused LSTM and GRU cells. Each weight matrix has the rows for x above those for h.

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/rnn/gates.h"
#include "ops/rnn/register.h"
#include "ops/rnn/scan.h"

namespace planish {
namespace {

using array::CheckShape;
using array::MultiplyDims;

// The inputs of LSTMBlockCell. BlockLSTM has one more before them.
enum LstmInput { kX, kCell, kHidden, kWeights, kInputPeep, kForgetPeep, kOutputPeep, kBias };

struct LstmKind {
  // Whether the gates are stored as input, forget, candidate, output; if not, the middle two are
  // swapped and there is a `forget_bias`.
  bool is_second_version;
  bool runs_sequence;

  int first_input() const { return runs_sequence ? 1 : 0; }
};

// A step's results, in the order of the op's outputs.
struct LstmStep {
  Term input_gate, cell, forget_gate, output_gate, candidate, squashed_cell, hidden;
};

absl::Status LstmShape(OpContext& op, LstmKind kind) {
  const int first = kind.first_input();
  if (kind.runs_sequence) RETURN_IF_ERROR(array::CheckOneElement(op, 0, "seq_len_max"));
  RETURN_IF_ERROR(array::CheckRank(op, first + kX, "x", kind.runs_sequence ? 3 : 2));
  Dims dims = op.input_shape(first + kX).dims();
  RETURN_IF_ERROR(CheckShape(op, first + kCell, "cs_prev", {dims[dims.size() - 2], kUnknownDim}));
  const Shape& state = op.input_shape(first + kCell);
  const int64_t units = state[1];
  const int64_t gates = MultiplyDims(4, units);
  RETURN_IF_ERROR(CheckShape(op, first + kHidden, "h_prev", state));
  RETURN_IF_ERROR(
      CheckShape(op, first + kWeights, "w", {array::AddDims(dims.back(), units), gates}));
  RETURN_IF_ERROR(CheckShape(op, first + kBias, "b", {gates}));
  const Shape peephole = {op.attrs().Bool("use_peephole") ? units : kUnknownDim};
  RETURN_IF_ERROR(CheckShape(op, first + kInputPeep, "wci", peephole));
  RETURN_IF_ERROR(CheckShape(op, first + kForgetPeep, "wcf", peephole));
  RETURN_IF_ERROR(CheckShape(op, first + kOutputPeep, "wco", peephole));
  dims.back() = units;
  for (int i = 0; i < op.num_outputs(); ++i) op.set_output_shape(i, Shape(dims));
  return absl::OkStatus();
}

// The decomposition's inputs are those of the cell, but for x and the weights, which `gates`
// covers.
LstmStep StepLstm(Decomposer& d, Term gates, LstmKind kind) {
  const AttrMap& attrs = d.op().attrs();
  const auto peeping = [&](Term gate, Term cell, LstmInput weights) {
    return Map("Sigmoid", attrs.Bool("use_peephole") ? gate + cell * d.input(weights) : gate);
  };
  Terms parts = SplitGates(gates, 4);
  if (!kind.is_second_version) {
    std::swap(parts[1], parts[2]);
    parts[1] = parts[1] + attrs.Float("forget_bias");
  }
  LstmStep step{};
  step.input_gate = peeping(parts[0], d.input(kCell), kInputPeep);
  step.forget_gate = peeping(parts[1], d.input(kCell), kForgetPeep);
  step.candidate = Map("Tanh", parts[2]);
  step.cell = step.input_gate * step.candidate + step.forget_gate * d.input(kCell);
  if (const float clip = attrs.Float("cell_clip"); clip > 0) {
    const DType dtype = d.op().output_dtype();
    step.cell = d.Apply("Maximum", {d.Apply("Minimum", {step.cell, d.Scalar(dtype, clip)}),
                                    d.Scalar(dtype, -clip)});
  }
  step.squashed_cell = Map("Tanh", step.cell);
  step.output_gate = peeping(parts[3], step.cell, kOutputPeep);
  step.hidden = step.output_gate * step.squashed_cell;
  return step;
}

// [x, h] times the weights, plus the bias.
Term Affine(Term x, Term h, Term weights, Term bias) {
  Decomposer& d = *x.decomposer;
  return MatMul(d.Apply("ConcatV2", {x, h, d.Int(1)}), weights) + bias;
}

Terms LstmCell(Decomposer& d, LstmKind kind) {
  const Term gates = Affine(d.input(kX), d.input(kHidden), d.input(kWeights), d.input(kBias));
  const auto [i, cs, forget, o, ci, co, h] = StepLstm(d, gates, kind);
  return {i, cs, forget, o, ci, co, h};
}

// What x adds to the gates is one product for all steps. TensorFlow leaves the gates of the steps
// from `seq_len_max` on uninitialized; here they are 0, like the states.
Terms LstmSequence(Decomposer& d, LstmKind kind) {
  const auto input = [&](LstmInput index) { return d.input(kind.first_input() + index); };
  const Shape x = d.type(input(kX)).shape;
  const int64_t features = x[2];
  const int64_t units = d.op().output_shape()[2];
  const Term rows = d.Reshape(input(kX), {Product({x[0], x[1]}), features});
  const Term inflow =
      MatMul(rows, d.Part(input(kWeights), 0, {features, 4 * units})) + input(kBias);
  const Scan scan{.sequences = {d.Reshape(inflow, {x[0], x[1], 4 * units})},
                  .states = {input(kCell), input(kHidden)},
                  .invariants = {d.Part(input(kWeights), features * 4 * units, {units, 4 * units}),
                                 input(kInputPeep), input(kForgetPeep), input(kOutputPeep)},
                  .step = [kind](Decomposer& step) -> Terms {
                    const Term gates =
                        step.input(kX) + MatMul(step.input(kHidden), step.input(kWeights));
                    const auto [i, cs, forget, o, ci, co, h] = StepLstm(step, gates, kind);
                    return {cs, h, i, forget, o, ci, co};
                  },
                  .results = d.op().num_outputs(),
                  .limit = d.input(0)};
  const Terms stacks = scan.Apply(d);
  return {stacks[2], stacks[0], stacks[3], stacks[4], stacks[5], stacks[6], stacks[1]};
}

OpSpec LstmOp(const OpTable& ops, absl::string_view head, absl::string_view attrs, LstmKind kind) {
  const auto define = kind.runs_sequence ? LstmSequence : LstmCell;
  OpSpec spec = DecomposedOp(
      ops,
      absl::StrCat(head, R"(x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T)
          -> (i: T, cs: T, f: T, o: T, ci: T, co: T, h: T) {use_peephole: bool = false, )",
                   attrs, "}"),
      [=](Decomposer& d) { return define(d, kind); },
      [=](OpContext& op) { return LstmShape(op, kind); });
  if (kind.runs_sequence) spec.lower = nullptr;
  return spec;
}

enum GruInput { kGruX, kGruHidden, kGateWeights, kCandidateWeights, kGateBias, kCandidateBias };

absl::Status GruShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, kGruX, "x", 2));
  const Shape& x = op.input_shape(kGruX);
  RETURN_IF_ERROR(CheckShape(op, kGruHidden, "h_prev", {x[0], kUnknownDim}));
  const int64_t units = op.input_shape(kGruHidden)[1];
  const int64_t rows = array::AddDims(x[1], units);
  RETURN_IF_ERROR(CheckShape(op, kGateWeights, "w_ru", {rows, MultiplyDims(2, units)}));
  RETURN_IF_ERROR(CheckShape(op, kCandidateWeights, "w_c", {rows, units}));
  RETURN_IF_ERROR(CheckShape(op, kGateBias, "b_ru", {MultiplyDims(2, units)}));
  RETURN_IF_ERROR(CheckShape(op, kCandidateBias, "b_c", {units}));
  for (int i = 0; i < op.num_outputs(); ++i) op.set_output_shape(i, {x[0], units});
  return absl::OkStatus();
}

Terms GruCell(Decomposer& d) {
  const Term x = d.input(kGruX);
  const Term h = d.input(kGruHidden);
  const Terms gates =
      SplitGates(Map("Sigmoid", Affine(x, h, d.input(kGateWeights), d.input(kGateBias))), 2);
  const Term reset = gates[0];
  const Term update = gates[1];
  const Term candidate =
      Map("Tanh", Affine(x, h * reset, d.input(kCandidateWeights), d.input(kCandidateBias)));
  return {reset, update, candidate, update * (h - candidate) + candidate};
}

}  // namespace

void RegisterBlockCellOps(OpTable& ops) {
  ops.Needs({"Sigmoid", "Tanh"});
  constexpr absl::string_view kFirstAttrs = "forget_bias: float = 1.0, cell_clip: float = 3.0";
  ops.Add(LstmOp(ops, "LSTMBlockCell(", kFirstAttrs, {}));
  ops.Add(LstmOp(ops, "BlockLSTM(seq_len_max: int64, ", kFirstAttrs, {.runs_sequence = true}));
  ops.Add(LstmOp(ops, "BlockLSTMV2(seq_len_max: int64, ", "cell_clip: float = 0.0",
                 {.is_second_version = true, .runs_sequence = true}));
  ops.Add(DecomposedOp(ops, R"(GRUBlockCell(x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T)
                              -> (r: T, u: T, c: T, h: T))",
                       GruCell, GruShape));
}

}  // namespace planish
