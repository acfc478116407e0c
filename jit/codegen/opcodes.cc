#include "jit/codegen/opcodes.h"

#include <cmath>

#include "jit/codegen/dots.h"
#include "jit/codegen/float16.h"
#include "jit/codegen/vector_math.h"
#include "llvm/ADT/APSInt.h"
#include "primitives/narrow_floats.h"
#include "primitives/opcode_rules.h"

namespace planish::jit {
namespace {

using llvm::Value;
using enum prim::Opcode;

Value* FloatToInteger(llvm::IRBuilder<>& ir, Value* x, DType dtype, llvm::Type* type) {
  const int bits = ElementSize(dtype) == 8 || dtype == DType::kUInt32 ? 64 : 32;
  llvm::Type* wide = type->getWithNewBitWidth(bits);
  const Vector in_range = Vector(ir, x).Abs() < std::ldexp(1.0, bits - 1);
  Value* lowest = llvm::ConstantInt::get(wide, llvm::APInt::getSignedMinValue(bits));
  return ir.CreateTrunc(ir.CreateSelect(in_range.value(), ir.CreateFPToSI(x, wide), lowest), type);
}

Value* Convert(llvm::IRBuilder<>& ir, Value* x, DType from, DType to) {
  if (Is16BitFloat(from)) return EmitWidening(ir, x, from);
  if (Is16BitFloat(to)) return EmitRounding(ir, x, to);
  llvm::Type* type = x->getType()->getWithNewType(ElementType(ir.getContext(), to));
  if (to == DType::kBool) {
    Value* zero = llvm::Constant::getNullValue(x->getType());
    return IsFloat(from) ? ir.CreateFCmpUNE(x, zero) : ir.CreateICmpNE(x, zero);
  }
  if (IsFloat(from))
    return IsFloat(to) ? ir.CreateFPCast(x, type) : FloatToInteger(ir, x, to, type);
  if (!IsFloat(to)) return ir.CreateIntCast(x, type, IsSignedInteger(from));
  return IsSignedInteger(from) ? ir.CreateSIToFP(x, type) : ir.CreateUIToFP(x, type);
}

// The two divisors that could trap, 0 and -1, are replaced by 1.
Value* Divide(llvm::IRBuilder<>& ir, Value* a, Value* b, bool is_signed, bool wants_remainder) {
  Value* one = llvm::ConstantInt::get(b->getType(), 1);
  Value* divisor = ir.CreateSelect(ir.CreateIsNull(b), one, b);
  if (!is_signed) return wants_remainder ? ir.CreateURem(a, divisor) : ir.CreateUDiv(a, divisor);
  Value* negates = ir.CreateICmpEQ(b, llvm::Constant::getAllOnesValue(b->getType()));
  divisor = ir.CreateSelect(negates, one, divisor);
  if (wants_remainder) return ir.CreateSRem(a, divisor);
  return ir.CreateSelect(negates, ir.CreateNeg(a), ir.CreateSDiv(a, divisor));
}

Value* FloatUnary(llvm::IRBuilder<>& ir, prim::Opcode opcode, Value* x) {
  const Vector vector(ir, x);
  switch (opcode) {
    case kNeg:
      return ir.CreateFNeg(x);
    case kAbs:
      return vector.Abs().value();
    case kSqrt:
      return ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x);
    case kFloor:
      return vector.Floor().value();
    case kCeil:
      return ir.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, x);
    case kRoundToEven:
      return ir.CreateUnaryIntrinsic(llvm::Intrinsic::rint, x);
    case kToInt32:
      return ir.CreateIntrinsic(llvm::Intrinsic::lrint,
                                {x->getType()->getWithNewType(ir.getInt32Ty()), x->getType()}, {x});
    case kExp:
      return Exp(vector).value();
    case kExpm1:
      return Expm1(vector).value();
    case kLog:
      return Log(vector).value();
    case kLog1p:
      return Log1p(vector).value();
    case kTanh:
      return Tanh(vector).value();
    case kLogistic:
      return Logistic(vector).value();
    case kAtan:
      return Atan(vector).value();
    case kSin:
      return Sin(vector).value();
    case kCos:
      return Cos(vector).value();
    case kErf:
      return Erf(vector).value();
    case kErfc:
      return Erfc(vector).value();
    case kCoarseErfc:
      return CoarseErfc(vector).value();
    default:
      llvm_unreachable("the builder admits no other unary opcode on floats");
  }
}

