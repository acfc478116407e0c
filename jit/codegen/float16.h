// Conversions between float32 and the 16-bit floats, whose bits a register holds as integers.
#pragma once

#include "core/dtype.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace planish::jit {

// `dtype` is float16 or bfloat16.
llvm::Value* EmitWidening(llvm::IRBuilder<>& ir, llvm::Value* bits, DType dtype);
// To the nearest, or to even on a tie. A NaN comes out quiet.
llvm::Value* EmitRounding(llvm::IRBuilder<>& ir, llvm::Value* floats, DType dtype);

// Spells out float16's conversions, for a CPU without such instructions. LLVM would call a library.
void ExpandFloat16Conversions(llvm::Module& module);

}  // namespace planish::jit
