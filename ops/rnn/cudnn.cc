// cuDNN's stacks of recurrent layers, which TensorFlow runs only on a GPU.
//
// A pass is one direction of one layer. `params` holds each pass's matrices, [gates * units, depth]
// for its input and [gates * units, units] for its state, and after all those each pass's two
// biases.

#include <algorithm>
#include <iterator>
#include <limits>
#include <string>
#include <utility>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/rnn/gates.h"
#include "ops/rnn/register.h"
#include "ops/rnn/scan.h"

namespace planish {
namespace {

using array::AddDims;
using array::CheckShape;
using array::MultiplyDims;

enum Input { kSequence, kHidden, kCell, kParams, kLengths };
enum Output { kOutputSequence, kFinalHidden, kFinalCell, kFirstReserve };

// Each pass is set up on its own, so their number is bounded.
constexpr int64_t kMaxPasses = 1024;

// From what the input and the hidden state add to the gates, and the states, to the next states.
using CellDefinition = Terms (*)(Term inflow, Term feedback, const Terms& states);

Terms LstmCell(Term inflow, Term feedback, const Terms& states) {
  const Terms gates = SplitGates(inflow + feedback, 4);
  const Term cell =
      Map("Sigmoid", gates[0]) * Map("Tanh", gates[2]) + Map("Sigmoid", gates[1]) * states[1];
  return {Map("Sigmoid", gates[3]) * Map("Tanh", cell), cell};
}

Terms GruCell(Term inflow, Term feedback, const Terms& states) {
  const Terms in = SplitGates(inflow, 3);
  const Terms back = SplitGates(feedback, 3);
  const Term candidate = Map("Tanh", in[2] + Map("Sigmoid", in[0] + back[0]) * back[2]);
  return {Map("Sigmoid", in[1] + back[1]) * (states[0] - candidate) + candidate};
}

struct Mode {
  absl::string_view name;
  int gates;
  int states;
  CellDefinition cell;
};

constexpr Mode kModes[] = {
    {"lstm", 4, 2, LstmCell},
    {"gru", 3, 1, GruCell},
    {"rnn_tanh", 1, 1, [](Term a, Term b, const Terms&) { return Terms{Map("Tanh", a + b)}; }},
    {"rnn_relu", 1, 1, [](Term a, Term b, const Terms&) { return Terms{Map("Relu", a + b)}; }},
};

// In a shape rule, any size may be unknown.
struct Stack {
  static absl::StatusOr<Stack> Read(const OpContext& op) {
    const AttrMap& attrs = op.attrs();
    const std::string& name = attrs.String("rnn_mode");
    const Mode* mode = std::ranges::find(kModes, name, &Mode::name);
    if (mode == std::end(kModes)) return InvalidArgument("there is no rnn_mode '", name, "'");
    const std::string& direction = attrs.String("direction");
    if (direction != "unidirectional" && direction != "bidirectional") {
      return InvalidArgument("there is no direction '", direction, "'");
    }
    RETURN_IF_ERROR(array::CheckRank(op, kSequence, "the input", 3));
    RETURN_IF_ERROR(array::CheckRank(op, kHidden, "input_h", 3));
    const bool has_lengths = op.num_inputs() > kLengths;
    const int time_axis = !has_lengths || attrs.Bool("time_major") ? 0 : 1;
    const Shape& sequence = op.input_shape(kSequence);
    const Shape& hidden = op.input_shape(kHidden);
    return Stack{.mode = *mode,
                 .directions = direction == "bidirectional" ? 2 : 1,
                 .is_time_major = time_axis == 0,
                 .has_lengths = has_lengths,
                 .steps = sequence[time_axis],
                 .batch = sequence[1 - time_axis],
                 .depth = sequence[2],
                 .passes = hidden[time_axis],
                 .units = hidden[2]};
  }

  int64_t width() const { return MultiplyDims(mode.gates, units); }
  int64_t output_depth() const { return MultiplyDims(directions, units); }

  int64_t MatrixElements() const {
    if (passes == kUnknownDim) return kUnknownDim;
    const int64_t inputs =
        AddDims(MultiplyDims(directions, depth), MultiplyDims(passes - directions, output_depth()));
    return MultiplyDims(width(), AddDims(inputs, MultiplyDims(passes, units)));
  }

