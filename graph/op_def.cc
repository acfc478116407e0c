#include "graph/op_def.h"

#include <algorithm>
#include <utility>

#include "core/status.h"

namespace planish {

OpaqueOpDef::OpaqueOpDef(std::string op_name, std::vector<std::string> names)
    : output_names(std::move(names)) {
  signature.name = std::move(op_name);
  traits = kOpaque | kStateful;
}

absl::Status OpRegistry::Add(std::unique_ptr<OpDef> op, absl::string_view alias_of) {
  const std::string name = op->name();
  if (ops_.contains(name)) {
    return absl::AlreadyExistsError(absl::StrCat("op ", name, " is already registered"));
  }
  if (!alias_of.empty()) {
    const OpDef* original = Find(alias_of);
    if (original == nullptr) return NotFound("op ", name, " is an alias of unknown op ", alias_of);
    op->aliases = original->aliases;
    op->aliases.push_back(original->name());
    for (const std::string& alias : op->aliases) ops_.at(alias)->aliases.push_back(name);
  }
  ops_.emplace(name, std::move(op));
  return absl::OkStatus();
}

const OpDef* OpRegistry::Find(absl::string_view name) const {
  const auto entry = ops_.find(name);
  return entry == ops_.end() ? nullptr : entry->second.get();
}

std::vector<const OpDef*> OpRegistry::List() const {
  std::vector<const OpDef*> ops;
  ops.reserve(ops_.size());
  for (const auto& [name, op] : ops_) ops.push_back(op.get());
  std::ranges::sort(ops, {}, &OpDef::name);
  return ops;
}

}  // namespace planish
