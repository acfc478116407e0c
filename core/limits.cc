#include "core/limits.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/status.h"

namespace planish {

absl::Status Limit::Set(int64_t value) {
  if (value < 0 || value > ceiling_) {
    return InvalidArgument("the limit ", name_, " must be from 0 to ", ceiling_, ", not ", value);
  }
  value_ = value;
  return absl::OkStatus();
}

std::string Limit::Over() const { return absl::StrCat("over the limit ", name_, "=", value()); }

absl::Status Limit::Exceeded(absl::string_view what) const {
  return ResourceExhausted(what, " is ", Over());
}

absl::Status Limit::Exceeded(const char* what, int64_t amount) const {
  return Exceeded(absl::StrCat(what, ", ", amount, ","));
}

absl::Span<Limit* const> AllLimits() {
  static constexpr Limit* kAll[] = {&limits::file_bytes,
                                    &limits::nodes,
                                    &limits::instantiated_nodes,
                                    &limits::nesting,
                                    &limits::rank,
                                    &limits::implied_bytes,
                                    &limits::tensor_bytes,
                                    &limits::total_bytes,
                                    &limits::call_depth,
                                    &limits::inlined_nodes,
                                    &limits::folding_steps,
                                    &limits::cluster_nodes,
                                    &limits::compile_seconds,
                                    &limits::temporary_bytes,
                                    &limits::plan_bytes};
  return kAll;
}

absl::Status SetLimit(absl::string_view name, int64_t value) {
  const std::string wanted = absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"-", "_"}});
  std::vector<absl::string_view> names;
  for (Limit* limit : AllLimits()) {
    if (limit->name() == wanted) return limit->Set(value);
    names.emplace_back(limit->name());
  }
  return NotFound("there is no limit '", name, "'; there are ", absl::StrJoin(names, ", "));
}

}  // namespace planish
