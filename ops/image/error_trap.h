// Turns the errors of libjpeg and libpng, whose handlers must not return, into a status.
#pragma once

#include <csetjmp>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace planish::image {

class ErrorTrap {
 public:
  // A failure leaves `calls` by longjmp, so it must create nothing that has a destructor.
  absl::Status Run(absl::FunctionRef<void()> calls) {
    if (setjmp(target_) != 0) return absl::InvalidArgumentError(message_);
    calls();
    return absl::OkStatus();
  }

  // Leaves Run with an error. It may be called only while Run is under way.
  [[noreturn]] void Fail(const char* message) {
    message_ = message;
    std::longjmp(target_, 1);
  }

 private:
  std::jmp_buf target_;
  std::string message_;
};

}  // namespace planish::image
