// Uniform and normal numbers, each group of which comes from its own part of the sequence.

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "ops/array/shape_rules.h"
#include "ops/random/generator.h"
#include "ops/random/register.h"
#include "ops/support/element_types.h"
#include "ops/support/fill_as.h"

namespace planish::random {
namespace {

constexpr double kUniformBlockCost = 10;
constexpr double kNormalBlockCost = 60;

// `draw(i)` gives the i-th group of elements.
template <typename Draw>
void FillGroups(Tensor& output, ThreadPool& pool, double cost, Draw draw) {
  using Group = decltype(draw(0));
  constexpr int64_t kSize = std::tuple_size_v<Group>;
  auto* elements = output.mutable_data<typename Group::value_type>();
  const int64_t whole = output.size() / kSize;
  pool.ParallelFor(whole, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) std::ranges::copy(draw(i), elements + i * kSize);
  });
  std::copy_n(draw(whole).begin(), output.size() % kSize, elements + whole * kSize);
}

// Fills float32 or float64 elements, which are then rounded to `dtype`.
using RealFill = void(const Philox& philox, DType dtype, Tensor& output, ThreadPool& pool);

void FillUniform(const Philox& philox, DType dtype, Tensor& output, ThreadPool& pool) {
  if (dtype == DType::kFloat64) {
    FillGroups(output, pool, kUniformBlockCost, [=](int64_t i) { return UnitDoubles(philox[i]); });
    return;
  }
  // With more bits than the type holds, rounding could give 1.
  const int bits = dtype == DType::kFloat32 ? 23 : dtype == DType::kFloat16 ? 10 : 7;
  FillGroups(output, pool, kUniformBlockCost, [=](int64_t i) {
    const auto [a, b, c, d] = philox[i];
    return std::array{UnitFloat(a, bits), UnitFloat(b, bits), UnitFloat(c, bits),
                      UnitFloat(d, bits)};
  });
}

template <typename Visitor>
void VisitNormals(DType dtype, Visitor visit) {
  dtype == DType::kFloat64 ? visit(NormalDoubles) : visit(NormalFloats);
}

void FillNormal(const Philox& philox, DType dtype, Tensor& output, ThreadPool& pool) {
  VisitNormals(dtype, [&](auto normals) {
    FillGroups(output, pool, kNormalBlockCost, [=](int64_t i) { return normals(philox[i]); });
  });
}

// Keeps the normals within two standard deviations.
void FillTruncatedNormal(const Philox& philox, DType dtype, Tensor& output, ThreadPool& pool) {
  VisitNormals(dtype, [&](auto normals) {
    FillGroups(output, pool, 2 * kNormalBlockCost, [=](int64_t i) {
      decltype(normals({})) kept{};
      size_t count = 0;
      // Each element has 256 words to itself.
      for (uint64_t block = i * kept.size() * 64; count < kept.size(); ++block) {
        for (const auto x : normals(philox[block])) {
          if (std::abs(x) < 2 && count < kept.size()) kept[count++] = x;
        }
      }
      return kept;
    });
  });
}

auto RealKernel(RealFill* fill) {
  return [fill](const OpContext& op, Generator generator) -> absl::StatusOr<Kernel> {
    const DType dtype = op.output_dtype();
    if (!IsFloat(dtype)) return NoKernelFor(dtype);
    return Kernel{[=, generator = std::move(generator)](const KernelArgs& args) -> absl::Status {
      ASSIGN_OR_RETURN(const Philox philox,
                       generator.Reserve(args, args.output().size() * kBlocksPerOutput));
      return FillAs(dtype == DType::kFloat64 ? dtype : DType::kFloat32, args.output(),
                    [&](Tensor& output) { fill(philox, dtype, output, args.pool()); });
    }};
  };
}

// `lowest` plus the bits modulo `range`, where a range of 0 stands for all values.
template <typename Unsigned>
void FillIntegers(const Philox& philox, Unsigned lowest, Unsigned range, const KernelArgs& args) {
  static_assert(std::endian::native == std::endian::little);
  FillGroups(args.output(), args.pool(), kUniformBlockCost, [=](int64_t i) {
    auto group = std::bit_cast<Samples<Unsigned>>(philox[i]);
    for (Unsigned& x : group) x = lowest + (range == 0 ? x : x % range);
    return group;
  });
}

