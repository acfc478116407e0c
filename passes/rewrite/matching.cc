#include "passes/rewrite/matching.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/inference.h"

namespace planish {
namespace {

// Bounds the work of one rewrite.
constexpr int kMaxUnneededNodes = 32;

std::optional<double> UniformElement(const Tensor& tensor) {
  std::optional<double> element;
  if (tensor.size() == 0) return element;
  VisitType(NativeTypes{}, tensor.dtype(), [&]<typename T>(T) {
    const absl::string_view bytes = tensor.bytes();
    if (bytes.substr(sizeof(T)) == bytes.substr(0, bytes.size() - sizeof(T))) {
      element = static_cast<double>(*tensor.data<T>());
    }
  });
  return element;
}

// Whether the inputs of an elementwise node broadcast whatever their shapes are, and its shape rule
// has no fault to find with its attributes or types.
bool AcceptsAnyShapes(const Node& node) {
  const auto is_large = [](const Value* input) { return input->shape().num_elements() != 1; };
  if (std::ranges::count_if(node.inputs(), is_large) > 1) return false;
  OperandList scalars;
  for (const Value* input : node.inputs()) scalars.push_back({{input->dtype(), Shape()}});
  return InferTypes(node, scalars).ok();
}

// The axes of size 1 that `longer` has beyond `shorter`, if the two differ in nothing else.
std::optional<Dims> ExtraUnitAxes(const SymbolicDims& longer, const SymbolicDims& shorter) {
  Dims axes;
  size_t matched = 0;
  for (int axis = 0; axis < std::ssize(longer); ++axis) {
    if (matched < shorter.size() && longer[axis] == shorter[matched]) {
      ++matched;
    } else if (longer[axis].Is(1)) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return matched == shorter.size() ? std::optional(axes) : std::nullopt;
}

}  // namespace

bool HasValidOperands(const Node& node) {
  const auto has_rank = [](const Value* input) { return input->shape().has_rank(); };
  return std::ranges::all_of(node.inputs(), has_rank) && InferTypes(node, OperandsOf(node)).ok();
}

bool CannotFail(const Node& node) {
  if (!node.Has(kInfallible)) return false;
  if (node.Has(kElementwise) && AcceptsAnyShapes(node)) return true;
  return HasStaticOperands(node, OperandsOf(node)) && HasValidOperands(node);
}

bool ApplySameOp(const Node& a, const Node& b) {
  return &a.op() == &b.op() &&
         std::ranges::all_of(a.op().signature.attrs, [&](const AttrSpec& attr) {
           return *a.attrs().Find(attr.name) == *b.attrs().Find(attr.name);
         });
}

absl::string_view TransposeFlag(const Node& matmul, int operand) {
  if (matmul.Is("MatMul")) return operand == 0 ? "transpose_a" : "transpose_b";
  return operand == 0 ? "adj_x" : "adj_y";
}

std::optional<Dims> ConstantInts(const Value* value) {
  const Tensor* constant = value->constant();
  if (constant == nullptr || !IsIndexType(constant->dtype())) return std::nullopt;
  return constant->ToInts();
}

std::optional<Dims> ConstantAxes(const Value* value, int rank) {
  std::optional<Dims> axes = ConstantInts(value);
  if (!axes) return std::nullopt;
  for (int64_t& axis : *axes) {
    if (axis < -rank || axis >= rank) return std::nullopt;
    if (axis < 0) axis += rank;
  }
  return axes;
}

std::optional<Dims> PermutationOf(const Node& node) {
  if (!node.Is("Transpose") || !HasValidOperands(node)) return std::nullopt;
  return ConstantAxes(node.input(1), node.input(0)->shape().rank());
}

std::optional<double> UniformValue(const Value* value) {
  const Node& node = *value->node();
  if (node.Is("ZerosLike")) return 0;
  if (node.Is("OnesLike")) return 1;
  const Tensor* constant = (node.Is("Fill") ? node.input(1) : value)->constant();
  return constant != nullptr ? UniformElement(*constant) : std::nullopt;
}

bool SkipUnneeded(const Value* value, Rewrite& rewrite) {
  int budget = kMaxUnneededNodes;
  for (std::vector<const Value*> pending = {value}; !pending.empty();) {
    const Value* next = pending.back();
    pending.pop_back();
    const Node& node = *next->node();
    if (node.Has(kConstant) || rewrite.graph().IsBoundary(node)) continue;
    // The other readers of a uniform tensor may be about to drop it too.
    if (!HasOneUse(next) && !(UniformValue(next) && CannotFail(node))) continue;
    if (--budget < 0 || !CannotFail(node)) return false;
    rewrite.LookThrough(next);
    pending.insert(pending.end(), node.inputs().begin(), node.inputs().end());
  }
  return true;
}

Tensor IndexTensor(DType dtype, DimSpan values) {
  if (dtype == DType::kInt64) return Tensor::Vector(values);
  return Tensor::Vector<int32_t>(std::vector<int32_t>(values.begin(), values.end()));
}

Value* AddIndices(Rewrite& rewrite, DimSpan values) {
  const bool is_narrow = std::ranges::all_of(values, std::in_range<int32_t, int64_t>);
  return rewrite.Constant(IndexTensor(is_narrow ? DType::kInt32 : DType::kInt64, values));
}

Value* AddView(Rewrite& rewrite, Value* value, const SymbolicDims& from, const SymbolicDims& to) {
  if (from == to) return value;
  if (const std::optional<Dims> axes = ExtraUnitAxes(from, to)) {
    return rewrite.Add("Squeeze", {value}, {{"squeeze_dims", Attr::ListOf(*axes)}});
  }
  if (const std::optional<Dims> axes = ExtraUnitAxes(to, from); axes && axes->size() == 1) {
    const auto axis = static_cast<int32_t>(axes->front());
    return rewrite.Add("ExpandDims", {value, rewrite.Constant(Tensor::Scalar(axis))});
  }
  const std::optional<Dims> target = ConstantTarget(to);
  return target ? rewrite.Add("Reshape", {value, AddIndices(rewrite, *target)}) : nullptr;
}

}  // namespace planish