// LLVM would make x of x * 1, and would fold constants without flushing denormals. The kernels do
// neither.
Value* HideIfFoldable(llvm::IRBuilder<>& ir, Value* operand, const Value* other) {
  auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
  if (constant == nullptr) return operand;
  const auto* number = llvm::dyn_cast_or_null<llvm::ConstantFP>(
      operand->getType()->isVectorTy() ? constant->getSplatValue() : constant);
  const bool is_foldable = number == nullptr || number->isZero() || number->isExactlyValue(1) ||
                           number->isExactlyValue(-1) || llvm::isa<llvm::Constant>(other);
  return is_foldable ? ir.CreateArithmeticFence(operand, operand->getType()) : operand;
}

Value* FloatBinary(llvm::IRBuilder<>& ir, prim::Opcode opcode, Value* a, Value* b) {
  if (opcode == kAdd || opcode == kSub || opcode == kMul || opcode == kDiv) {
    a = HideIfFoldable(ir, a, b);
    b = HideIfFoldable(ir, b, a);
  }
  switch (opcode) {
    case kAdd:
      return ir.CreateFAdd(a, b);
    case kSub:
      return ir.CreateFSub(a, b);
    case kMul:
      return ir.CreateFMul(a, b);
    case kDiv:
      return ir.CreateFDiv(a, b);
    case kRem:
      return Remainder({ir, a}, {ir, b}).value();
    case kMax:
    case kMin: {
      // The inner choice is one instruction on x86, and the outer one folds if b is a constant.
      Value* b_wins = opcode == kMax ? ir.CreateFCmpOGT(b, a) : ir.CreateFCmpOLT(b, a);
      return ir.CreateSelect(ir.CreateFCmpUNO(b, b), b, ir.CreateSelect(b_wins, b, a));
    }
    case kEqual:
      return ir.CreateFCmpOEQ(a, b);
    case kNotEqual:
      return ir.CreateFCmpUNE(a, b);
    case kLess:
      return ir.CreateFCmpOLT(a, b);
    case kLessEqual:
      return ir.CreateFCmpOLE(a, b);
    default:
      llvm_unreachable("the builder admits no other binary opcode on floats");
  }
}

Value* IntegerUnary(llvm::IRBuilder<>& ir, prim::Opcode opcode, Value* x, bool is_signed) {
  switch (opcode) {
    case kNeg:
      return ir.CreateNeg(x);
    case kAbs:
      return is_signed ? ir.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x, ir.getFalse()) : x;
    case kNot:
      return ir.CreateNot(x);
    default:
      llvm_unreachable("the builder admits no other unary opcode on integers");
  }
}

