// The elementwise primitives as LLVM vector instructions.
#pragma once

#include "core/dtype.h"
#include "llvm/IR/IRBuilder.h"
#include "primitives/program.h"

namespace planish::jit {

// In registers, where a bool is one bit, and a 16-bit float is an integer.
llvm::Type* ElementType(llvm::LLVMContext& context, DType dtype);

// `operand_dtype` is that of the last operand.
llvm::Value* EmitOpcode(llvm::IRBuilder<>& ir, prim::Opcode opcode,
                        llvm::ArrayRef<llvm::Value*> operands, DType operand_dtype,
                        DType result_dtype);

// What a reduction by `combiner` starts from, in every lane of `type`.
llvm::Constant* NeutralElement(prim::Opcode combiner, DType dtype, llvm::Type* type);

}  // namespace planish::jit
