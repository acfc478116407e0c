// Plans what a later session will, so that a recorder sees each cluster that is to have code.
#pragma once

#include "absl/status/status.h"
#include "api/compile/compile.h"
#include "jit/aot/recorder.h"
#include "runtime/session.h"

namespace planish {

// The session compiles with the recorder, and its model was read back from the container, as the
// later one's will be. The request's inputs are for the signature that `whole` names. Fills the
// report's shapes and gaps.
absl::Status Rehearse(const CompileRequest& request, const Choice& whole, Session& session,
                      jit::Recorder& recorder, CompileReport& report);

}  // namespace planish
