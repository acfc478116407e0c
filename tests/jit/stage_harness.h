// Runs one stage of the JIT on the text form, and verifies what it gives.
//
// Names and layout are free, and estimates of cycles are not compared.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "jit/schedule/schedule.h"
#include "jit/schedule/target.h"

namespace planish::jit {

// As `planish compile --target` knows it, so that no test depends on the host.
Target TargetNamed(absl::string_view name);

void ExpectNests(const NestProgram& actual, absl::string_view expected);
void ExpectNests(const ScheduledProgram& actual, absl::string_view expected);

void ExpectRewrite(absl::FunctionRef<void(NestProgram&)> stage, absl::string_view before,
                   absl::string_view after);
void ExpectUnchanged(absl::FunctionRef<void(NestProgram&)> stage, absl::string_view text);

}  // namespace planish::jit
