// Computes once, before a loop, what each of its trips would compute alike.
//
//   %y = While(%x, %w) {body = @b, ...}        %t = Transpose(%w, ...)
//   func @b(%x, %w) {                          %y = While(%x, %w, %t) {body = @b, ...}
//     %t = Transpose(%w, ...)                  func @b(%x, %w, %t) {
//     %next = MatMul(%x, %t)                     %next = MatMul(%x, %t)
//     return %next, %w                           return %next, %w, %t
#pragma once

#include "passes/pass.h"

namespace planish {

// Unless the loop certainly makes a trip, it moves only nodes that can't fail.
absl::StatusOr<bool> HoistInvariants(Module& module, PassContext& context);

}  // namespace planish
