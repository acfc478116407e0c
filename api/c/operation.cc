// An operation's name, type and edges.

#include <algorithm>
#include <functional>

#include "api/c/shared_graph.h"
#include "api/c/status.h"

namespace {

// Returns how many items there are.
template <typename Items, typename T, typename Convert = std::identity>
int CopyOut(const Items& items, T* out, int capacity, Convert convert = {}) {
  int count = 0;
  for (const auto& item : items) {
    if (count < capacity) out[count] = convert(item);
    ++count;
  }
  return count;
}

int ListLength(const planish::Node& node, decltype(&planish::Signature::InputPorts) ports_of,
               const std::vector<planish::ArgSpec>& arguments, const char* name,
               TF_Status* status) {
  const auto length = [&]() -> absl::StatusOr<int> {
    const auto argument = std::ranges::find(arguments, name, &planish::ArgSpec::name);
    if (argument == arguments.end())
      return planish::InvalidArgument(node.Describe(), " has no argument '", name, "'");
    ASSIGN_OR_RETURN(const auto ports, (node.op().signature.*ports_of)(node.attrs()));
    return static_cast<int>(std::ranges::count(ports, &*argument, &planish::Port::arg));
  };
  return planish::c::Reported(status, length, -1);
}

}  // namespace

const char* TF_OperationName(TF_Operation* operation) { return operation->node->name().c_str(); }
const char* TF_OperationOpType(TF_Operation* operation) {
  return operation->node->op().name().c_str();
}
const char* TF_OperationDevice(TF_Operation* /*operation*/) { return ""; }
int TF_OperationNumOutputs(TF_Operation* operation) { return operation->node->num_outputs(); }
int TF_OperationNumInputs(TF_Operation* operation) { return operation->node->num_inputs(); }

TF_DataType TF_OperationOutputType(TF_Output output) {
  const planish::Value* value = planish::c::ValueOf(output);
  return static_cast<TF_DataType>(value != nullptr ? value->dtype() : planish::DType::kUnknown);
}

TF_DataType TF_OperationInputType(TF_Input input) {
  return TF_OperationOutputType(TF_OperationInput(input));
}

TF_Output TF_OperationInput(TF_Input input) {
  if (input.index < 0 || input.index >= TF_OperationNumInputs(input.oper)) return {nullptr, -1};
  const planish::Value* value = input.oper->node->input(input.index);
  return {input.oper->graph->OperationOf(value->node()), value->index()};
}

void TF_OperationAllInputs(TF_Operation* operation, TF_Output* inputs, int capacity) {
  for (int i = 0; i < std::min(capacity, TF_OperationNumInputs(operation)); ++i) {
    inputs[i] = TF_OperationInput({operation, i});
  }
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int capacity) {
  const planish::Value* value = planish::c::ValueOf(output);
  if (value == nullptr) return 0;
  return CopyOut(output.oper->graph->ConsumersOf(*value), consumers, capacity);
}

int TF_OperationGetControlInputs(TF_Operation* operation, TF_Operation** sources, int capacity) {
  return CopyOut(operation->node->control_inputs(), sources, capacity,
                 [&](const planish::Node* node) { return operation->graph->OperationOf(node); });
}

int TF_OperationGetControlOutputs(TF_Operation* operation, TF_Operation** users, int capacity) {
  return CopyOut(operation->graph->ControlUsersOf(*operation->node), users, capacity);
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationNumControlInputs(TF_Operation* operation) {
  return TF_OperationGetControlInputs(operation, nullptr, 0);
}

int TF_OperationNumControlOutputs(TF_Operation* operation) {
  return TF_OperationGetControlOutputs(operation, nullptr, 0);
}

int TF_OperationInputListLength(TF_Operation* operation, const char* name, TF_Status* status) {
  const planish::Node& node = *operation->node;
  return ListLength(node, &planish::Signature::InputPorts, node.op().signature.inputs, name,
                    status);
}

int TF_OperationOutputListLength(TF_Operation* operation, const char* name, TF_Status* status) {
  const planish::Node& node = *operation->node;
  return ListLength(node, &planish::Signature::OutputPorts, node.op().signature.outputs, name,
                    status);
}
