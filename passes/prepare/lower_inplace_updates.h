// In TensorFlow, InplaceUpdate, InplaceAdd and InplaceSub overwrite their input. Here they give a
// new value, so this pass hands that value to whatever would have seen the write.
//
//   %y = InplaceAdd(%x, %i, %v)                %y = InplaceAdd(%x, %i, %v)
//   %z = Neg(%x) after(%y)                     %z = Neg(%y) after(%y)
#pragma once

#include "passes/pass.h"

namespace planish {

inline constexpr absl::string_view kLowerInplaceUpdatesPass = "lower-inplace-updates";

bool UpdatesInPlace(const OpDef& op);

// Fails if the write would reach a variable, a list or the next run, or a later reader outside the
// function, branch or loop that makes it.
struct LowerInplaceUpdates {
  absl::StatusOr<bool> operator()(Module& module, PassContext& context) const;

  // For an export. Later passes merge and freeze what TensorFlow would then overwrite.
  bool copies_inputs = false;
};

}  // namespace planish