// The last two inputs are the bounds, if there are any.
auto IntegerKernel(bool is_bounded) {
  return [is_bounded](const OpContext& op, Generator generator) -> absl::StatusOr<Kernel> {
    const DType dtype = op.output_dtype();
    if (!(is_bounded ? IsSignedInteger(dtype) : IsInteger(dtype)) || ElementSize(dtype) < 4) {
      return NoKernelFor(dtype);
    }
    return Kernel{[=, generator = std::move(generator)](const KernelArgs& args) -> absl::Status {
      const int64_t size = args.output().size();
      if (size == 0) return absl::OkStatus();
      const int64_t low = is_bounded ? args.inputs().end()[-2]->IntAt(0) : 0;
      const int64_t high = is_bounded ? args.inputs().back()->IntAt(0) : 0;
      if (is_bounded && low >= high) {
        return InvalidArgument("minval must be less than maxval, but they are ", low, " and ",
                               high);
      }
      ASSIGN_OR_RETURN(const Philox philox, generator.Reserve(args, size * kBlocksPerOutput));
      const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
      ElementSize(dtype) == 4 ? FillIntegers<uint32_t>(philox, low, range, args)
                              : FillIntegers<uint64_t>(philox, low, range, args);
      return absl::OkStatus();
    }};
  };
}

absl::Status SpelledShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Shape shape, array::ReadShape(op, 0, "shape"));
  return shape.has_rank() ? array::SetOutputDims(op, shape.dims()) : absl::OkStatus();
}

absl::Status BoundedShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, op.num_inputs() - 2, "minval", 0));
  RETURN_IF_ERROR(array::CheckRank(op, op.num_inputs() - 1, "maxval", 0));
  return SpelledShape(op);
}

// The forms of a stateless op that has no input but its shape and its seed.
template <typename MakeKernel>
void AddStateless(OpTable& ops, absl::string_view name, absl::string_view dtype,
                  MakeKernel kernel) {
  const std::string rest = absl::StrCat(" -> (output: dtype) {dtype: type = ", dtype);
  ops.Add(RandomOp(absl::StrCat(name, "(static shape: T, seed: Tseed)", rest,
                                ", T: type = int32, Tseed: type = int64}"),
                   SeedAt(1), SpelledShape, kernel));
  ops.Add(RandomOp(
      absl::StrCat(name, "V2(static shape: Tshape, key: uint64, counter: uint64, alg: int32)", rest,
                   ", Tshape: type = int32}"),
      KeyAt(1), SpelledShape, kernel));
}

void AddReal(OpTable& ops, absl::string_view stateful, absl::string_view stateless,
             RealFill* fill) {
  OpSpec spec =
      RandomOp(absl::StrCat(stateful,
                            "(static shape: T) -> (output: dtype) {seed: int = 0, seed2: int = 0}"),
               kStatefulSeeding, SpelledShape, RealKernel(fill));
  spec.traits |= kShapeFromInput;
  ops.Add(std::move(spec));
  AddStateless(ops, stateless, "float32", RealKernel(fill));
}

}  // namespace

void RegisterDistributionOps(OpTable& ops) {
  AddReal(ops, "RandomUniform", "StatelessRandomUniform", FillUniform);
  AddReal(ops, "RandomStandardNormal", "StatelessRandomNormal", FillNormal);
  AddReal(ops, "TruncatedNormal", "StatelessTruncatedNormal", FillTruncatedNormal);
  AddStateless(ops, "StatelessRandomUniformFullInt", "uint64", IntegerKernel(/*is_bounded=*/false));

  const auto bounded = IntegerKernel(/*is_bounded=*/true);
  ops.Add(RandomOp(R"(RandomUniformInt(static shape: T, minval: Tout, maxval: Tout)
      -> (output: Tout) {seed: int = 0, seed2: int = 0})",
                   kStatefulSeeding, BoundedShape, bounded));
  ops.Add(RandomOp(R"(StatelessRandomUniformInt(static shape: T, seed: Tseed, minval: dtype,
      maxval: dtype) -> (output: dtype) {Tseed: type = int64})",
                   SeedAt(1), BoundedShape, bounded));
  ops.Add(RandomOp(R"(StatelessRandomUniformIntV2(static shape: Tshape, key: uint64,
      counter: uint64, alg: int32, minval: dtype, maxval: dtype)
      -> (output: dtype) {Tshape: type = int32})",
                   KeyAt(1), BoundedShape, bounded));
}

}  // namespace planish::random
