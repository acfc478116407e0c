#include "passes/constants/bounded_evaluator.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/limits.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/inference.h"

namespace planish {
namespace {

// A step is about one multiply-add of a matmul.
constexpr double kStepsForElement = 8;
constexpr double kStepsForNode = 1 << 13;
constexpr double kStepsForCall = 1 << 17;

int64_t LongestString(absl::Span<const Tensor* const> tensors) {
  int64_t longest = 0;
  for (const Tensor* tensor : tensors) {
    if (tensor->dtype() != DType::kString) continue;
    for (const std::string& text : tensor->values<std::string>()) {
      longest = std::max<int64_t>(longest, std::ssize(text));
    }
  }
  return longest;
}

// Each string of an output is taken to be as long as the longest that goes in.
int64_t EstimateBytes(const TensorType& output, absl::Span<const Tensor* const> inputs) {
  if (output.dtype != DType::kString) return output.byte_size();
  const int64_t each = int64_t{sizeof(std::string)} + LongestString(inputs);
  return Product({output.shape.num_elements(), each});
}

double EstimateSteps(const Node& node, absl::Span<const Tensor* const> inputs,
                     const TypeVector& outputs) {
  if (node.Has(kView | kReadsOnlyShapes)) return kStepsForNode;
  double elements = 0;
  for (const Tensor* input : inputs) elements += static_cast<double>(input->size());
  for (const TensorType& output : outputs)
    elements += static_cast<double>(std::max<int64_t>(output.shape.num_elements(), 0));
  double steps = kStepsForNode + kStepsForElement * elements;
  // For [m, k] x [k, n], the root of the three sizes' product is m k n.
  if (node.Has(kSuperlinear)) steps += std::pow(elements / 3, 1.5);
  return steps;
}

// The tensors of one run of a function's body. Each is freed after its last read.
class Frame {
 public:
  explicit Frame(const Graph& body) : slots_(body) {}

  void Store(const Node& node, std::vector<Tensor> outputs) {
    Slot& slot = slots_[&node];
    for (const Value* output : node.outputs()) slot.reads_left += std::ssize(output->uses());
    if (slot.reads_left > 0) slot.outputs = std::move(outputs);
  }

  std::vector<Tensor> TakeInputs(const Node& node) {
    std::vector<Tensor> inputs;
    for (const Value* input : node.inputs()) {
      Slot& slot = slots_[input->node()];
      inputs.push_back(slot.outputs[input->index()]);
      if (--slot.reads_left == 0) slot.outputs.clear();
    }
    return inputs;
  }

 private:
  struct Slot {
    std::vector<Tensor> outputs;
    int64_t reads_left = 0;
  };

  NodeMap<Slot> slots_;
};

}  // namespace

BoundedEvaluator::Outputs BoundedEvaluator::Evaluate(const Module& module, const Node& node,
                                                     Inputs inputs) const {
  return node.Has(kCall) ? RunCall(module, node, inputs, 1) : RunKernel(module, node, inputs);
}

absl::Status BoundedEvaluator::Spend(double steps) const {
  const double total = static_cast<double>(steps_) + steps;
  if (total > static_cast<double>(limits::folding_steps.value()))
    return limits::folding_steps.Exceeded("the work of folding");
  steps_ = static_cast<int64_t>(total);
  return absl::OkStatus();
}

BoundedEvaluator::Outputs BoundedEvaluator::RunKernel(const Module& module, const Node& node,
                                                      Inputs inputs) const {
  if (node.Has(kConstant)) return std::vector{*node.output()->constant()};
  // Nothing bounds the work of a loop, and a branch is folded once it has been chosen.
  if (node.Has(kControlFlow) || IsDataflowControl(node)) {
    return FailedPrecondition("control flow is not evaluated ahead");
  }
  TypeVector types;
  if (!node.Has(kView)) {
    ASSIGN_OR_RETURN(types, InferTypes(node, OperandsOf(inputs)));
    for (const TensorType& type : types) {
      if (type.is_static() && EstimateBytes(type, inputs) > limit_) {
        return ResourceExhausted("its result could be over the working limit of ", limit_,
                                 " bytes");
      }
    }
  }
  RETURN_IF_ERROR(Spend(EstimateSteps(node, inputs, types)));
  return kernels_.Evaluate(module, node, inputs);
}

BoundedEvaluator::Outputs BoundedEvaluator::RunCall(const Module& module, const Node& call,
                                                    Inputs inputs, int depth) const {
  RETURN_IF_ERROR(limits::call_depth.Check(depth, "the depth of calls"));
  const Graph& body = module.functions.at(call.attrs().Get<FunctionRef>("f").name).body;
  // Even a function without kernels takes time, and may call another twice.
  RETURN_IF_ERROR(Spend(kStepsForCall + kStepsForNode * body.num_operations()));
  Frame frame(body);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Node& parameter = *body.parameters()[i];
    if (!inputs[i]->shape().IsCompatibleWith(parameter.output()->shape())) {
      return InvalidArgument("argument '", parameter.name(), "' has the wrong shape");
    }
    frame.Store(parameter, {*inputs[i]});
  }
  for (const Node* node : body.Operations()) {
    const std::vector<Tensor> tensors = frame.TakeInputs(*node);
    absl::InlinedVector<const Tensor*, 4> operands;
    for (const Tensor& tensor : tensors) operands.push_back(&tensor);
    Outputs outputs = node->Has(kCall) ? RunCall(module, *node, operands, depth + 1)
                                       : RunKernel(module, *node, operands);
    if (!outputs.ok()) {
      return node->Has(kCall) ? outputs.status() : WithContext(outputs.status(), node->Describe());
    }
    frame.Store(*node, *std::move(outputs));
  }
  return frame.TakeInputs(*body.return_node());
}

}  // namespace planish
