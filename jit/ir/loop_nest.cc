#include "jit/ir/loop_nest.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace planish::jit {
namespace {

std::string ToString(const Access& access) {
  return absl::StrCat("arg", access.argument, "[", access.index.offset, " + (",
                      absl::StrJoin(access.index.strides, " "), ")",
                      access.tile_stride != 0 ? absl::StrCat(" tile ", access.tile_stride) : "",
                      "]");
}

std::string ToString(const Expr& expr) {
  const std::string operands = absl::StrJoin(expr.operands, ", ");
  const int opcode = static_cast<int>(expr.opcode);
  switch (expr.kind) {
    case Expr::Kind::kLiteral:
      return absl::StrCat("0x", absl::Hex(expr.literal_bits));
    case Expr::Kind::kLoad:
      if (expr.operands.empty()) return ToString(expr.access);
      return absl::StrCat(ToString(expr.access), " + ", expr.gather_stride, " * (", operands, ")");
    case Expr::Kind::kApply:
      return absl::StrCat("op", opcode, "(", operands, ")");
    case Expr::Kind::kTransform:
      return absl::StrCat("transform(", operands, ")", ToString(expr.access), " by ",
                          absl::StrJoin(expr.matrix.values, " "));
    case Expr::Kind::kReduce:
      break;
  }
  return absl::StrCat("reduce", opcode, "(", operands, ")");
}

}  // namespace

const Expr* LoopNest::reduction() const {
  const auto found = std::ranges::find(exprs, Expr::Kind::kReduce, &Expr::kind);
  return found == exprs.end() ? nullptr : &*found;
}

std::vector<bool> LoopNest::BodyMask() const {
  std::vector<bool> in_body(exprs.size());
  for (size_t id = exprs.size(); id-- > 0;) {
    if (!in_body[id] && exprs[id].kind != Expr::Kind::kReduce) continue;
    for (const int operand : exprs[id].operands) in_body[operand] = true;
  }
  return in_body;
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

DType LoopNest::WidestFloat() const {
  const bool has_double = std::ranges::count(exprs, DType::kFloat64, &Expr::dtype) > 0;
  return has_double ? DType::kFloat64 : DType::kFloat32;
}

std::string ToString(const LoopNest& nest) {
  const DimSpan extents = nest.extents;
  std::string text =
      absl::StrCat("for (", absl::StrJoin(extents.first(nest.parallel_loops), " "), ") over (",
                   absl::StrJoin(extents.subspan(nest.parallel_loops), " "), ") to ",
                   ToString(nest.store), "\n");
  for (size_t id = 0; id < nest.exprs.size(); ++id) {
    absl::StrAppend(&text, "  ", id, " = ", DTypeName(nest.exprs[id].dtype), " ",
                    ToString(nest.exprs[id]), "\n");
  }
  return text;
}

}  // namespace planish::jit
