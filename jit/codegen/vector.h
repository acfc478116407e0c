// LLVM vectors with operators, so that generated arithmetic reads like its formula.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace planish::jit {

// A float vector, or the integer or mask vector that an operation on one gave.
class Vector {
 public:
  Vector(llvm::IRBuilder<>& ir, llvm::Value* value) : ir_(&ir), value_(value) {}

  llvm::Value* value() const { return value_; }
  // `number` in every lane of a vector of this one's type.
  Vector Splat(double number) const {
    llvm::Type* type = value_->getType();
    return With(is_float() ? llvm::ConstantFP::get(type, number)
                           : llvm::ConstantInt::getSigned(type, static_cast<int64_t>(number)));
  }

  Vector operator-() const { return With(ir_->CreateFNeg(value_)); }
  Vector operator+(Vector b) const {
    return With(is_float() ? ir_->CreateFAdd(value_, b.value_) : ir_->CreateAdd(value_, b.value_));
  }
  Vector operator-(Vector b) const {
    return With(is_float() ? ir_->CreateFSub(value_, b.value_) : ir_->CreateSub(value_, b.value_));
  }
  Vector operator*(Vector b) const { return With(ir_->CreateFMul(value_, b.value_)); }
  Vector operator/(Vector b) const { return With(ir_->CreateFDiv(value_, b.value_)); }
  Vector operator+(double b) const { return *this + Splat(b); }
  Vector operator-(double b) const { return *this - Splat(b); }
  Vector operator*(double b) const { return *this * Splat(b); }
  friend Vector operator-(double a, Vector b) { return b.Splat(a) - b; }
  friend Vector operator/(double a, Vector b) { return b.Splat(a) / b; }

  // Comparisons take floats, and are false for NaN.
  Vector operator<(double b) const { return With(ir_->CreateFCmpOLT(value_, Splat(b).value_)); }
  Vector operator>(double b) const { return With(ir_->CreateFCmpOGT(value_, Splat(b).value_)); }
  Vector operator==(double b) const { return With(ir_->CreateFCmpOEQ(value_, Splat(b).value_)); }
  // Shifts take integers.
  Vector operator<<(int bits) const { return With(ir_->CreateShl(value_, bits)); }
  Vector operator>>(int bits) const { return With(ir_->CreateAShr(value_, bits)); }

  friend Vector Select(Vector mask, Vector if_true, Vector if_false) {
    return mask.With(mask.ir_->CreateSelect(mask.value_, if_true.value_, if_false.value_));
  }
  // These keep a NaN.
  Vector AtMost(double limit) const { return Select(*this > limit, Splat(limit), *this); }
  Vector AtLeast(double limit) const { return Select(*this < limit, Splat(limit), *this); }

  Vector Abs() const { return Call(llvm::Intrinsic::fabs, {value_}); }
  Vector Floor() const { return Call(llvm::Intrinsic::floor, {value_}); }
  Vector WithSignOf(Vector other) const {
    return Call(llvm::Intrinsic::copysign, {value_, other.value_});
  }
  // a * b + c, rounded once where the CPU can.
  friend Vector MulAdd(Vector a, Vector b, Vector c) {
    return a.Call(llvm::Intrinsic::fmuladd, {a.value_, b.value_, c.value_});
  }
  friend Vector MulAdd(Vector a, double b, Vector c) { return MulAdd(a, a.Splat(b), c); }
  // a * b + c, always rounded once.
  friend Vector ExactMulAdd(Vector a, Vector b, Vector c) {
    return a.Call(llvm::Intrinsic::fma, {a.value_, b.value_, c.value_});
  }

  // Coefficients come lowest power first.
  template <typename Coefficients>
  Vector Polynomial(const Coefficients& coefficients) const {
    Vector sum = Splat(coefficients.back());
    for (size_t i = coefficients.size() - 1; i-- > 0;)
      sum = MulAdd(sum, *this, Splat(coefficients[i]));
    return sum;
  }

  bool is_wide() const { return value_->getType()->getScalarSizeInBits() == 64; }
  // Between floats and integers of their size.
  Vector Bits() const { return BitcastTo(is_wide() ? ir_->getInt64Ty() : ir_->getInt32Ty()); }
  Vector FloatFromBits() const {
    return BitcastTo(is_wide() ? ir_->getDoubleTy() : ir_->getFloatTy());
  }
  Vector ToFloat64() const { return With(ir_->CreateFPCast(value_, Retyped(ir_->getDoubleTy()))); }
  // Rounds floats, or truncates integers, to the size of the other's elements.
  Vector NarrowedLike(Vector other) const {
    return With(is_float() ? ir_->CreateFPCast(value_, other.value_->getType())
                           : ir_->CreateTrunc(value_, other.Bits().value_->getType()));
  }
  Vector HasBit(int bit) const {
    return With(ir_->CreateIsNotNull(ir_->CreateAnd(value_, uint64_t{1} << bit)));
  }

 private:
  bool is_float() const { return value_->getType()->isFPOrFPVectorTy(); }
  Vector With(llvm::Value* value) const { return {*ir_, value}; }
  llvm::Type* Retyped(llvm::Type* element) const {
    return value_->getType()->getWithNewType(element);
  }
  Vector BitcastTo(llvm::Type* element) const {
    return With(ir_->CreateBitCast(value_, Retyped(element)));
  }
  Vector Call(llvm::Intrinsic::ID intrinsic, llvm::ArrayRef<llvm::Value*> arguments) const {
    return With(ir_->CreateIntrinsic(intrinsic, {value_->getType()}, arguments));
  }

  llvm::IRBuilder<>* ir_;
  llvm::Value* value_;
};

}  // namespace planish::jit
