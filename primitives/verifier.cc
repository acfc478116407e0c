#include "primitives/verifier.h"

#include <algorithm>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"
#include "core/status.h"
#include "primitives/encoding.h"
#include "primitives/narrow_floats.h"
#include "primitives/opcode_rules.h"

namespace planish::prim {
namespace {

absl::Status CheckType(absl::string_view what, const Instruction& array, DType dtype,
                       const SymInt& size) {
  if (array.dtype == dtype && array.size == size) return absl::OkStatus();
  return Internal(what, " must be ", DTypeName(dtype), "[", size.ToString(), "], not ",
                  DTypeName(array.dtype), "[", array.size.ToString(), "]");
}

// The size of an array of these dims, or a size that no array has.
SymInt SizeOf(const SymDims& dims) {
  return std::ranges::all_of(dims.typical(), [](int64_t dim) { return dim > 0; }) ? dims.product()
                                                                                  : 0;
}

class InstructionVerifier {
 public:
  InstructionVerifier(const Program& program, Id id, int& parameters)
      : program_(program), id_(id), self_(program[id]), parameters_(parameters) {}

  absl::Status Run() {
    if (!IsCompilable(self_.dtype)) return Internal(DTypeName(self_.dtype), " is not compiled");
    if (self_.size.typical() <= 0) return Internal("it has no elements");
    for (const Id operand : self_.operands) {
      if (operand < 0 || operand >= id_) return Internal("%", operand, " is not defined before it");
    }
    return std::visit([&](const auto& operation) { return Check(operation); }, self_.operation);
  }

 private:
  const Instruction& operand(size_t i) const { return program_[self_.operands[i]]; }

  absl::Status CheckOperandCount(size_t count) const {
    if (self_.operands.size() == count) return absl::OkStatus();
    return Internal("it has ", self_.operands.size(), " operands, not ", count);
  }
  absl::Status CheckOperand(size_t i, DType dtype, const SymDims& dims) const {
    return CheckType(absl::StrCat("%", self_.operands[i]), operand(i), dtype, SizeOf(dims));
  }
  absl::Status CheckResult(DType dtype, const SymDims& dims) const {
    return CheckType("the result", self_, dtype, SizeOf(dims));
  }
  absl::Status CheckIsFloat() const {
    if (Is16BitFloat(self_.dtype)) return Internal(DTypeName(self_.dtype), " has no arithmetic");
    return IsFloat(self_.dtype) ? absl::OkStatus()
                                : Internal("it takes floats, not ", DTypeName(self_.dtype));
  }

  absl::Status Check(const Parameter& parameter) {
    if (parameter.index != parameters_) return Internal("the next parameter is ", parameters_);
    ++parameters_;
    return CheckOperandCount(0);
  }

  absl::Status Check(const Constant& constant) const {
    RETURN_IF_ERROR(CheckOperandCount(0));
    return CheckResult(constant.value.dtype(), {constant.value.size()});
  }

  absl::Status Check(const Elementwise& map) const {
    std::vector<DType> dtypes;
    for (size_t i = 0; i < self_.operands.size(); ++i) {
      RETURN_IF_ERROR(CheckOperand(i, dtypes.emplace_back(operand(i).dtype), {self_.size}));
    }
    return CheckElementwise(map.opcode, dtypes, self_.dtype);
  }

  absl::Status Check(const View& view) const {
    RETURN_IF_ERROR(CheckOperandCount(1));
    RETURN_IF_ERROR(CheckResult(operand(0).dtype, view.view.dims));
    return CheckBounds(Typical(view.view), operand(0).size.typical());
  }

  absl::Status Check(const Assemble& assemble) const {
    RETURN_IF_ERROR(CheckOperandCount(assemble.placements.size()));
    SymInt filled = 0;
    for (size_t i = 0; i < assemble.placements.size(); ++i) {
      RETURN_IF_ERROR(CheckOperand(i, self_.dtype, assemble.placements[i].dims));
      RETURN_IF_ERROR(WithContext(
          CheckBounds(Typical(assemble.placements[i]), self_.size.typical()), "placement ", i));
      filled += operand(i).size;
    }
    if (filled == self_.size) return absl::OkStatus();
    return Internal("its operands fill ", filled.ToString(), " of ", self_.size.ToString(),
                    " elements");
  }

  absl::Status Check(const Reduce& reduce) const {
    RETURN_IF_ERROR(CheckOperandCount(1));
    RETURN_IF_ERROR(CheckCombiner(reduce.combiner, self_.dtype));
    return CheckOperand(0, self_.dtype, {self_.size, reduce.extent});
  }

