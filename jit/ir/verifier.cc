#include "jit/ir/verifier.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "jit/ir/nest_part.h"
#include "primitives/encoding.h"
#include "primitives/narrow_floats.h"
#include "primitives/verifier.h"

namespace planish::jit {
namespace {

using Kind = Expr::Kind;

absl::Status CheckLoops(const LoopNest& nest) {
  if (nest.parallel_loops < 1 || nest.parallel_loops > nest.loop_count())
    return Internal("it has ", nest.parallel_loops, " parallel loops of ", nest.loop_count());
  for (int loop = 0; loop < nest.loop_count(); ++loop) {
    if (nest.extents[loop] < 1) return Internal("loop ", LoopName(nest, loop), " is empty");
  }
  const int64_t reductions = std::ranges::count(nest.exprs, Kind::kReduce, &Expr::kind);
  if (reductions > 1) return Internal("it has ", reductions, " reductions");
  if ((reductions == 1) != (nest.parallel_loops < nest.loop_count()))
    return Internal("it must have reduction loops exactly if it has a reduction");
  return nest.exprs.empty() ? Internal("it stores nothing") : absl::OkStatus();
}

absl::Status CheckTransform(const LoopNest& nest, const Expr& expr,
                            absl::Span<const DType> operands) {
  RETURN_IF_ERROR(prim::CheckMatrix(expr.matrix));
  const int64_t inputs = expr.matrix.columns * expr.matrix.columns;
  if (!IsFloat(expr.dtype) || Is16BitFloat(expr.dtype) || std::ssize(operands) != inputs ||
      std::ranges::count(operands, expr.dtype) != inputs) {
    return Internal("the transform takes ", inputs, " floats of its own type");
  }
  const Affine& index = expr.access.index;
  return prim::CheckBounds({nest.extents, index.strides, index.offset},
                           expr.matrix.rows * expr.matrix.rows);
}

absl::Status CheckExpr(const LoopNest& nest, int id) {
  const Expr& expr = nest.exprs[id];
  if (!prim::IsCompilable(expr.dtype)) return Internal(DTypeName(expr.dtype), " is not compiled");
  std::vector<DType> operands;
  for (const int operand : expr.operands) {
    if (operand < 0 || operand >= id) return Internal("%", operand, " is not defined before it");
    operands.push_back(nest.exprs[operand].dtype);
  }
  switch (expr.kind) {
    case Kind::kLiteral:
      return operands.empty() ? absl::OkStatus() : Internal("a constant has no operands");
    case Kind::kLoad:
      if (operands.empty() || operands == std::vector{DType::kInt64}) return absl::OkStatus();
      return Internal("a load can gather only by one int64");
    case Kind::kApply:
      return prim::CheckElementwise(expr.opcode, operands, expr.dtype);
    case Kind::kReduce:
      if (nest.is_matmul && operands == std::vector{expr.dtype, DType::kInt32}) operands.pop_back();
      if (operands == std::vector{expr.dtype}) return prim::CheckCombiner(expr.opcode, expr.dtype);
      return Internal("a reduction takes one operand of its own type");
    case Kind::kTransform:
      break;
  }
  return CheckTransform(nest, expr, operands);
}

// The epilogue runs after the reduction loops have ended, and a limit before they start.
absl::Status CheckEpilogue(const LoopNest& nest) {
  std::vector<bool> in_epilogue(nest.exprs.size());
  in_epilogue.back() = true;
  for (AccessId id = nest.store_id(); id >= 0; --id) {
    if (id != nest.store_id()) {
      const Expr& expr = nest.exprs[id];
      if (expr.has_limit()) in_epilogue[expr.operands[1]] = true;
      if (!in_epilogue[id] || expr.kind == Kind::kReduce) continue;
      for (const int operand : expr.operands) in_epilogue[operand] = true;
      if (!expr.has_index()) continue;
    }
    for (int loop = nest.parallel_loops; loop < nest.loop_count(); ++loop) {
      if (nest.access(id).index.strides[loop] == 0) continue;
      return Internal(AccessName(nest, id), ": it uses ", LoopName(nest, loop),
                      " outside the reduction");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckMatMul(const LoopNest& nest) {
  const auto multiplies = [](const Expr& expr) {
    return expr.kind == Kind::kApply &&
           (IsDot(expr.opcode) || (expr.opcode == prim::Opcode::kMul && IsFloat(expr.dtype)));
  };
  const auto is_plain_load = [&](int id) {
    return nest.exprs[id].kind == Kind::kLoad && nest.exprs[id].operands.empty();
  };
  const Expr* sum = nest.reduction();
  const Expr* term = sum != nullptr ? &nest.exprs[sum->operands[0]] : nullptr;
  if (sum == nullptr || sum->opcode != prim::Opcode::kAdd || !multiplies(*term) ||
      !is_plain_load(MatMulOperands(nest).lhs) || !is_plain_load(MatMulOperands(nest).rhs)) {
    return Internal("a matmul must sum the products of two loads of floats, or the dots of words");
  }
  const int columns = nest.parallel_loops - 1;
  if (!nest.Varies(MatMulOperands(nest).lhs, columns)) return absl::OkStatus();
  return Internal("the LHS of a matmul must not vary along ", LoopName(nest, columns));
}

absl::StatusOr<TensorType> TypeAfter(const prim::View& step, const TensorType& type) {
  RETURN_IF_ERROR(prim::CheckBounds(Typical(step.view), type.shape.num_elements()));
  return TensorType{type.dtype, {step.view.size().typical()}};
}

absl::StatusOr<TensorType> TypeAfter(const Buffer::Widen& /*step*/, const TensorType& type) {
  if (!WidensToFloat32(type.dtype)) return Internal(DTypeName(type.dtype), " can't be widened");
  return TensorType{DType::kFloat32, type.shape};
}

absl::StatusOr<TensorType> TypeAfter(const prim::Transform& step, const TensorType& type) {
  const auto& [matrix, squares, inner] = step;
  const int64_t outer = squares.typical();
  RETURN_IF_ERROR(prim::CheckMatrix(matrix));
  if (type.dtype != DType::kFloat32 || outer < 1 || inner < 1 ||
      Product({outer, matrix.columns, matrix.columns, inner}) != type.shape.num_elements()) {
    return Internal("its transform must take its value as squares of float32 rows");
  }
  return TensorType{type.dtype, {outer, matrix.rows, matrix.rows, inner}};
}

absl::StatusOr<TensorType> TypeAfter(const prim::Encode& step, const TensorType& type) {
  RETURN_IF_ERROR(prim::CheckEncode(step, type));
  return prim::EncodedType(step);
}

absl::StatusOr<TensorType> TypeAfter(const prim::Decode& step, const TensorType& type) {
  RETURN_IF_ERROR(prim::CheckDecode(step, type.dtype));
  return TensorType{DType::kFloat32, type.shape};
}

absl::Status CheckBuffer(const Buffer& buffer) {
  if (buffer.bytes < 1) return Internal("it is empty");
  if ((buffer.kind == Buffer::Kind::kConstant && !buffer.iota_start) != buffer.constant.has_value())
    return Internal("it must have a value exactly if it is a constant");
  if (!buffer.constant.has_value()) return absl::OkStatus();
  TensorType type = buffer.constant.type();
  for (const Buffer::Step& step : buffer.derivation) {
    ASSIGN_OR_RETURN(type,
                     std::visit([&](const auto& each) { return TypeAfter(each, type); }, step));
  }
  const int64_t bytes = type.byte_size();
  return bytes == buffer.bytes ? absl::OkStatus() : Internal("its value has ", bytes, " bytes");
}

// Follows the nests in the order in which they run.
class ProgramVerifier {
 public:
  explicit ProgramVerifier(absl::Span<const Buffer> buffers)
      : buffers_(buffers), written_(buffers.size()), strips_(buffers.size()) {}

  absl::Status Run(absl::Span<const LoopNest* const> nests, absl::Span<const int> guards) {
    for (int id = 0; id < std::ssize(buffers_); ++id) {
      RETURN_IF_ERROR(WithContext(CheckBuffer(buffers_[id]), Name(id)));
      if (IsGiven(id)) written_[id] = Whole(id);
    }
    for (size_t id = 0; id < nests.size(); ++id) {
      RETURN_IF_ERROR(WithContext(CheckNest(*nests[id]), "nest ", id));
    }
    for (int id = 0; id < std::ssize(buffers_); ++id) {
      if (buffers_[id].kind == Buffer::Kind::kResult) RETURN_IF_ERROR(CheckWritten(id, Whole(id)));
    }
    for (const int id : guards) {
      if (!Exists(id) || buffers_[id].bytes != 1 || buffers_[id].kind == Buffer::Kind::kLocal)
        return Internal("a guard must be a buffer of one byte, outside strips");
      RETURN_IF_ERROR(CheckWritten(id, Whole(id)));
    }
    return absl::OkStatus();
  }

 private:
  bool Exists(int buffer) const { return buffer >= 0 && buffer < std::ssize(buffers_); }
  std::string Name(int buffer) const { return BufferName(buffers_, buffer); }
  Interval Whole(int buffer) const { return {0, buffers_[buffer].bytes}; }
  bool IsGiven(int buffer) const {
    const Buffer::Kind kind = buffers_[buffer].kind;
    return kind == Buffer::Kind::kParameter || kind == Buffer::Kind::kConstant;
  }

  absl::Status CheckWritten(int buffer, Interval needed) const {
    const Interval& written = written_[buffer];
    if (written.begin <= needed.begin && needed.end <= written.end) return absl::OkStatus();
    return Internal("byte ", written.begin > needed.begin ? needed.begin : needed.end - 1, " of ",
                    Name(buffer), " has not been written");
  }

  absl::Status CheckNest(const LoopNest& nest) {
    RETURN_IF_ERROR(CheckLoops(nest));
    RETURN_IF_ERROR(CheckArguments(nest));
    for (int id = 0; id < std::ssize(nest.exprs); ++id) {
      RETURN_IF_ERROR(WithContext(CheckExpr(nest, id), "%", id));
    }
    for (const AccessId id : nest.MemoryAccesses()) {
      RETURN_IF_ERROR(WithContext(CheckAddress(nest, id), AccessName(nest, id)));
    }
    RETURN_IF_ERROR(CheckEpilogue(nest));
    if (nest.is_matmul) RETURN_IF_ERROR(CheckMatMul(nest));
    for (const AccessId id : nest.MemoryAccesses()) {
      const absl::Status status = id == nest.store_id() ? Write(nest) : CheckRead(nest, id);
      RETURN_IF_ERROR(WithContext(status, AccessName(nest, id)));
    }
    return absl::OkStatus();
  }

  absl::Status CheckArguments(const LoopNest& nest) {
    for (const auto& [buffer, byte_offset] : nest.arguments) {
      if (!Exists(buffer)) return Internal("there is no buffer ", buffer);
      if (std::ranges::count(nest.arguments, buffer, &Argument::buffer) > 1)
        return Internal(Name(buffer), " is passed twice");
      if (buffers_[buffer].kind != Buffer::Kind::kLocal) continue;
      if (!strips_[buffer]) strips_[buffer] = nest.strip;
      if (!nest.strip || nest.strip != strips_[buffer])
        return Internal(Name(buffer), " is used outside its strip");
    }
    return absl::OkStatus();
  }

  absl::Status CheckAddress(const LoopNest& nest, AccessId id) const {
    const auto& [argument, index, tile_stride, free_index] = nest.access(id);
    if (argument < 0 || argument >= std::ssize(nest.arguments))
      return Internal("there is no argument ", argument);
    if (std::ssize(index.strides) != nest.loop_count())
      return Internal("it has ", index.strides.size(), " strides for ", nest.loop_count(),
                      " loops");
    if (tile_stride != 0) return absl::OkStatus();
    return CheckBounds(buffers_, nest, id, {nest.extents, index.strides, index.offset});
  }

  Interval Reach(const LoopNest& nest, AccessId id) const {
    const Access& access = nest.access(id);
    return access.tile_stride != 0 ? Whole(nest.BufferOf(access))
                                   : NestPart(nest).Reach(access, nest.DTypeOf(id));
  }

  absl::Status CheckRead(const LoopNest& nest, AccessId id) const {
    const int buffer = nest.BufferOf(nest.access(id));
    // Generated code tells LLVM that what it loads never changes.
    if (buffer == nest.BufferOf(nest.store)) return Internal("the nest also writes ", Name(buffer));
    return CheckWritten(buffer, Reach(nest, id));
  }

  absl::Status Write(const LoopNest& nest) {
    const int buffer = nest.BufferOf(nest.store);
    if (IsGiven(buffer)) return Internal(Name(buffer), " is read-only");
    for (int loop = 0; loop < nest.parallel_loops; ++loop) {
      if (nest.extents[loop] > 1 && nest.store.index.strides[loop] == 0)
        return Internal("all iterations of ", LoopName(nest, loop), " write the same element");
    }
    written_[buffer].Include(Reach(nest, nest.store_id()));
    return absl::OkStatus();
  }

  const absl::Span<const Buffer> buffers_;
  // From the first byte of each buffer that has a value to the last. Gaps go unnoticed.
  std::vector<Interval> written_;
  // The strip that each local buffer belongs to.
  std::vector<std::optional<Strip>> strips_;
};

}  // namespace

absl::Status Verify(const NestProgram& program) {
  std::vector<const LoopNest*> nests;
  for (const LoopNest& nest : program.nests) {
    for (const AccessId id : nest.MemoryAccesses()) {
      if (nest.access(id).tile_stride == 0) continue;
      return Internal("nest ", nests.size(), ": ", AccessName(nest, id),
                      ": only a nest with a schedule can have a packed access");
    }
    nests.push_back(&nest);
  }
  return VerifyNests(program.buffers, nests, program.guards);
}

absl::Status VerifyNests(absl::Span<const Buffer> buffers, absl::Span<const LoopNest* const> nests,
                         absl::Span<const int> guards) {
  return ProgramVerifier(buffers).Run(nests, guards);
}

absl::Status CheckBounds(absl::Span<const Buffer> buffers, const LoopNest& nest, AccessId id,
                         StridedView view) {
  const auto [buffer, byte_offset] = nest.arguments[nest.access(id).argument];
  const auto element_bytes = static_cast<int64_t>(ElementSize(nest.DTypeOf(id)));
  if (byte_offset % element_bytes != 0)
    return Internal("the pointer into ", BufferName(buffers, buffer), " is misaligned");
  view.offset += byte_offset / element_bytes;
  return WithContext(prim::CheckBounds(view, buffers[buffer].bytes / element_bytes),
                     BufferName(buffers, buffer));
}

}  // namespace planish::jit
