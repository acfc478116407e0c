#include "primitives/program.h"

#include "primitives/narrow_floats.h"

namespace planish::prim {

bool Program::IsWidening(Id id) const {
  const Instruction& instruction = instructions[id];
  const auto* map = instruction.As<Elementwise>();
  return map != nullptr && map->opcode == Opcode::kConvert &&
         instruction.dtype == DType::kFloat32 &&
         WidensToFloat32(instructions[instruction.operands[0]].dtype);
}

const Constant* Program::ConstantUnder(Id id) const {
  while (instructions[id].As<View>() || IsWidening(id) || instructions[id].As<Transform>() ||
         instructions[id].As<Encode>() || instructions[id].As<Decode>()) {
    const auto* view = instructions[id].As<View>();
    if (view != nullptr && !IsConstant(view->view)) return nullptr;
    id = instructions[id].operands[0];
  }
  return instructions[id].As<Constant>();
}

std::vector<bool> Program::Needs(absl::Span<const Id> roots) const {
  std::vector<bool> needed(instructions.size());
  for (const Id root : roots) needed[root] = true;
  for (size_t id = instructions.size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const Id operand : instructions[id].operands) needed[operand] = true;
  }
  return needed;
}

}  // namespace planish::prim