  absl::Status Check(const MatMul& matmul) const {
    const auto& [batch, rows, k, columns, product] = matmul;
    RETURN_IF_ERROR(self_.operands.size() == 3
                        ? CheckOperand(2, DType::kInt32, {batch, rows, columns})
                        : CheckOperandCount(2));
    if (product != Opcode::kMul && !IsDot(product))
      return Internal(OpcodeName(product), " is not a product");
    if (product == Opcode::kMul) RETURN_IF_ERROR(CheckIsFloat());
    const DType dtype = IsDot(product) ? DType::kInt32 : self_.dtype;
    RETURN_IF_ERROR(CheckOperand(0, dtype, {batch, rows, k}));
    RETURN_IF_ERROR(CheckOperand(1, dtype, {batch, k, columns}));
    return CheckResult(ResultType(product, dtype), {batch, rows, columns});
  }

  absl::Status Check(const Words& /*words*/) const {
    RETURN_IF_ERROR(CheckOperandCount(1));
    const DType dtype = operand(0).dtype;
    RETURN_IF_ERROR(CheckOperand(
        0, dtype, {self_.size, static_cast<int64_t>(sizeof(int32_t) / ElementSize(dtype))}));
    return CheckResult(DType::kInt32, {self_.size});
  }

  absl::Status Check(const Encode& encode) const {
    RETURN_IF_ERROR(CheckOperandCount(1));
    if (program_.ConstantUnder(id_) == nullptr) return Internal("only a constant can be encoded");
    RETURN_IF_ERROR(CheckEncode(encode, {operand(0).dtype, {operand(0).size.typical()}}));
    const TensorType type = EncodedType(encode);
    return CheckResult(type.dtype, type.shape.dims());
  }

  absl::Status Check(const Decode& decode) const {
    RETURN_IF_ERROR(CheckOperandCount(1));
    if (program_.ConstantUnder(id_) == nullptr) return Internal("only a constant can be decoded");
    RETURN_IF_ERROR(CheckDecode(decode, operand(0).dtype));
    return CheckResult(DType::kFloat32, {operand(0).size});
  }

  absl::Status Check(const Iota& /*iota*/) const {
    RETURN_IF_ERROR(CheckOperandCount(0));
    return CheckResult(DType::kInt64, {self_.size});
  }

  absl::Status Check(const Gather& gather) const {
    const auto& [outer, choices, inner] = gather;
    RETURN_IF_ERROR(CheckOperandCount(2));
    RETURN_IF_ERROR(CheckOperand(0, self_.dtype, {outer, choices, inner}));
    RETURN_IF_ERROR(CheckOperand(1, DType::kInt64, {operand(1).size}));
    return CheckResult(self_.dtype, {outer, operand(1).size, inner});
  }

  absl::Status Check(const Transform& transform) const {
    const auto& [matrix, outer, inner] = transform;
    RETURN_IF_ERROR(CheckOperandCount(1));
    RETURN_IF_ERROR(CheckIsFloat());
    RETURN_IF_ERROR(CheckMatrix(matrix));
    RETURN_IF_ERROR(CheckOperand(0, self_.dtype, {outer, matrix.columns, matrix.columns, inner}));
    return CheckResult(self_.dtype, {outer, matrix.rows, matrix.rows, inner});
  }

