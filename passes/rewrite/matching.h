// What rules ask about the nodes around their root, and small nodes that several of them build.
#pragma once

#include <optional>

#include "passes/analysis/symbolic_size.h"
#include "passes/rewrite/rewriter.h"

namespace planish {

// Kernels take a 16-bit float through float32, which can change its bits.
inline bool IsWideFloat(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kFloat64;
}

// Whether the node's inputs have ranks, and its shape rule finds no fault in what is known of them.
bool HasValidOperands(const Node& node);

// Whether the node has no effect, and succeeds whatever its inputs turn out to be.
bool CannotFail(const Node& node);

// Whether the nodes have the same op, and agree in every attribute that it declares.
bool ApplySameOp(const Node& a, const Node& b);

// The attribute of a MatMul or BatchMatMul that transposes that operand.
absl::string_view TransposeFlag(const Node& matmul, int operand);

inline bool HasOneUse(const Value* value) {
  return value->uses().size() == 1 && value->node()->control_uses().empty();
}

// The elements of `value`, if it is a constant of int32 or int64.
std::optional<Dims> ConstantInts(const Value* value);
// As ConstantInts, for axes that are all valid. A negative one is counted from the front instead.
std::optional<Dims> ConstantAxes(const Value* value, int rank);

// Nothing unless the node is a Transpose that certainly succeeds.
std::optional<Dims> PermutationOf(const Node& node);

// The number in every element of a constant, a Fill, a ZerosLike or a OnesLike. Of floats it knows
// the wide ones.
std::optional<double> UniformValue(const Value* value);

// Whether the root can stop reading `value` without having to wait for work that nothing else
// needs: it is read elsewhere, or what only the root needs of it can't fail and is skipped.
bool SkipUnneeded(const Value* value, Rewrite& rewrite);

// A vector of `values`. `dtype` must be int32 or int64.
Tensor IndexTensor(DType dtype, DimSpan values);
// A vector of int32, if that holds them.
Value* AddIndices(Rewrite& rewrite, DimSpan values);

// The elements of `value`, whose dimensions are `from`, under the dimensions `to`. Null if that
// takes more than one op with constant operands.
Value* AddView(Rewrite& rewrite, Value* value, const SymbolicDims& from, const SymbolicDims& to);

// What a rule returns for a root with one output.
inline ValueList IfAny(Value* value) { return value != nullptr ? ValueList{value} : ValueList{}; }

}  // namespace planish
