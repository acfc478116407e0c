// Options by the names that TensorFlow and ND4J give them, in any letter case.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/options.h"

namespace planish {

// An error reads on from the text: "is not one of L0|L1".
absl::StatusOr<OptLevel> ParseOptLevel(absl::string_view text);
absl::StatusOr<JitLevel> ParseJitLevel(absl::string_view text);
absl::StatusOr<Precision> ParsePrecision(absl::string_view text);
absl::StatusOr<TraceLevel> ParseTraceLevel(absl::string_view text);
// Modes with commas between them.
absl::StatusOr<ProfilingMode> ParseProfilingMode(absl::string_view text);

absl::string_view NameOf(JitLevel level);
absl::string_view NameOf(TraceLevel level);

}  // namespace planish