  Mode mode;
  int directions;
  bool is_time_major;
  bool has_lengths;
  int64_t steps, batch, depth, passes, units;
};

absl::Status CheckSupported(const OpContext& op, const Stack& stack) {
  const AttrMap& attrs = op.attrs();
  const std::string& input_mode = attrs.String("input_mode");
  if (input_mode != "linear_input" &&
      (input_mode != "auto_select" || (stack.depth == stack.units && stack.units != kUnknownDim))) {
    return Unimplemented("input_mode '", input_mode, "' is not supported");
  }
  if (stack.has_lengths && attrs.Int("num_proj") != 0) {
    return Unimplemented("num_proj is not supported");
  }
  if (attrs.Bool("is_training") && attrs.Float("dropout") > 0 && stack.passes > stack.directions) {
    return Unimplemented("dropout between layers is not supported");
  }
  if (!stack.is_time_major && stack.passes > 1) {
    return Unimplemented("time_major=false is supported only for one layer in one direction");
  }
  return absl::OkStatus();
}

absl::Status StackShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Stack stack, Stack::Read(op));
  RETURN_IF_ERROR(CheckSupported(op, stack));
  if (stack.steps == 0 || stack.steps > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("the input can't have ", stack.steps, " steps");
  }
  if (stack.passes != kUnknownDim &&
      (stack.passes == 0 || stack.passes % stack.directions != 0 || stack.passes > kMaxPasses)) {
    return InvalidArgument("input_h must hold 1 to ", kMaxPasses,
                           " states, one for each layer and direction, not ", stack.passes);
  }
  const auto arrange = [&](int64_t outer, int64_t depth) {
    return stack.is_time_major ? Shape{outer, stack.batch, depth}
                               : Shape{stack.batch, outer, depth};
  };
  const Shape state = arrange(stack.passes, stack.units);
  RETURN_IF_ERROR(CheckShape(op, kHidden, "input_h", state));
  if (stack.mode.states > 1) RETURN_IF_ERROR(CheckShape(op, kCell, "input_c", state));
  const int64_t biases = MultiplyDims(MultiplyDims(2, stack.passes), stack.width());
  RETURN_IF_ERROR(CheckShape(op, kParams, "params", {AddDims(stack.MatrixElements(), biases)}));
  if (stack.has_lengths) {
    RETURN_IF_ERROR(CheckShape(op, kLengths, "sequence_lengths", {stack.batch}));
  }
  op.set_output_shape(kOutputSequence, arrange(stack.steps, stack.output_depth()));
  op.set_output_shape(kFinalHidden, state);
  op.set_output_shape(kFinalCell, stack.mode.states > 1 ? state : Shape());
  // What cuDNN keeps for the gradient.
  for (int i = kFirstReserve; i < op.num_outputs(); ++i) op.set_output_shape(i, {0});
  return absl::OkStatus();
}

// A step reads its inflow, whether each member of the batch is still active if lengths are given,
// the states, and the matrix and bias of the feedback.
Terms Step(Decomposer& d, const Stack& stack) {
  int next = stack.has_lengths ? 2 : 1;
  Terms states;
  while (std::ssize(states) < stack.mode.states) states.push_back(d.input(next++));
  const Term feedback =
      MatMul(states[0], d.input(next), /*is_transposed=*/true) + d.input(next + 1);
  Terms updated = stack.mode.cell(d.input(0), feedback, states);
  if (!stack.has_lengths) return updated;
  for (size_t i = 0; i < states.size(); ++i) {
    updated[i] = d.Apply("SelectV2", {d.input(1), updated[i], states[i]});
  }
  return updated;
}

class StackDefinition {
 public:
  explicit StackDefinition(Decomposer& d)
      : d_(d), stack_(*Stack::Read(d.op())), final_states_(stack_.mode.states) {}

  Terms Define() {
    if (stack_.has_lengths) {
      const Term times =
          d_.Apply("Range", {d_.Int(0), d_.Int(static_cast<int32_t>(stack_.steps)), d_.Int(1)});
      is_active_ = d_.Apply("Less", {d_.Reshape(times, {stack_.steps, 1, 1}),
                                     d_.Reshape(d_.input(kLengths), {stack_.batch, 1})});
    }
    const Term zero = d_.Scalar(d_.op().output_dtype(), 0);
    Term sequence = SwapIfBatchMajor(d_.input(kSequence));
    for (int64_t pass = 0; pass < stack_.passes;) {
      Terms halves;
      while (std::ssize(halves) < stack_.directions) halves.push_back(RunPass(pass++, sequence));
      sequence = Concatenate(halves, 2);
    }
    if (is_active_) sequence = d_.Apply("SelectV2", {*is_active_, sequence, zero});

    Terms outputs = {SwapIfBatchMajor(sequence), Concatenate(final_states_[0], 0),
                     stack_.mode.states > 1 ? Concatenate(final_states_[1], 0) : zero};
    for (int i = kFirstReserve; i < d_.op().num_outputs(); ++i) {
      outputs.push_back(d_.Part(d_.Scalar(d_.op().output_dtype(i), 0), 0, {0}));
    }
    return outputs;
  }

