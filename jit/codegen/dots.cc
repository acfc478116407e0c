#include "jit/codegen/dots.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "llvm/Analysis/VectorUtils.h"

namespace planish::jit {
namespace {

using llvm::Value;
using enum prim::Opcode;

unsigned LanesOf(const Value* words) {
  return llvm::cast<llvm::FixedVectorType>(words->getType())->getNumElements();
}

Value* AsPairs(llvm::IRBuilder<>& ir, Value* words, llvm::Type* half) {
  return ir.CreateBitCast(words, llvm::FixedVectorType::get(half, 2 * LanesOf(words)));
}

// LLVM knows this pattern as x86's pmaddwd.
Value* DotOfPairs(llvm::IRBuilder<>& ir, Value* a, Value* b) {
  llvm::Type* wide = a->getType()->getWithNewBitWidth(32);
  Value* products = ir.CreateMul(ir.CreateSExt(a, wide), ir.CreateSExt(b, wide));
  const auto every_other = [&](unsigned first) {
    return ir.CreateShuffleVector(products, llvm::createStrideMask(first, 2, LanesOf(a) / 2));
  };
  return ir.CreateAdd(every_other(0), every_other(1));
}

}  // namespace

Value* EmitDot(llvm::IRBuilder<>& ir, prim::Opcode dot, Value* a, Value* b) {
  if (dot == kDotBFloat16) {
    llvm::Type* floats = a->getType()->getWithNewType(ir.getFloatTy());
    const auto low = [&](Value* x) { return ir.CreateBitCast(ir.CreateShl(x, 16), floats); };
    const auto high = [&](Value* x) {
      return ir.CreateBitCast(ir.CreateAnd(x, 0xFFFF0000), floats);
    };
    return ir.CreateFAdd(ir.CreateFMul(low(a), low(b)), ir.CreateFMul(high(a), high(b)));
  }
  a = AsPairs(ir, a, ir.getInt16Ty());
  b = AsPairs(ir, b, ir.getInt16Ty());
  if (dot == kDotInt16) return DotOfPairs(ir, a, b);
  // x86's pmaddubsw would saturate, so the even and the odd bytes are widened.
  return ir.CreateAdd(DotOfPairs(ir, ir.CreateAnd(a, 0xFF), ir.CreateAShr(ir.CreateShl(b, 8), 8)),
                      DotOfPairs(ir, ir.CreateLShr(a, 8), ir.CreateAShr(b, 8)));
}

Value* EmitDotInstruction(llvm::IRBuilder<>& ir, prim::Opcode dot, Value* sum, Value* a, Value* b) {
  const char* name = dot == kDotInt16  ? "avx512.vpdpwssd"
                     : dot == kDotInt8 ? "avx512.vpdpbusd"
                                       : "avx512bf16.dpbf16ps";
  const llvm::Intrinsic::ID id =
      llvm::Function::lookupIntrinsicID(absl::StrCat("llvm.x86.", name, ".", 32 * LanesOf(a)));
  if (dot == kDotBFloat16) {
    a = AsPairs(ir, a, ir.getBFloatTy());
    b = AsPairs(ir, b, ir.getBFloatTy());
  }
  return ir.CreateIntrinsic(id, {}, {sum, a, b});
}

}  // namespace planish::jit
