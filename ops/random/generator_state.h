// Where in its sequence a stateful random op is. A session keeps one for each node.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/object.h"
#include "ops/random/philox.h"

namespace planish::random {

class GeneratorState : public Object {
 public:
  static constexpr absl::string_view kKind = "random generator";

  explicit GeneratorState(const Philox& first) : first_(first) {}

  absl::string_view kind() const override { return kKind; }
  // The rest of the sequence.
  Philox next() const { return first_.Skipped(used_); }
  Philox Reserve(uint64_t blocks) { return first_.Skipped(used_.fetch_add(blocks)); }

 private:
  const Philox first_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace planish::random
