// LLVM's code generator, with only the passes that our code gains from.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "jit/schedule/target.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace planish::jit {

// On a function whose instructions are to be scheduled once they have their registers.
inline constexpr char kScheduleAttribute[] = "planish-schedule";

// Makes the architectures that we generate code for known to LLVM. Thread-safe.
void RegisterBackEnds();

absl::StatusOr<std::unique_ptr<llvm::LLVMTargetMachine>> MakeTargetMachine(const Target& target);

absl::StatusOr<std::string> RunBackEnd(llvm::Module& module, llvm::LLVMTargetMachine& machine,
                                       llvm::CodeGenFileType type);

}  // namespace planish::jit
