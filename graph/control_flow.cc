#include "graph/control_flow.h"

#include <algorithm>

#include "core/status.h"
#include "graph/graph.h"

namespace planish {
namespace {

// Empty for a Case, which has a list.
std::vector<absl::string_view> BodyAttrsOf(const Node& node) {
  if (node.Has(kCall)) return {"f"};
  if (IsLoop(node)) return {"cond", "body"};
  if (node.Is("If")) return {"else_branch", "then_branch"};
  return {};
}

bool IsEnter(const OpDef& op) { return op.Is("Enter") || op.Is("RefEnter"); }

bool IsExit(const OpDef& op) { return op.Is("Exit") || op.Is("RefExit"); }

bool IsFrameControl(const OpDef& op) {
  return IsEnter(op) || IsExit(op) || MakesBackEdges(op) || op.Is("LoopCond");
}

bool IsDataflowControl(const OpDef& op) {
  return IsSwitch(op) || IsMerge(op) || IsFrameControl(op) || op.Is("ControlTrigger");
}

}  // namespace

std::vector<std::string> BodiesOf(const Node& node) {
  std::vector<std::string> names;
  for (const absl::string_view attr : BodyAttrsOf(node)) {
    names.push_back(node.attrs().Get<FunctionRef>(attr).name);
  }
  if (!names.empty()) return names;
  for (const FunctionRef& branch : node.attrs().ListOf<FunctionRef>("branches")) {
    names.push_back(branch.name);
  }
  return names;
}

void SetBodies(Node& node, const std::vector<std::string>& names) {
  Attr::List functions;
  for (const std::string& name : names) functions.emplace_back(FunctionRef{name});
  const std::vector<absl::string_view> attrs = BodyAttrsOf(node);
  if (attrs.empty()) node.mutable_attrs().Set("branches", functions);
  for (size_t i = 0; i < attrs.size(); ++i) node.mutable_attrs().Set(attrs[i], functions[i]);
}

absl::Span<Value* const> ArgumentsOf(const Node& node) {
  return node.inputs().subspan(node.Has(kCall) || IsLoop(node) ? 0 : 1);
}

absl::StatusOr<bool> TruthOf(const Tensor& tensor) {
  if (!tensor.shape().is_scalar()) return tensor.size() > 0;
  if (tensor.dtype() == DType::kString) return !tensor.data<std::string>()->empty();
  bool truth = false;
  const auto test = [&]<typename T>(T) { truth = *tensor.data<T>() != T{}; };
  if (VisitType(NativeTypes{}, tensor.dtype(), test)) return truth;
  return InvalidArgument("a ", DTypeName(tensor.dtype()), " is neither true nor false");
}

absl::StatusOr<int> CaseOf(const Tensor& index, int count) {
  if (!index.shape().is_scalar()) {
    return InvalidArgument("the branch index must be a scalar, not ", index.shape().ToString());
  }
  if (count == 0) return InvalidArgument("there must be at least one branch");
  const int64_t value = index.IntAt(0);
  return value >= 0 && value < count ? static_cast<int>(value) : count - 1;
}

absl::Status ProvenShapes(OpContext& op) {
  const Attr* attr = op.attrs().Find(kProvenShapesAttr);
  if (attr == nullptr) return absl::OkStatus();
  const Attr::List* shapes = attr->try_as<Attr::List>();
  const auto is_shape = [](const Attr& item) { return item.kind() == AttrKind::kShape; };
  if (shapes == nullptr || std::ssize(*shapes) != op.num_outputs() ||
      !std::ranges::all_of(*shapes, is_shape)) {
    return InvalidArgument("attribute '", kProvenShapesAttr, "' must hold a shape for each output");
  }
  for (int i = 0; i < op.num_outputs(); ++i) op.set_output_shape(i, (*shapes)[i].as<Shape>());
  return absl::OkStatus();
}

bool IsSwitch(const OpDef& op) {
  return op.Is("Switch") || op.Is("RefSwitch") || op.Is("_SwitchN");
}

bool IsMerge(const OpDef& op) { return op.Is("Merge") || op.Is("RefMerge"); }

bool IsEnter(const Node& node) { return IsEnter(node.op()); }

bool IsExit(const Node& node) { return IsExit(node.op()); }

bool HasLoopFrames(const Graph& graph) {
  return graph.HasOp([](const OpDef& op) { return IsEnter(op); });
}

bool IsFrameControl(const Node& node) { return IsFrameControl(node.op()); }

bool IsDataflowControl(const Node& node) { return IsDataflowControl(node.op()); }

bool HasDataflowControl(const Graph& graph) {
  return graph.HasOp([](const OpDef& op) { return IsDataflowControl(op); });
}

bool IsLoopHeader(const Node& node) {
  return IsMerge(node) && std::ranges::any_of(node.inputs(), [](const Value* input) {
           return IsBackEdgeSource(*input->node());
         });
}

Value* BehindIdentities(Value* value) {
  const auto is_identity = [](const Node& node) {
    return (node.Is("Identity") || node.Is("RefIdentity")) && node.num_inputs() == 1;
  };
  while (is_identity(*value->node())) value = value->node()->input(0);
  return value;
}

}  // namespace planish
