// Most ops on a table come twice: TensorFlow 1's takes the table's name, and its alias V2 a
// resource.
#pragma once

#include "absl/strings/str_cat.h"
#include "ops/op.h"

namespace planish::table {

// The spec's signature holds what follows the handle. TensorFlow calls only V2 stateful, because a
// reference input protects the other.
inline void AddBothForms(OpTable& ops, absl::string_view name, OpSpec spec) {
  const std::string rest = spec.signature;
  spec.traits |= kStateful | kAcceptsUnranked;
  spec.signature = absl::StrCat(name, "(table_handle: string", rest);
  ops.Add(spec);
  spec.signature = absl::StrCat(name, "V2(table_handle: resource", rest);
  spec.alias_of = std::string(name);
  ops.Add(std::move(spec));
}

}  // namespace planish::table
