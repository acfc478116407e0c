// Dot products of words, as LLVM vector instructions.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "primitives/program.h"

namespace planish::jit {

// For any CPU.
llvm::Value* EmitDot(llvm::IRBuilder<>& ir, prim::Opcode dot, llvm::Value* a, llvm::Value* b);

// sum + dot(a, b), for a target that has the instruction.
llvm::Value* EmitDotInstruction(llvm::IRBuilder<>& ir, prim::Opcode dot, llvm::Value* sum,
                                llvm::Value* a, llvm::Value* b);

}  // namespace planish::jit
