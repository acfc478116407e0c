// Loops, variables and index arithmetic in LLVM IR.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace planish::jit {

// Arithmetic on constants folds as it is emitted, so one emitter serves fixed and variable sizes.
class ScalarBuilder : public llvm::IRBuilder<> {
 public:
  explicit ScalarBuilder(llvm::Function& function)
      : IRBuilder(llvm::BasicBlock::Create(function.getContext(), "entry", &function)),
        function_(function) {}

  llvm::Value* Int(int64_t value) { return getInt64(value); }
  llvm::Value* CeilOf(llvm::Value* a, llvm::Value* b) {
    return CreateUDiv(CreateAdd(a, CreateSub(b, Int(1))), b);
  }
  llvm::Value* Min(llvm::Value* a, llvm::Value* b) {
    return CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
  }
  static bool SurelyIs(llvm::Value* value, int64_t number) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value);
    return constant != nullptr && constant->getSExtValue() == number;
  }
  bool SurelyDivides(llvm::Value* size, llvm::Value* total) {
    return SurelyIs(CreateURem(total, size), 0);
  }

  // LLVM turns it into a register.
  llvm::AllocaInst* Variable(llvm::Value* initial) {
    llvm::BasicBlock& entry = function_.getEntryBlock();
    llvm::AllocaInst* variable =
        llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(initial->getType());
    CreateStore(initial, variable);
    return variable;
  }
  llvm::Value* Read(llvm::AllocaInst* variable) {
    return CreateLoad(variable->getAllocatedType(), variable);
  }

  // No instruction, but the back end moves no load across it.
  void Barrier() {
    auto* type = llvm::FunctionType::get(getVoidTy(), /*isVarArg=*/false);
    CreateCall(type, llvm::InlineAsm::get(type, "", "", /*hasSideEffects=*/true));
  }

  // What `body` computes is lost after it, but for what it stores.
  void If(llvm::Value* condition, absl::FunctionRef<void()> body) {
    llvm::BasicBlock* then = llvm::BasicBlock::Create(getContext(), "then", &function_);
    llvm::BasicBlock* after = llvm::BasicBlock::Create(getContext(), "after", &function_);
    CreateCondBr(condition, then, after);
    SetInsertPoint(then);
    body();
    CreateBr(after);
    SetInsertPoint(after);
  }

  // The range must not be empty.
  void For(llvm::Value* begin, llvm::Value* end, absl::FunctionRef<void(llvm::Value*)> body) {
    llvm::BasicBlock* before = GetInsertBlock();
    llvm::BasicBlock* loop = llvm::BasicBlock::Create(getContext(), "loop", &function_);
    CreateBr(loop);
    SetInsertPoint(loop);
    llvm::PHINode* counter = CreatePHI(getInt64Ty(), 2);
    counter->addIncoming(begin, before);
    body(counter);
    llvm::Value* next = CreateNSWAdd(counter, Int(1));
    counter->addIncoming(next, GetInsertBlock());
    llvm::BasicBlock* after = llvm::BasicBlock::Create(getContext(), "after", &function_);
    CreateCondBr(CreateICmpSLT(next, end), loop, after);
    SetInsertPoint(after);
  }

 private:
  llvm::Function& function_;
};

}  // namespace planish::jit
