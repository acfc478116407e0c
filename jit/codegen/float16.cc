#include "jit/codegen/float16.h"

#include <cstdint>

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/InstIterator.h"

namespace planish::jit {
namespace {

using llvm::Value;

// How many more bits float32's fraction has than float16's, and than bfloat16's.
constexpr int kFloat16Shift = 13;
constexpr int kBFloat16Shift = 16;
// The difference between the biases of float32's and float16's exponents, in float32's bits.
constexpr uint32_t kRebias = (127 - 15) << 23;
constexpr uint32_t kFloat32Infinity = 0x7F800000;
constexpr uint32_t kFloat32QuietBit = 0x00400000;
constexpr uint32_t kFloat16Infinity = 0x7C00;
constexpr uint32_t kFloat16QuietBit = 0x0200;
constexpr uint32_t kFloat16MinNormal = 0x0400;
constexpr uint32_t kFloat16Sign = 0x8000;

Value* Reinterpret(llvm::IRBuilder<>& ir, Value* x, llvm::Type* element) {
  return ir.CreateBitCast(x, x->getType()->getWithNewType(element));
}

Value* Resize(llvm::IRBuilder<>& ir, Value* integers, unsigned bits) {
  return ir.CreateZExtOrTrunc(integers, integers->getType()->getWithNewBitWidth(bits));
}

Value* Splat(const Value* like, uint32_t number) {
  return llvm::ConstantInt::get(like->getType(), number);
}

// Adding just under half a step, and one more to an odd one, rounds to even at that bit.
Value* RoundAt(llvm::IRBuilder<>& ir, Value* bits, int bit) {
  return ir.CreateAdd(ir.CreateAdd(bits, Splat(bits, (1U << (bit - 1)) - 1)),
                      ir.CreateAnd(ir.CreateLShr(bits, bit), 1));
}

// No step makes a float32 denormal, which would be flushed.
Value* WidenFloat16InSteps(llvm::IRBuilder<>& ir, Value* halves) {
  Value* bits = Resize(ir, Reinterpret(ir, halves, ir.getInt16Ty()), 32);
  llvm::Type* floats = bits->getType()->getWithNewType(ir.getFloatTy());
  Value* magnitude = ir.CreateAnd(bits, kFloat16Sign - 1);
  const auto is_below = [&](uint32_t limit) {
    return ir.CreateICmpSLT(magnitude, Splat(bits, limit));
  };
  Value* shifted = ir.CreateShl(magnitude, kFloat16Shift);
  Value* denormal =
      ir.CreateFMul(ir.CreateSIToFP(magnitude, floats), llvm::ConstantFP::get(floats, 0x1p-24));
  Value* wide =
      ir.CreateSelect(is_below(kFloat16Infinity), ir.CreateAdd(shifted, Splat(bits, kRebias)),
                      ir.CreateOr(shifted, kFloat32Infinity));
  wide = ir.CreateSelect(is_below(kFloat16MinNormal), Reinterpret(ir, denormal, ir.getInt32Ty()),
                         wide);
  Value* sign = ir.CreateShl(ir.CreateAnd(bits, kFloat16Sign), 16);
  return ir.CreateBitCast(ir.CreateOr(wide, sign), floats);
}

Value* RoundToFloat16InSteps(llvm::IRBuilder<>& ir, Value* floats) {
  Value* bits = Reinterpret(ir, floats, ir.getInt32Ty());
  Value* magnitude = ir.CreateAnd(bits, INT32_MAX);
  Value* rebiased = ir.CreateSub(magnitude, Splat(bits, kRebias));
  Value* normal = ir.CreateBinaryIntrinsic(
      llvm::Intrinsic::umin, ir.CreateLShr(RoundAt(ir, rebiased, kFloat16Shift), kFloat16Shift),
      Splat(bits, kFloat16Infinity));
  // The steps of float32 above 0.5 are those of float16's denormals, so the sum does the rounding.
  Value* sum = ir.CreateFAdd(ir.CreateBitCast(magnitude, floats->getType()),
                             llvm::ConstantFP::get(floats->getType(), 0.5));
  Value* denormal = ir.CreateAnd(Reinterpret(ir, sum, ir.getInt32Ty()), 2 * kFloat16MinNormal - 1);
  Value* nan = ir.CreateOr(ir.CreateAnd(ir.CreateLShr(bits, kFloat16Shift), kFloat16Sign - 1),
                           kFloat16QuietBit);
  Value* is_denormal = ir.CreateICmpSLT(rebiased, Splat(bits, kFloat16MinNormal << kFloat16Shift));
  Value* narrow = ir.CreateSelect(ir.CreateFCmpUNO(floats, floats), nan,
                                  ir.CreateSelect(is_denormal, denormal, normal));
  Value* sign = ir.CreateAnd(ir.CreateLShr(bits, 16), kFloat16Sign);
  return Reinterpret(ir, Resize(ir, ir.CreateOr(narrow, sign), 16), ir.getHalfTy());
}

}  // namespace

Value* EmitWidening(llvm::IRBuilder<>& ir, Value* bits, DType dtype) {
  if (dtype == DType::kBFloat16)
    return Reinterpret(ir, ir.CreateShl(Resize(ir, bits, 32), kBFloat16Shift), ir.getFloatTy());
  return ir.CreateFPExt(Reinterpret(ir, bits, ir.getHalfTy()),
                        bits->getType()->getWithNewType(ir.getFloatTy()));
}

Value* EmitRounding(llvm::IRBuilder<>& ir, Value* floats, DType dtype) {
  if (dtype == DType::kFloat16) {
    llvm::Type* halves = floats->getType()->getWithNewType(ir.getHalfTy());
    return Reinterpret(ir, ir.CreateFPTrunc(floats, halves), ir.getInt16Ty());
  }
  // x86's own instruction would flush denormals.
  Value* bits = Reinterpret(ir, floats, ir.getInt32Ty());
  Value* rounded =
      ir.CreateSelect(ir.CreateFCmpUNO(floats, floats), ir.CreateOr(bits, kFloat32QuietBit),
                      RoundAt(ir, bits, kBFloat16Shift));
  return Resize(ir, ir.CreateLShr(rounded, kBFloat16Shift), 16);
}

void ExpandFloat16Conversions(llvm::Module& module) {
  const auto has_halves = [](const Value* x) { return x->getType()->getScalarType()->isHalfTy(); };
  for (llvm::Function& function : module) {
    for (llvm::Instruction& cast : llvm::make_early_inc_range(llvm::instructions(function))) {
      const bool widens = llvm::isa<llvm::FPExtInst>(cast) && has_halves(cast.getOperand(0));
      const bool rounds = llvm::isa<llvm::FPTruncInst>(cast) && has_halves(&cast);
      if (!widens && !rounds) continue;
      llvm::IRBuilder<> ir(&cast);
      Value* x = cast.getOperand(0);
      cast.replaceAllUsesWith(widens ? WidenFloat16InSteps(ir, x) : RoundToFloat16InSteps(ir, x));
      cast.eraseFromParent();
    }
  }
}

}  // namespace planish::jit
