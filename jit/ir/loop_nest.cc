#include "jit/ir/loop_nest.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace planish::jit {

const Expr* LoopNest::reduction() const {
  const auto found = std::ranges::find(exprs, Expr::Kind::kReduce, &Expr::kind);
  return found == exprs.end() ? nullptr : &*found;
}

std::vector<bool> LoopNest::Needs(int root) const {
  std::vector<bool> needed(exprs.size());
  needed[root] = true;
  for (int id = root; id >= 0; --id) {
    if (!needed[id]) continue;
    for (const int operand : exprs[id].operands) needed[operand] = true;
  }
  return needed;
}

std::vector<bool> LoopNest::BodyMask() const {
  const Expr* total = reduction();
  return total != nullptr ? Needs(total->operands[0]) : std::vector<bool>(exprs.size());
}

bool LoopNest::Varies(int expr, int loop) const {
  std::vector<bool> varies(expr + 1);
  for (int id = 0; id <= expr; ++id) {
    varies[id] =
        (exprs[id].has_index() && exprs[id].access.index.strides[loop] != 0) ||
        std::ranges::any_of(exprs[id].operands, [&](int operand) { return varies[operand]; });
  }
  return varies[expr];
}

bool LoopNest::MustUnroll(int loop) const {
  return std::ranges::any_of(exprs, [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kTransform && expr.access.index.strides[loop] != 0;
  });
}

bool LoopNest::HasMathFunction() const {
  return std::ranges::any_of(exprs, [](const Expr& expr) { return IsMathFunction(expr.opcode); });
}

bool LoopNest::SumsChains() const {
  const std::vector<bool> in_body = BodyMask();
  for (size_t id = 0; id < exprs.size(); ++id) {
    if (in_body[id] && exprs[id].opcode >= prim::Opcode::kMulAdd) return true;
  }
  return false;
}

DType LoopNest::WidestFloat() const {
  const bool has_double = std::ranges::count(exprs, DType::kFloat64, &Expr::dtype) > 0;
  return has_double ? DType::kFloat64 : DType::kFloat32;
}

std::vector<AccessId> LoopNest::MemoryAccesses() const {
  std::vector<AccessId> ids;
  for (AccessId id = 0; id <= store_id(); ++id) {
    if (id == store_id() || exprs[id].kind == Expr::Kind::kLoad) ids.push_back(id);
  }
  return ids;
}

MatMulOperands::MatMulOperands(const LoopNest& nest) {
  const Expr& term = nest.exprs[nest.reduction()->operands[0]];
  const Expr& right = nest.exprs[term.operands[1]];
  const bool is_converted =
      right.kind == Expr::Kind::kApply && right.opcode == prim::Opcode::kConvert;
  lhs = term.operands[0];
  rhs = is_converted ? right.operands[0] : term.operands[1];
}

bool HasFixedRhs(const LoopNest& matmul) {
  const Access& rhs = matmul.access(MatMulOperands(matmul).rhs);
  for (int loop = 0; loop < matmul.loop_count(); ++loop) {
    const bool is_row = loop < matmul.parallel_loops - 1 && rhs.index.strides[loop] == 0;
    if (!is_row && matmul.HasFreeExtent(loop)) return false;
  }
  return rhs.free_index == nullptr;
}

std::string BufferName(absl::Span<const Buffer> buffers, int buffer) {
  switch (buffers[buffer].kind) {
    case Buffer::Kind::kParameter:
      return absl::StrCat("%in", buffers[buffer].position);
    case Buffer::Kind::kResult:
      return absl::StrCat("%out", buffers[buffer].position);
    case Buffer::Kind::kConstant:
      return absl::StrCat("%const", buffer);
    case Buffer::Kind::kTemporary:
      return absl::StrCat("%tmp", buffer);
    case Buffer::Kind::kLocal:
      break;
  }
  return absl::StrCat("%local", buffer);
}

std::string LoopName(const LoopNest& nest, int loop) {
  return nest.IsReductionLoop(loop) ? absl::StrCat("k", loop - nest.parallel_loops)
                                    : absl::StrCat("i", loop);
}

std::string AccessName(const LoopNest& nest, AccessId id) {
  return id == nest.store_id() ? "store" : absl::StrCat("%", id);
}

}  // namespace planish::jit
