#include "jit/codegen/point_values.h"

#include <optional>

#include "jit/codegen/dots.h"
#include "jit/codegen/opcodes.h"
#include "jit/codegen/vector.h"
#include "llvm/Analysis/VectorUtils.h"

namespace planish::jit {
namespace {

using llvm::Value;

// The sum of the terms times a row of the matrix. Only those that count are emitted.
Vector WeightedSum(const prim::Matrix& matrix, int64_t row,
                   absl::FunctionRef<Vector(int64_t)> term) {
  std::optional<Vector> sum;
  // Starting from a coefficient of 1, if there is one, saves a product.
  for (const bool takes_ones : {true, false}) {
    for (int64_t column = 0; column < matrix.columns; ++column) {
      const double coefficient = matrix(row, column);
      if (coefficient == 0 || (coefficient == 1) != takes_ones) continue;
      const Vector x = term(column);
      if (takes_ones) {
        sum = sum ? *sum + x : x;
      } else {
        sum = sum ? MulAdd(x, coefficient, *sum) : x * coefficient;
      }
    }
  }
  return *sum;
}

}  // namespace

Value* PointValues::Get(int expr) {
  if (values_[expr] == nullptr) values_[expr] = Emit(expr);
  return values_[expr];
}

void PointValues::Interleave(absl::Span<PointValues> points, int expr) {
  if (points.front().values_[expr] != nullptr) return;
  TileCursor& cursor = points.front().cursor_;
  const Expr& apply = cursor.nest().exprs[expr];
  if (apply.kind == Expr::Kind::kApply) {
    for (const int operand : apply.operands) Interleave(points, operand);
  }
  if (!IsMathFunction(apply.opcode) || points.size() == 1) {
    for (PointValues& point : points) point.Get(expr);
    return;
  }
  // LLVM splits each operation on one long vector into neighbouring instructions.
  ScalarBuilder& ir = cursor.ir();
  llvm::SmallVector<Value*, 4> inputs;
  for (PointValues& point : points) inputs.push_back(point.Get(apply.operands[0]));
  Value* results = EmitOpcode(ir, apply.opcode, {llvm::concatenateVectors(ir, inputs)}, apply.dtype,
                              apply.dtype);
  const int64_t lanes = cursor.schedule().lanes;
  for (size_t i = 0; i < points.size(); ++i) {
    points[i].Set(expr,
                  ir.CreateShuffleVector(results, llvm::createSequentialMask(i * lanes, lanes, 0)));
  }
}

void PointValues::InterleaveChains(absl::Span<PointValues> points) {
  const LoopNest& nest = points.front().cursor_.nest();
  const std::vector<bool> in_body = nest.BodyMask();
  for (int id = 0; id < nest.reduction_id(); ++id) {
    if (!in_body[id] || nest.exprs[id].opcode < prim::Opcode::kMulAdd) continue;
    for (PointValues& point : points) point.Get(nest.exprs[id].operands.back());
    for (PointValues& point : points) point.Get(id);
  }
}

Value* PointValues::Emit(int id) {
  const Expr& expr = cursor_.nest().exprs[id];
  if (expr.kind == Expr::Kind::kLoad) return expr.operands.empty() ? Load(id) : Gather(id);
  if (expr.kind == Expr::Kind::kTransform) return Transform(id);
  if (expr.kind == Expr::Kind::kLiteral) {
    llvm::VectorType* type = cursor_.memory().RegisterType(expr.dtype);
    Value* bits = llvm::ConstantInt::get(llvm::VectorType::getInteger(type), expr.literal_bits);
    return cursor_.ir().CreateBitCast(bits, type);
  }
  llvm::SmallVector<Value*, 3> operands;
  for (const int operand : expr.operands) operands.push_back(Get(operand));
  if (expr.opcode == prim::Opcode::kDotInt8Add) {
    return EmitAddedDot(cursor_.ir(), cursor_.target(), prim::Opcode::kDotInt8, operands[2],
                        operands[0], operands[1]);
  }
  return EmitOpcode(cursor_.ir(), expr.opcode, operands,
                    cursor_.nest().exprs[expr.operands.back()].dtype, expr.dtype);
}

Value* PointValues::Load(AccessId id) {
  const Schedule& schedule = cursor_.schedule();
  const std::optional<int> across = schedule.transposed_loop;
  if (!across || !IsTransposed(cursor_.nest().access(id), schedule.vector_loop, *across)) {
    return cursor_.memory().Load(cursor_.Locate(id, point_));
  }
  Point first = point_;
  first.offsets[*across] = 0;
  return cursor_.memory().LoadColumn(cursor_.Locate(id, first), point_.offsets[*across],
                                     schedule.loops[*across].tile);
}

Value* PointValues::Gather(AccessId id) {
  const Expr& load = cursor_.nest().exprs[id];
  ScalarBuilder& ir = cursor_.ir();
  VectorMemory& memory = cursor_.memory();
  VectorMemory::Lanes lanes = cursor_.Locate(id, point_);
  Value* picks = Get(load.operands[0]);
  if (cursor_.nest().Varies(load.operands[0], cursor_.schedule().vector_loop)) {
    Value* stride = llvm::ConstantInt::get(picks->getType(), load.gather_stride);
    return memory.Gather(lanes, ir.CreateMul(picks, stride));
  }
  Value* pick = ir.CreateExtractElement(picks, uint64_t{0});
  lanes.first =
      memory.Advance(load.dtype, lanes.first, ir.CreateMul(pick, ir.Int(load.gather_stride)));
  return memory.Load(lanes);
}

Value* PointValues::Transform(AccessId id) {
  const Expr& transform = cursor_.nest().exprs[id];
  const prim::Matrix& matrix = transform.matrix;
  const int64_t element = cursor_.OffsetAt(id, point_).constant;
  const auto transformed_column = [&](int64_t column) {
    return WeightedSum(matrix, element / matrix.rows, [&](int64_t row) {
      return Vector(cursor_.ir(), Get(transform.operands[row * matrix.columns + column]));
    });
  };
  return WeightedSum(matrix, element % matrix.rows, transformed_column).value();
}

}  // namespace planish::jit
