// Each opcode's name, and the operands that it takes.
#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "core/dtype.h"
#include "primitives/program.h"

namespace planish::prim {

// "less_equal" for kLessEqual.
absl::string_view OpcodeName(Opcode opcode);
std::optional<Opcode> ParseOpcode(absl::string_view name);

// Whether it is one of TensorFlow's types for codes, which have no arithmetic but a bitcast.
bool IsQuantized(DType dtype);
// Whether an array may have elements of this type.
bool IsCompilable(DType dtype);

int Arity(Opcode opcode);
// `dtype` is that of the last operand.
bool Supports(Opcode opcode, DType dtype);
// The type that any opcode but kConvert and kBitcast gives.
DType ResultType(Opcode opcode, DType dtype);

inline bool IsDot(Opcode opcode) {
  return opcode >= Opcode::kDotInt16 && opcode <= Opcode::kDotBFloat16;
}
inline bool IsComparison(Opcode opcode) {
  return opcode >= Opcode::kEqual && opcode <= Opcode::kLessEqual;
}
// Whether it is an approximation, which takes a long chain of instructions.
inline bool IsMathFunction(Opcode opcode) {
  return opcode >= Opcode::kExp && opcode <= Opcode::kCoarseErfc;
}

}  // namespace planish::prim
