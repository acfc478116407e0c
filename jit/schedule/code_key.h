// Recognizes nests that can share their machine code.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// All that decides a nest's code on one target: not where its arguments point, nor the values of
// its variable sizes.
class CodeKey {
 public:
  explicit CodeKey(const ScheduledNest& code);

  bool operator==(const CodeKey& other) const = default;
  // The same in every process of one build.
  absl::Span<const int64_t> words() const { return words_; }

  template <typename H>
  friend H AbslHashValue(H state, const CodeKey& key) {
    return H::combine(std::move(state), key.words_);
  }

 private:
  std::vector<int64_t> words_;
};

// Sorts nests into groups that share their code.
struct DistinctNests {
  explicit DistinctNests(absl::Span<const ScheduledNest> nests);

  // By group: its key, and its first nest.
  std::vector<CodeKey> keys;
  std::vector<int> firsts;
  // By nest: its group.
  std::vector<int> groups;
};

}  // namespace planish::jit
