// Dot products of words, as LLVM vector instructions.
#pragma once

#include "jit/schedule/target.h"
#include "llvm/IR/IRBuilder.h"
#include "primitives/program.h"

namespace planish::jit {

// For any CPU.
llvm::Value* EmitDot(llvm::IRBuilder<>& ir, prim::Opcode dot, llvm::Value* a, llvm::Value* b);

// sum + dot(a, b), in the target's own instructions if it has any.
llvm::Value* EmitAddedDot(llvm::IRBuilder<>& ir, const Target& target, prim::Opcode dot,
                          llvm::Value* sum, llvm::Value* a, llvm::Value* b);

}  // namespace planish::jit
