#include "passes/verifying_observer.h"

#include "core/status.h"
#include "graph/text/printer.h"
#include "graph/verifier.h"
#include "passes/prepare/prune.h"
#include "passes/prepare/restore_names.h"

namespace planish {

absl::Status VerifyingObserver::BeforePass(absl::string_view /*pass*/, const Module& module) {
  text_before_ = PrintModule(module);
  return absl::OkStatus();
}

absl::Status VerifyingObserver::AfterPass(absl::string_view pass, const Module& module,
                                          bool changed) {
  RETURN_IF_ERROR(WithContext(Verify(module), "after pass '", pass, "'"));
  const bool differs = PrintModule(module) != text_before_;
  if (differs && !changed) return Internal("pass '", pass, "' changed the module but denied it");
  // These two rebuild the main graph's boundary, which may come out as it was.
  const bool rebuilds_boundary = pass == kPrunePass || pass == kRestoreNamesPass;
  if (changed && !differs && !rebuilds_boundary) {
    return Internal("pass '", pass, "' reported a change but made none");
  }
  return absl::OkStatus();
}

}  // namespace planish