  const Program& program_;
  const Id id_;
  const Instruction& self_;
  int& parameters_;
};

}  // namespace

absl::Status Verify(const Program& program) {
  const auto count = static_cast<Id>(program.instructions.size());
  int parameters = 0;
  for (Id id = 0; id < count; ++id) {
    RETURN_IF_ERROR(WithContext(InstructionVerifier(program, id, parameters).Run(), "%", id));
  }
  for (const Id id : program.results) {
    if (id < 0 || id >= count) return Internal("result %", id, " is not defined");
  }
  for (const Id id : program.guards) {
    if (id < 0 || id >= count) return Internal("guard %", id, " is not defined");
    RETURN_IF_ERROR(CheckType(absl::StrCat("guard %", id), program[id], DType::kBool, 1));
  }
  return absl::OkStatus();
}

absl::Status CheckElementwise(Opcode opcode, absl::Span<const DType> operands, DType result) {
  const absl::string_view name = OpcodeName(opcode);
  if (std::ssize(operands) != Arity(opcode))
    return Internal(name, " takes ", Arity(opcode), " operands, not ", operands.size());
  const DType dtype = operands.back();
  if (!Supports(opcode, dtype)) return Internal(name, " does not take ", DTypeName(dtype));
  for (size_t i = 0; i < operands.size(); ++i) {
    const DType wanted = opcode == Opcode::kSelect && i == 0 ? DType::kBool : dtype;
    if (operands[i] == wanted) continue;
    return Internal("operand ", i, " of ", name, " must be ", DTypeName(wanted), ", not ",
                    DTypeName(operands[i]));
  }
  if (opcode == Opcode::kBitcast) {
    if (result != DType::kBool && ElementSize(result) == ElementSize(dtype))
      return absl::OkStatus();
    return Internal(name, " can't make ", DTypeName(result), " of ", DTypeName(dtype));
  }
  if (opcode == Opcode::kConvert && (Is16BitFloat(dtype) || Is16BitFloat(result)) &&
      dtype != DType::kFloat32 && result != DType::kFloat32) {
    return Internal("a 16-bit float converts only to and from float32");
  }
  const DType given = ResultType(opcode, dtype);
  if (opcode == Opcode::kConvert || result == given) return absl::OkStatus();
  return Internal(name, " gives ", DTypeName(given), ", not ", DTypeName(result));
}

absl::Status CheckCombiner(Opcode combiner, DType dtype) {
  using enum Opcode;
  constexpr Opcode kCombiners[] = {kAdd, kMul, kMax, kMin, kAnd, kOr};
  if (std::ranges::count(kCombiners, combiner) > 0 && Supports(combiner, dtype))
    return absl::OkStatus();
  return Internal(OpcodeName(combiner), " can't reduce ", DTypeName(dtype));
}

absl::Status CheckMatrix(const Matrix& matrix) {
  if (matrix.values.empty() || SizeOf({matrix.rows, matrix.columns}) != std::ssize(matrix.values))
    return Internal("the matrix's values don't fill it");
  for (int64_t row = 0; row < matrix.rows; ++row) {
    const auto values = absl::MakeSpan(matrix.values).subspan(row * matrix.columns, matrix.columns);
    if (std::ranges::count(values, 0) == matrix.columns)
      return Internal("row ", row, " of the matrix has only zeros");
  }
  return absl::OkStatus();
}

absl::Status CheckEncode(const Encode& encode, const TensorType& weights) {
  const auto& [precision, part, batch, taps, channels, columns, calibration] = encode;
  using enum Encode::Part;
  const bool has_codes = part == kWords || part == kRowCodes;
  const bool has_part =
      precision == Precision::kInt8 ||
      (precision == Precision::kInt16 && (has_codes || part == kScales || part == kRowScales)) ||
      (precision == Precision::kBFloat16 && has_codes);
  if (!has_part) return Internal("an encoding in ", PrecisionName(precision), " has no such part");
  const bool needs_calibration = part == kMeanResults || part == kMeanErrors;
  if ((needs_calibration || calibration != Calibration{}) &&
      !calibration.Fits(SizeOf({taps, channels}).typical()))
    return Internal("its calibration does not have a mean and a factor for each step of K");
  const int64_t size = SizeOf({batch, taps, channels, columns}).typical();
  const bool takes_codes = precision == Precision::kInt8 && (part == kWords || part == kSums);
  if ((weights.dtype == DType::kFloat32 || (takes_codes && Is8BitInteger(weights.dtype))) &&
      weights.shape.num_elements() == size)
    return absl::OkStatus();
  return Internal("it encodes float32[", size, "], not ", weights.ToString());
}

absl::Status CheckDecode(const Decode& decode, DType codes) {
  if (codes == DType::kUInt8 && std::ssize(decode.values) == kCodesOfByte) return absl::OkStatus();
  return Internal("it decodes uint8 by ", kCodesOfByte, " values, not ", DTypeName(codes), " by ",
                  decode.values.size());
}

absl::Status CheckBounds(const StridedView& view, int64_t size) {
  if (view.strides.size() != view.dims.size())
    return Internal("it has ", view.strides.size(), " strides for ", view.dims.size(), " axes");
  absl::int128 lowest = view.offset;
  absl::int128 highest = view.offset;
  // Stopping at the first axis that leaves int64 keeps the sums from overflowing.
  for (int axis = 0; axis < view.rank() && highest - lowest <= INT64_MAX; ++axis) {
    const absl::int128 distance = absl::int128(view.strides[axis]) * (view.dims[axis] - 1);
    (distance < 0 ? lowest : highest) += distance;
  }
  if (lowest >= 0 && highest < size) return absl::OkStatus();
  return Internal(
      absl::StrFormat("it reaches element %d of %d", lowest < 0 ? lowest : highest, size));
}

}  // namespace planish::prim
