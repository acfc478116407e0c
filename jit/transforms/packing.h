// Lays out the RHS of a matmul in the order in which its tiles read it.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jit/ir/loop_nest.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// Packed weights, shared by every cluster that packs the same ones the same way. Thread-safe.
class WeightCache {
 public:
  using Packer = absl::FunctionRef<absl::StatusOr<Tensor>()>;

  // Calls `pack`, unless some cluster still holds the result for this source and layout.
  absl::StatusOr<Tensor> Get(const Tensor& source, const std::string& layout, Packer pack);

 private:
  struct Entry {
    // If this has expired, other weights may have come to lie at the source's address.
    std::weak_ptr<void> source_owner;
    std::weak_ptr<void> packed_owner;
    Tensor packed;  // Borrowed.
  };

  std::mutex mutex_;
  absl::flat_hash_map<std::pair<const void*, std::string>, Entry> entries_;
};

// Points each matmul at a packed copy of its RHS, where that pays. Constant weights are packed now,
// and anything else by a new nest before the matmul.
absl::Status PackMatMuls(ScheduledProgram& program, const Target& target, WeightCache& cache);

}  // namespace planish::jit
