// Computes the constants that stand for a form of the weights, and shares them between clusters.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jit/ir/loop_nest.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// Thread-safe.
class WeightCache {
 public:
  using Packer = absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor& value)>;

  // What `pack` makes of the constant buffer's value. Neither is computed if some cluster still
  // holds the result for this buffer and `layout`.
  absl::StatusOr<Tensor> Get(const Buffer& buffer, const std::string& layout, Packer pack);

 private:
  struct Entry {
    std::vector<Buffer::Step> derivation;
    std::string layout;
    // If this has expired, other weights may have come to lie at the source's address.
    std::weak_ptr<void> source_owner;
    std::weak_ptr<void> packed_owner;
    Tensor packed;  // Borrowed.
  };

  std::mutex mutex_;
  // By the source's address.
  std::multimap<const void*, Entry> entries_;
};

// Gives each derived constant that a nest still reads its value.
absl::Status ComputeDerivedConstants(ScheduledProgram& program, WeightCache& cache);

}  // namespace planish::jit