 private:
  Term SwapIfBatchMajor(Term sequence) {
    return stack_.is_time_major ? sequence : d_.Apply("Transpose", {sequence, d_.Ints({1, 0, 2})});
  }

  Term Concatenate(Terms parts, int axis) {
    if (parts.size() == 1) return parts[0];
    parts.push_back(d_.Int(axis));
    return d_.Apply("ConcatV2", parts);
  }

  Term NextMatrix(int64_t depth) {
    const int64_t first = std::exchange(next_matrix_, next_matrix_ + stack_.width() * depth);
    return d_.Part(d_.input(kParams), first, {stack_.width(), depth});
  }

  Term Bias(int64_t index) {
    return d_.Part(d_.input(kParams), stack_.MatrixElements() + index * stack_.width(),
                   {stack_.width()});
  }

  Term StateAt(Term states, int64_t index) {
    return d_.Part(states, index * stack_.batch * stack_.units, {stack_.batch, stack_.units});
  }

  // The hidden state after each step.
  Term RunPass(int64_t pass, Term sequence) {
    const int64_t depth = pass < stack_.directions ? stack_.depth : stack_.output_depth();
    const Term rows = d_.Reshape(sequence, {Product({stack_.steps, stack_.batch}), depth});
    const Term inflow = MatMul(rows, NextMatrix(depth), /*is_transposed=*/true) + Bias(2 * pass);
    Scan scan{.sequences = {d_.Reshape(inflow, {stack_.steps, stack_.batch, stack_.width()})},
              .invariants = {NextMatrix(stack_.units), Bias(2 * pass + 1)},
              .step = [this](Decomposer& step) { return Step(step, stack_); },
              .results = stack_.mode.states,
              .is_backward = pass % stack_.directions == 1};
    if (is_active_) scan.sequences.push_back(*is_active_);
    for (int i = 0; i < stack_.mode.states; ++i) {
      scan.states.push_back(StateAt(d_.input(kHidden + i), pass));
    }
    const Terms stacks = scan.Apply(d_);
    for (int i = 0; i < stack_.mode.states; ++i) {
      final_states_[i].push_back(StateAt(stacks[i], scan.is_backward ? 0 : stack_.steps - 1));
    }
    return stacks[0];
  }

  Decomposer& d_;
  const Stack stack_;
  // [steps, batch, 1]
  std::optional<Term> is_active_;
  int64_t next_matrix_ = 0;
  // The hidden states, and then the cell states, that the passes end with.
  std::vector<Terms> final_states_;
};

}  // namespace

void RegisterCudnnOps(OpTable& ops) {
  ops.Needs({"Less", "Range", "Relu", "SelectV2", "Sigmoid", "Tanh"});
  const auto add = [&](const char* name, const char* inputs, const char* outputs,
                       const char* attrs) {
    OpSpec spec = DecomposedOp(
        ops,
        absl::StrCat(name, "(input: T, input_h: T, input_c: T, params: T", inputs,
                     ") -> (output: T, output_h: T, output_c: T, reserve_space: T", outputs,
                     R"() {rnn_mode: string = "lstm", input_mode: string = "linear_input",
                     direction: string = "unidirectional", dropout: float = 0.0, seed: int = 0,
                     seed2: int = 0, is_training: bool = true)",
                     attrs, "}"),
        [](Decomposer& d) { return StackDefinition(d).Define(); }, StackShape);
    spec.traits = kStateful;
    spec.lower = nullptr;
    ops.Add(std::move(spec));
  };
  add("CudnnRNN", "", "", "");
  add("CudnnRNNV2", "", ", host_reserved: int8", "");
  add("CudnnRNNV3", ", sequence_lengths: int32", ", host_reserved: int8",
      ", num_proj: int = 0, time_major: bool = true");
}

}  // namespace planish
