// Finds, before anything runs, what is certain to stop a run.
#pragma once

#include "absl/status/status.h"
#include "graph/module.h"

namespace planish {

// For a pruned module. Lists all the ops that can't run, or else all the unfed placeholders.
absl::Status CheckRunnable(const Module& module);

// On a node that wraps a foreign program: what could not be translated of it.
inline constexpr absl::string_view kUntranslatedAttr = "_untranslated";

// What to call the op of a node that can't run.
inline std::string UnsupportedOp(const Node& node) {
  const Attr* parts = node.attrs().Find(kUntranslatedAttr);
  if (parts == nullptr || parts->kind() != AttrKind::kString) return node.op().name();
  return node.op().name() + " with " + parts->as<std::string>();
}

}  // namespace planish
