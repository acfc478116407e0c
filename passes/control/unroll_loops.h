// Spells out a loop whose number of trips is known, so that all of it can join one cluster.
//
//   %y = While(%zero, %x) {cond = @below_2, body = @step}   ==>   @step's nodes, twice
//
// The copies share their machine code, so this costs planning time but no compiling.
#pragma once

#include <cstdint>

#include "passes/control/inline_functions.h"
#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kUnrollLoopsPass = "unroll-loops";

// No loop is unrolled that would leave the main graph larger than this.
inline constexpr int64_t kMaxUnrolledNodes = 20'000;

// Only in the main graph, and only a body without effects in which all but list ops compile.
class UnrollLoops {
 public:
  absl::StatusOr<bool> operator()(Module& module, PassContext& context);

 private:
  InlineFunctions inline_calls_ = InlineFunctions::WithinAnotherPass();
};

}  // namespace planish
