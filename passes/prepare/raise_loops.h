// Turns each TensorFlow 1 loop frame into a While, so that there is one kind of loop to run.
//
//   %in = Enter(%x) {frame_name = "f"}             %f = While(%x) {cond = @f_cond, body = @f_body}
//   %v = Merge(%in, %next)                         %out = Identity(%f)
//   %test = IsFinite(%v)
//   %go = LoopCond(%test)                          func @f_cond(%v) { IsFinite }
//   %side = Switch(%v, %go)                        func @f_body(%v) { Square }
//   %new = Square(%side:1)
//   %next = NextIteration(%new)
//   %out = Exit(%side:0)
#pragma once

#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kRaiseLoopsPass = "raise-loops";

// Fails on a frame that is not a loop as TensorFlow builds them, and on a feed, fetch or target
// inside one. A conditional in a loop goes into the body as it is.
absl::StatusOr<bool> RaiseLoops(Module& module, PassContext& context);

}  // namespace planish
