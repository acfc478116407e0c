// Conditionals and loops.

#include <algorithm>

#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

Results Conditional(const Call& call) {
  return If(
      call.input(), [&] { return call.Inline("then_branch", {}); },
      [&] { return call.Inline("else_branch", {}); });
}

// The state is the trip's number, the condition, the carried values, and a list for each output
// that gathers a row from every trip.
Results Loop(const Call& call) {
  Emitter& emitter = call.emitter();
  const Expr yes = emitter.Scalar(DType::kBool, 1);
  Exprs state = call.inputs(2);
  state.insert(state.begin(),
               {emitter.Int(0), call.optional(1) ? Reshape(call.input(1), {}) : yes});
  const size_t first_list = state.size();
  const auto run_body = [&](Exprs arguments) {
    arguments.resize(first_list);
    Exprs next = call.Inline("body", arguments);
    Require(next.size() + 1 >= first_list, "its body has too few outputs");
    next[0] = Reshape(next[0], {});
    next.insert(next.begin(), arguments[0] + 1);
    return next;
  };
  if (call.Subgraph("body").outputs.size() + 1 > first_list) {
    const std::vector<TensorType> types = TypesOf(emitter, [&] { return run_body(state); });
    for (size_t i = first_list; i < types.size(); ++i)
      state.push_back(EmptyList(emitter, types[i].dtype));
  }
  const auto goes_on = [&](const Exprs& now) {
    const Expr may = call.optional(1) ? now[1] : yes;
    return call.optional(0) ? may & (now[0] < Reshape(call.input(0), {})) : may;
  };
  state = While(state, goes_on, [&](const Exprs& now) {
    Exprs next = run_body(now);
    for (size_t i = first_list; i < next.size(); ++i) next[i] = Appended(now[i], next[i]);
    return next;
  });
  for (size_t i = first_list; i < state.size(); ++i) state[i] = Stacked(state[i], state[0]);
  return Exprs(state.begin() + 2, state.end());
}

Dims OneForEach(const Call& call, absl::string_view name, size_t count) {
  Dims values = call.Ints(name, Dims(count, 0));
  Require(values.size() == count, "'", name, "' needs ", count, " entries");
  return values;
}

Exprs ScanRows(const Call& call, const Exprs& inputs, const char* directions_name) {
  const int64_t count = call.Int("num_scan_inputs");
  Require(count > 0 && count <= std::ssize(inputs), "num_scan_inputs is out of range");
  const Exprs state(inputs.begin(), inputs.end() - count);
  Exprs sequences(inputs.end() - count, inputs.end());
  const Dims axes = OneForEach(call, "scan_input_axes", count);
  const Dims directions = OneForEach(call, directions_name, count);
  for (int64_t i = 0; i < count; ++i) {
    sequences[i] = MoveAxis(sequences[i], axes[i], 0);
    if (directions[i] != 0) sequences[i] = Reverse(sequences[i], {0});
  }
  Exprs results = Scan(state, sequences,
                       [&](const Exprs& arguments) { return call.Inline("body", arguments); });
  const size_t stacks = results.size() - state.size();
  const Dims output_axes = OneForEach(call, "scan_output_axes", stacks);
  const Dims output_directions = OneForEach(call, "scan_output_directions", stacks);
  for (size_t i = 0; i < stacks; ++i) {
    Expr& stack = results[state.size() + i];
    if (output_directions[i] != 0) stack = Reverse(stack, {0});
    if (output_axes[i] != 0) stack = MoveAxis(stack, 0, output_axes[i]);
  }
  return results;
}

Results ScanBatch(const Call& call) {
  if (call.optional(0)) Refuse("sequence_lens");
  return Scan({}, call.inputs(1),
              [&](const Exprs& inputs) { return ScanRows(call, inputs, "directions"); });
}

}  // namespace

Translations ControlOps() {
  return {
      {"If", 1, "else_branch then_branch", Conditional},
      {"Loop", 1, "body", Loop},
      {"Scan", 8, "body directions num_scan_inputs", ScanBatch},
      {"Scan", 9,
       "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
       "scan_output_directions",
       [](const Call& call) { return ScanRows(call, call.inputs(), "scan_input_directions"); }},
  };
}

}  // namespace planish::onnx
