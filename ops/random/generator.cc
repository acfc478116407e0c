#include "ops/random/generator.h"

#include <memory>
#include <random>
#include <utility>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/random/generator_state.h"
#include "ops/resource_table.h"

namespace planish::random {
namespace {

// Seeds that are both zero ask for a sequence of its own.
Philox SeededOrRandom(const Philox& seeded) {
  if (seeded.key != 0 || seeded.counter_high != 0) return seeded;
  std::random_device entropy;
  return {.key = JoinWords(entropy(), entropy()), .counter_high = JoinWords(entropy(), entropy())};
}

// One block under a fixed key scrambles the seed, so that similar seeds give unrelated sequences.
Philox FromSeed(const Tensor& seed) {
  const Philox::Block mixed = Philox{0x02461e29'3ec8f720, static_cast<uint64_t>(seed.IntAt(0)),
                                     static_cast<uint64_t>(seed.IntAt(1))}[0];
  return {JoinWords(mixed[0], mixed[1]), 0, JoinWords(mixed[2], mixed[3])};
}

}  // namespace

absl::Status Seeding::CheckShapes(const OpContext& op) const {
  if (kind == Kind::kStateful) return absl::OkStatus();
  if (kind == Kind::kSeedInput) return array::ReadInts(op, input, "seed", 2).status();
  RETURN_IF_ERROR(array::CheckShape(op, input, "key", {1}));
  RETURN_IF_ERROR(array::CheckRank(op, input + 1, "counter", 1));
  if (const int64_t size = op.input_shape(input + 1).num_elements(); size == 0 || size == 1) {
    return InvalidArgument("counter must have at least 2 elements, but has ", size);
  }
  return array::CheckRank(op, input + 2, "alg", 0);
}

absl::Status CheckAlgorithm(int64_t algorithm) {
  if (algorithm == kPhiloxAlgorithm || algorithm == kAnyAlgorithm) return absl::OkStatus();
  return InvalidArgument("algorithm ", algorithm, " is not supported; Philox is ",
                         kPhiloxAlgorithm);
}

Generator::Generator(const KernelSetup& op, Seeding seeding) : seeding_(seeding) {
  if (seeding.kind != Seeding::Kind::kStateful) return;
  first_.key = op.attrs().Int("seed");
  first_.counter_high = op.attrs().Int("seed2");
  // Nodes of different functions can have one name, which the seeds then tell apart.
  resource_key_ =
      absl::StrCat("random:", first_.key, ":", first_.counter_high, ":", op.origin().ToString());
}

absl::StatusOr<Philox> Generator::Reserve(const KernelArgs& args, uint64_t blocks) const {
  const int input = seeding_.input;
  if (seeding_.kind == Seeding::Kind::kSeedInput) return FromSeed(args.input(input));
  if (seeding_.kind == Seeding::Kind::kKeyInputs) {
    RETURN_IF_ERROR(CheckAlgorithm(args.input(input + 2).IntAt(0)));
    const auto* counter = args.input(input + 1).data<uint64_t>();
    return Philox{*args.input(input).data<uint64_t>(), counter[0], counter[1]};
  }
  ResourceTable* resources = args.context().resources;
  if (resources == nullptr) return SeededOrRandom(first_);
  const ObjectRef state = resources->FindOrCreate(
      resource_key_, [&] { return std::make_shared<GeneratorState>(SeededOrRandom(first_)); });
  return static_cast<GeneratorState&>(*state).Reserve(blocks);
}

OpSpec RandomOp(std::string signature, Seeding seeding, ShapeRule shape,
                std::function<absl::StatusOr<Kernel>(const OpContext&, Generator)> kernel) {
  return {.signature = std::move(signature),
          .traits = seeding.kind == Seeding::Kind::kStateful ? Traits{kStateful} : 0,
          .shape =
              [seeding, shape = std::move(shape)](OpContext& op) {
                RETURN_IF_ERROR(seeding.CheckShapes(op));
                return shape(op);
              },
          .kernel = [seeding, kernel = std::move(kernel)](
                        const KernelSetup& op) { return kernel(op, Generator(op, seeding)); }};
}

}  // namespace planish::random
