#include "formats/tensorflow/saved_model/checkpoint_reads.h"

#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/builder.h"
#include "graph/inference.h"
#include "graph/names.h"

namespace planish {
namespace {

absl::StatusOr<std::string> StringInput(const Node& node, int input, int index) {
  const Tensor* strings = input < node.num_inputs() ? node.input(input)->constant() : nullptr;
  if (strings == nullptr || strings->dtype() != DType::kString || index >= strings->size()) {
    return InvalidArgument("input ", input, " must be a constant with a string for each output");
  }
  return strings->data<std::string>()[index];
}

// kUnknown if the node does not say.
DType DeclaredType(const Node& node, int index) {
  const Attr* type = node.attrs().Find(node.Is("RestoreV2") ? "dtypes" : "dt");
  if (type != nullptr && type->kind() == AttrKind::kList) {
    const auto& list = type->as<Attr::List>();
    type = index < std::ssize(list) ? &list[index] : nullptr;
  }
  return type != nullptr && type->kind() == AttrKind::kType ? type->as<DType>() : DType::kUnknown;
}

absl::StatusOr<Tensor> ReadOutput(const Value& output, const Checkpoint& checkpoint) {
  const Node& node = *output.node();
  // In a function, an opaque node's outputs go by names such as "tensors:3".
  const auto& names = static_cast<const OpaqueOpDef&>(node.op()).output_names;
  const int index = names.empty() ? output.index() : TensorName::Parse(names[output.index()]).port;
  ASSIGN_OR_RETURN(const std::string name, StringInput(node, 1, index));
  std::string slice;
  if (!node.Is("Restore")) {
    ASSIGN_OR_RETURN(slice, StringInput(node, 2, index));
  }
  ASSIGN_OR_RETURN(Tensor tensor, checkpoint.Read(name, slice));
  for (const DType wanted : {DeclaredType(node, index), output.dtype()}) {
    if (wanted == DType::kUnknown || wanted == tensor.dtype()) continue;
    return InvalidArgument("the model wants '", name, "' as ", DTypeName(wanted),
                           ", but checkpoint ", checkpoint.prefix(), " has ",
                           tensor.type().ToString());
  }
  return tensor;
}

absl::Status Replace(Node* node, const Checkpoint& checkpoint, GraphBuilder builder,
                     NameUniquer& names) {
  for (Value* output : node->outputs()) {
    if (output->uses().empty()) continue;
    ASSIGN_OR_RETURN(Tensor tensor, ReadOutput(*output, checkpoint));
    ASSIGN_OR_RETURN(Value * constant,
                     builder.Constant(names.Claim(node->name()), std::move(tensor)));
    output->ReplaceAllUsesWith(constant);
  }
  ASSIGN_OR_RETURN(Node * done, builder.Add("NoOp", node->name(), {}));
  done->AddControlInputs(node->control_inputs());
  node->ReplaceControlUsesWith(done);
  return absl::OkStatus();
}

}  // namespace

// These ops are not registered, since they never run.
bool ReadsCheckpoint(const Node& node) {
  return node.Has(kOpaque) &&
         (node.Is("RestoreV2") || node.Is("RestoreSlice") || node.Is("Restore"));
}

absl::Status ReplaceCheckpointReads(const absl::flat_hash_set<const Node*>& candidates,
                                    const Checkpoint& checkpoint, Module& module) {
  for (Graph* graph : module.Graphs()) {
    std::vector<Node*> reads = graph->Operations();
    std::erase_if(
        reads, [&](Node* node) { return !ReadsCheckpoint(*node) || !candidates.contains(node); });
    if (reads.empty()) continue;
    NameUniquer names;
    for (const Node& node : *graph) names.Claim(node.name());
    for (Node* node : reads) {
      RETURN_IF_ERROR(WithContext(Replace(node, checkpoint, {*module.ops, *graph, node}, names),
                                  "can't restore"));
      graph->Erase(node);
    }
    UpdateShapes(*graph);
  }
  return absl::OkStatus();
}

}  // namespace planish