Value* IntegerBinary(llvm::IRBuilder<>& ir, prim::Opcode opcode, Value* a, Value* b,
                     bool is_signed) {
  switch (opcode) {
    case kAdd:
      return ir.CreateAdd(a, b);
    case kSub:
      return ir.CreateSub(a, b);
    case kMul:
      return ir.CreateMul(a, b);
    case kDiv:
    case kRem:
      return Divide(ir, a, b, is_signed, opcode == kRem);
    case kMax:
      return ir.CreateBinaryIntrinsic(is_signed ? llvm::Intrinsic::smax : llvm::Intrinsic::umax, a,
                                      b);
    case kMin:
      return ir.CreateBinaryIntrinsic(is_signed ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, a,
                                      b);
    case kAnd:
      return ir.CreateAnd(a, b);
    case kOr:
      return ir.CreateOr(a, b);
    case kXor:
      return ir.CreateXor(a, b);
    case kShiftRight:
      return ir.CreateLShr(a, b);
    case kEqual:
      return ir.CreateICmpEQ(a, b);
    case kNotEqual:
      return ir.CreateICmpNE(a, b);
    case kLess:
      return is_signed ? ir.CreateICmpSLT(a, b) : ir.CreateICmpULT(a, b);
    case kLessEqual:
      return is_signed ? ir.CreateICmpSLE(a, b) : ir.CreateICmpULE(a, b);
    default:
      llvm_unreachable("the builder admits no other binary opcode on integers");
  }
}

}  // namespace

llvm::Type* ElementType(llvm::LLVMContext& context, DType dtype) {
  if (dtype == DType::kFloat32) return llvm::Type::getFloatTy(context);
  if (dtype == DType::kFloat64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, dtype == DType::kBool ? 1 : 8 * ElementSize(dtype));
}

Value* EmitOpcode(llvm::IRBuilder<>& ir, prim::Opcode opcode, llvm::ArrayRef<Value*> operands,
                  DType operand_dtype, DType result_dtype) {
  if (opcode == kSelect) {
    // Otherwise LLVM may find a maximum or a product with 1, and change where denormals flush.
    const auto hide = [&](Value* x) {
      const auto* constant = llvm::dyn_cast<llvm::Constant>(x);
      const bool is_zero = constant != nullptr && constant->isNullValue();
      return x->getType()->isFPOrFPVectorTy() && !is_zero
                 ? ir.CreateArithmeticFence(x, x->getType())
                 : x;
    };
    return ir.CreateSelect(operands[0], hide(operands[1]), hide(operands[2]));
  }
  if (opcode == kMulAdd)
    return MulAdd(Vector(ir, operands[0]), Vector(ir, operands[1]), Vector(ir, operands[2]))
        .value();
  if (opcode == kConvert) return Convert(ir, operands[0], operand_dtype, result_dtype);
  if (opcode == kBitcast)
    return ir.CreateBitCast(operands[0], operands[0]->getType()->getWithNewType(
                                             ElementType(ir.getContext(), result_dtype)));
  if (IsDot(opcode)) return EmitDot(ir, opcode, operands[0], operands[1]);
  const bool is_unary = operands.size() == 1;
  if (IsFloat(operand_dtype)) {
    return is_unary ? FloatUnary(ir, opcode, operands[0])
                    : FloatBinary(ir, opcode, operands[0], operands[1]);
  }
  const bool is_signed = IsSignedInteger(operand_dtype);
  return is_unary ? IntegerUnary(ir, opcode, operands[0], is_signed)
                  : IntegerBinary(ir, opcode, operands[0], operands[1], is_signed);
}

llvm::Constant* NeutralElement(prim::Opcode combiner, DType dtype, llvm::Type* type) {
  if (combiner == kAdd || combiner == kOr) return llvm::Constant::getNullValue(type);
  if (combiner == kAnd) return llvm::Constant::getAllOnesValue(type);
  if (IsFloat(dtype)) {
    return combiner == kMul ? llvm::ConstantFP::get(type, 1)
                            : llvm::ConstantFP::getInfinity(type, combiner == kMax);
  }
  if (combiner == kMul) return llvm::ConstantInt::get(type, 1);
  const llvm::APSInt extreme =
      combiner == kMax
          ? llvm::APSInt::getMinValue(type->getScalarSizeInBits(), !IsSignedInteger(dtype))
          : llvm::APSInt::getMaxValue(type->getScalarSizeInBits(), !IsSignedInteger(dtype));
  return llvm::ConstantInt::get(type, extreme);
}

}  // namespace planish::jit
