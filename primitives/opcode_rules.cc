#include "primitives/opcode_rules.h"

#include <algorithm>
#include <array>

#include "primitives/narrow_floats.h"

namespace planish::prim {
namespace {

constexpr auto kNames = std::to_array<absl::string_view>(
    {"neg",     "abs",           "not",         "sqrt",        "floor",
     "ceil",    "round_to_even", "exp",         "expm1",       "log",
     "log1p",   "tanh",          "logistic",    "atan",        "sin",
     "cos",     "erf",           "erfc",        "coarse_erfc", "convert",
     "bitcast", "to_int32",      "add",         "sub",         "mul",
     "div",     "rem",           "max",         "min",         "and",
     "or",      "xor",           "shift_right", "equal",       "not_equal",
     "less",    "less_equal",    "dot_int16",   "dot_int8",    "dot_bfloat16",
     "select",  "mul_add",       "dot_int8_add"});
static_assert(kNames.size() == static_cast<size_t>(Opcode::kDotInt8Add) + 1);

}  // namespace

absl::string_view OpcodeName(Opcode opcode) { return kNames[static_cast<size_t>(opcode)]; }

std::optional<Opcode> ParseOpcode(absl::string_view name) {
  const auto index = std::ranges::find(kNames, name) - kNames.begin();
  if (index == std::ssize(kNames)) return std::nullopt;
  return static_cast<Opcode>(index);
}

bool IsQuantized(DType dtype) {
  return dtype == DType::kQInt8 || dtype == DType::kQUInt8 || dtype == DType::kQInt16 ||
         dtype == DType::kQUInt16 || dtype == DType::kQInt32;
}

bool IsCompilable(DType dtype) {
  return Is16BitFloat(dtype) || IsQuantized(dtype) || VisitType(NativeTypes{}, dtype, [](auto) {});
}

int Arity(Opcode opcode) {
  if (opcode >= Opcode::kSelect) return 3;
  return opcode < Opcode::kAdd ? 1 : 2;
}

bool Supports(Opcode opcode, DType dtype) {
  if (Is16BitFloat(dtype)) return opcode == Opcode::kConvert || opcode == Opcode::kSelect;
  if (IsQuantized(dtype)) return opcode == Opcode::kBitcast;
  if (IsMathFunction(opcode))
    return opcode < Opcode::kErf ? IsFloat(dtype) : dtype == DType::kFloat32;
  if (IsDot(opcode) || opcode == Opcode::kDotInt8Add) return dtype == DType::kInt32;
  switch (opcode) {
    case Opcode::kToInt32:
      return dtype == DType::kFloat32;
    case Opcode::kSqrt:
    case Opcode::kFloor:
    case Opcode::kCeil:
    case Opcode::kRoundToEven:
    case Opcode::kMulAdd:
      return IsFloat(dtype);
    case Opcode::kShiftRight:
      return IsInteger(dtype) && !IsSignedInteger(dtype);
    case Opcode::kNot:
    case Opcode::kAnd:
    case Opcode::kOr:
    case Opcode::kXor:
      return !IsFloat(dtype);
    case Opcode::kConvert:
    case Opcode::kEqual:
    case Opcode::kNotEqual:
    case Opcode::kSelect:
      return true;
    default:
      return dtype != DType::kBool;
  }
}

DType ResultType(Opcode opcode, DType dtype) {
  if (IsComparison(opcode)) return DType::kBool;
  switch (opcode) {
    case Opcode::kToInt32:
      return DType::kInt32;
    case Opcode::kDotBFloat16:
      return DType::kFloat32;
    default:
      return dtype;
  }
}

}  // namespace planish::prim
