// Loop nests to machine code.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "jit/exec/launch_list.h"
#include "jit/schedule/schedule.h"
#include "jit/schedule/target.h"

namespace planish::jit {

struct NamedNest {
  std::string symbol;
  const ScheduledNest* code;
};

// A relocatable object that defines one NestFunction for each nest. Thread-safe.
absl::StatusOr<std::string> CompileToObject(absl::Span<const NamedNest> nests,
                                            const Target& target);
// Divides the nests among several objects, which the threads compile side by side.
absl::StatusOr<std::vector<std::string>> CompileToObjects(absl::Span<const NamedNest> nests,
                                                          const Target& target, ThreadPool& pool);

struct CodeListings {
  // As it goes to LLVM's back end.
  std::string llvm_ir;
  std::string assembly;
};

// What CompileToObject makes of the nests, as text.
absl::StatusOr<CodeListings> CompileToText(absl::Span<const NamedNest> nests, const Target& target);

// The CPU that this process runs on.
Target HostTarget();

}  // namespace planish::jit
