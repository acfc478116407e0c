#include "jit/codegen/dots.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsAArch64.h"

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

Value* AddDotOnX86(llvm::IRBuilder<>& ir, prim::Opcode dot, Value* sum, Value* a, Value* b) {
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

// Each part of the words goes into a vector of halves, which NEON's smlal multiplies and adds. A
// tile's rows and columns share those vectors.
Value* AddWidenedProducts(llvm::IRBuilder<>& ir, prim::Opcode dot, Value* sum, Value* a, Value* b) {
  const unsigned bits = dot == kDotInt8 ? 8 : 16;
  const auto part = [&](Value* words, unsigned shift, bool is_signed) {
    Value* half =
        ir.CreateTrunc(ir.CreateLShr(words, shift), sum->getType()->getWithNewBitWidth(16));
    if (bits == 8)
      half = is_signed ? ir.CreateAShr(ir.CreateShl(half, 8), 8) : ir.CreateAnd(half, 0xFF);
    return half;
  };
  for (unsigned shift = 0; shift < 32; shift += bits) {
    Value* x = ir.CreateSExt(part(a, shift, /*is_signed=*/false), sum->getType());
    Value* y = ir.CreateSExt(part(b, shift, /*is_signed=*/true), sum->getType());
    sum = ir.CreateAdd(sum, ir.CreateMul(x, y));
  }
  return sum;
}

Value* AddByteDotOnArm(llvm::IRBuilder<>& ir, const Target& target, Value* sum, Value* a,
                       Value* b) {
  llvm::Type* bytes = llvm::FixedVectorType::get(ir.getInt8Ty(), 4 * LanesOf(a));
  const auto add = [&](llvm::Intrinsic::ID dot, Value* total, Value* x) {
    return ir.CreateIntrinsic(dot, {sum->getType(), bytes},
                              {total, ir.CreateBitCast(x, bytes), ir.CreateBitCast(b, bytes)});
  };
  if (target.Accumulates(kDotInt8)) return add(llvm::Intrinsic::aarch64_neon_usdot, sum, a);
  // sdot's bytes are all signed: a * b = (a - 128) * b - -128 * b. A tile's rows share the last.
  constexpr llvm::Intrinsic::ID kSigned = llvm::Intrinsic::aarch64_neon_sdot;
  Value* lowest = llvm::ConstantInt::get(a->getType(), 0x80808080);
  return ir.CreateSub(add(kSigned, sum, ir.CreateXor(a, lowest)),
                      add(kSigned, llvm::Constant::getNullValue(sum->getType()), lowest));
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

Value* EmitAddedDot(llvm::IRBuilder<>& ir, const Target& target, prim::Opcode dot, Value* sum,
                    Value* a, Value* b) {
  if (!target.IsArm() && target.Accumulates(dot)) return AddDotOnX86(ir, dot, sum, a, b);
  if (dot == kDotBFloat16) return ir.CreateFAdd(sum, EmitDot(ir, dot, a, b));
  if (!target.IsArm()) return ir.CreateAdd(sum, EmitDot(ir, dot, a, b));
  if (dot == kDotInt8 && target.resources.has_integer_dots)
    return AddByteDotOnArm(ir, target, sum, a, b);
  return AddWidenedProducts(ir, dot, sum, a, b);
}

}  // namespace planish::jit
