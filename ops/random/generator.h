// Where a random op's bits come from.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "ops/op.h"
#include "ops/random/philox.h"

namespace planish::random {

// What a stateful op sets aside for each output, however few it needs.
inline constexpr uint64_t kBlocksPerOutput = 256;

// The values of an `alg` input.
inline constexpr int32_t kPhiloxAlgorithm = 1;
inline constexpr int32_t kAnyAlgorithm = 3;

struct Seeding {
  enum class Kind {
    // The attributes `seed` and `seed2` start a sequence that goes on from run to run.
    kStateful,
    // One input holds two integers.
    kSeedInput,
    // Three inputs: `key`, `counter` and `alg`.
    kKeyInputs,
  };

  absl::Status CheckShapes(const OpContext& op) const;

  Kind kind = Kind::kStateful;
  // The index of the first input that holds the seed or key.
  int input = 0;
};

inline constexpr Seeding kStatefulSeeding;
constexpr Seeding SeedAt(int input) { return {Seeding::Kind::kSeedInput, input}; }
constexpr Seeding KeyAt(int input) { return {Seeding::Kind::kKeyInputs, input}; }

absl::Status CheckAlgorithm(int64_t algorithm);

class Generator {
 public:
  Generator(const KernelSetup& op, Seeding seeding);

  // This run's sequence. A stateful op's next run starts `blocks` later.
  absl::StatusOr<Philox> Reserve(const KernelArgs& args, uint64_t blocks) const;

 private:
  Seeding seeding_;
  Philox first_;
  std::string resource_key_;
};

// Adds what the seeding implies to an op's traits and shape rule.
OpSpec RandomOp(std::string signature, Seeding seeding, ShapeRule shape,
                std::function<absl::StatusOr<Kernel>(const OpContext&, Generator)> kernel);

}  // namespace planish::random
