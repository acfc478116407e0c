// The name of a cache entry: a hash of all that decides its contents.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/options.h"
#include "core/thread_pool.h"
#include "formats/planish/snapshot.h"
#include "graph/module.h"
#include "graph/selection.h"

namespace planish {

// By VariableKey.
using VariableValues = std::map<std::string, Tensor>;

struct CacheKey {
  // 64 hexadecimal digits.
  std::string text;
  // Whoever has the key has these, so its entry need not.
  WeightList weights;
};

// For the machine code that this build makes of `source`.
absl::StatusOr<std::string> KeyForCode(absl::string_view source);

// Hashes each weight once, however many keys it is part of, and keeps it alive.
class KeyMaker {
 public:
  explicit KeyMaker(ThreadPool& pool) : pool_(pool) {}

  absl::StatusOr<CacheKey> ForSelection(const Module& module, const OptimizerOptions& options,
                                        const Selection& selection,
                                        const VariableValues& variables);
  absl::StatusOr<CacheKey> ForShapes(const Module& module, const OptimizerOptions& options,
                                     absl::Span<const Shape> shapes);

 private:
  absl::StatusOr<CacheKey> Finish(const Module& module, const OptimizerOptions& options,
                                  WeightList weights, ByteWriter out);
  absl::Status HashNewWeights();

  ThreadPool& pool_;
  WeightList seen_;
  // By position in `seen_`.
  std::vector<std::string> digests_;
};

}  // namespace planish
